"""The worker's side of vendor_speed.py on a GPU: the same call in cuBLAS, on the same data."""

import ctypes
from ctypes import byref, c_longlong, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache, lru_cache
from statistics import median
from time import perf_counter

import numpy as np

from blasgate.engine.resident import residence
from blasgate.libraries.c_types import Style
from blasgate.libraries.signatures import Part, parameters_of, stems_of
from blasgate.timing.calibration import is_large

_ENUMS = {"n": 0, "t": 1, "c": 2, "lower": 0, "upper": 1}
_ENUMS |= {"left": 0, "right": 1, "nonunit": 0, "unit": 1}
_HALF, _SUM_IN_FLOAT, _ANY_ALGORITHM, _DEFAULT_DIRECTION = 2, 68, -1, 4
_NAMES = {
    "gemmstridedbatched": "gemmStridedBatched",
    "gemmbatched": "gemmBatched",
    "omatcopy": "geam",
}
_HALF_NAMES = {
    "gemm": "cublasGemmEx",
    "gemmstridedbatched": "cublasGemmStridedBatchedEx",
    "gemmbatched": "cublasGemmBatchedEx",
}
_BALLAST, _CALLS = 1 << 26, 5


def has(routine, letter):
    return routine.name in _HALF_NAMES if letter == "h" else routine.name != "gemmtr"


@cache
def _library(name):
    return ctypes.CDLL(find_library(name) or f"/usr/local/cuda/lib64/lib{name}.so")


def _checked(status):
    if status:
        raise RuntimeError(f"CUDA or cuBLAS gave status {status}")


class _Memory(c_void_p):
    def __init__(self, array):
        runtime, size = _library("cudart"), c_size_t(array.nbytes)
        _checked(runtime.cudaMalloc(byref(self), size))
        _checked(runtime.cudaMemcpy(self, c_void_p(array.ctypes.data), size, _DEFAULT_DIRECTION))

    def __del__(self):
        _library("cudart").cudaFree(self)


@cache
def _handle(*, results_on_device):
    handle, cublas = c_void_p(), _library("cublas")
    _checked(cublas.cublasCreate_v2(byref(handle)))
    _checked(cublas.cublasSetPointerMode_v2(handle, int(results_on_device)))
    return handle


def _function(routine, letter):
    if letter == "h":
        return getattr(_library("cublas"), _HALF_NAMES[routine.name])
    if routine.name in _NAMES:
        return getattr(_library("cublas"), f"cublas{letter.upper()}{_NAMES[routine.name]}")
    return getattr(_library("cublas"), f"cublas{stems_of(routine, letter)[0].capitalize()}_v2")


def _scalar(case, value):
    """A listed batch has one alpha and one beta in cuBLAS."""
    array = np.atleast_1d(value)
    bits = 64 if case.precision.letter in "dz" else 32
    dtype = f"complex{2 * bits}" if array.dtype.kind == "c" else f"float{bits}"
    return array.astype(dtype).ctypes.data_as(c_void_p)


def _arguments(call, memory):
    case, arguments = call.case, []
    is_half = case.precision.letter == "h"
    for name, part in parameters_of(case.routine, Style.FORTRAN):
        placement = call.placed.get(name)
        if part is Part.OPERAND:
            pointer = memory[name]
            if case.routine.batching == "listed":
                starts = np.array(placement.starts) * placement.dtype.itemsize
                pointer = _Memory(pointer.value + starts)
            arguments += [pointer, _HALF] if is_half else [pointer]
        elif part is Part.STEP:
            arguments.append(placement.step)
        elif part is Part.STRIDE:
            arguments.append(c_longlong(placement.stride))
        elif part is Part.SCALAR:
            arguments.append(_scalar(case, call.scalars[name]))
        elif name != "layout":
            value = getattr(case.args, name)
            arguments.append(_ENUMS.get(value, value))
    if case.routine.name == "trmm":  # its output is a third matrix, which may be B
        return arguments + arguments[-2:]
    if case.routine.name == "omatcopy":  # geam adds beta times another matrix
        trans, m, n, alpha, *matrices = arguments
        sides, zero = (n, m) if trans else (m, n), _scalar(case, 0j)
        return [trans, 0, *sides, alpha, *matrices[:2], zero, *matrices[2:], *matrices[2:]]
    if "result" in memory:
        return [*arguments, memory["result"]]
    return [*arguments, _SUM_IN_FLOAT, _ANY_ALGORITHM] if is_half else arguments


@lru_cache(maxsize=1)
def _bound(context, case):
    call = residence(context).hold(case).steady_call(case, context.backend.queue)
    memory = {}
    for name, placement in call.placed.items():
        image = np.empty(max(placement.extent, 1), placement.dtype)
        context.backend.download(call.buffers[name], image)
        memory[name] = _Memory(image)
    function, arguments = _function(case.routine, case.precision.letter), _arguments(call, memory)
    handle = _handle(results_on_device="result" in memory)
    return lambda held=memory: _checked(function(handle, *arguments))


@cache
def _flusher():
    ballast, handle = _Memory(np.zeros(_BALLAST + 1, np.float32)), _handle(results_on_device=True)
    result = c_void_p(ballast.value + 4 * _BALLAST)
    return lambda: _library("cublas").cublasSasum_v2(handle, _BALLAST, ballast, 1, result)


def sample(context, case):
    """As the stopwatch does it, but within CUDA, since changing contexts is slow."""
    call, wait, times = _bound(context, case), _library("cudart").cudaDeviceSynchronize, []
    while len(times) < 2 or (len(times) < _CALLS and sum(times) < 0.01):
        if is_large(case, context.device):
            _flusher()()
        wait()
        started = perf_counter()
        call()
        _checked(wait())
        times.append(perf_counter() - started)
    return median(times[1:])
