"""Finds out what a shared library is. That runs its code, and so happens in a process of its own.

This module is that process's program too, and imports little so that it starts at once.
"""

import os
import signal
import subprocess
import sys
import zlib
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

import msgspec

from blasgate.adapters.cblas import conventions
from blasgate.adapters.cblas.symbols import Api, find_apis, load, mapped_files
from blasgate.adapters.cblas.vendors import vendor_of
from blasgate.errors import BlasgateError
from blasgate_params import processor

_STEP_SECONDS, _WHOLE_SECONDS = 10, 120
SEVERAL_THREADS = 3
SLOW_RATE = 6e9  # operations a second: between plain loops and blocked kernels


class Survey(msgspec.Struct, kw_only=True):
    error: str = ""
    apis: list[Api] = []
    files: list[str] = []  # it, and all that it has loaded
    vendor: str = ""
    version: str = ""
    thread_variable: str = ""  # if it can use several threads, and be told how many
    handlers: list[str] = []  # the symbols of its xerbla
    takes_handler: bool = False  # through a function of its own
    integer_bytes: int = 0
    returns_through_pointer: bool = False  # in Fortran, as is the next
    returns_floats_as_doubles: bool = False
    is_slow: bool = False
    older_routines: list[str] = []  # that follow Netlib before 3.10
    # By the name that it gave when asked, the variables that make it choose those kernels.
    kernel_sets: list[tuple[str, dict[str, str]]] = []


def _in_child[T](step: Callable[[], T]) -> T | None:
    """What the step gives, or None if it fails in any way."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(_STEP_SECONDS)
            os.write(writer, msgspec.json.encode(step()))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:  # noqa: PTH123
        answer = pipe.read()
    os.waitpid(child, 0)
    result: T | None = msgspec.json.decode(answer or b"null")
    return result


def _all_of(api: Api, stems: Iterable[str], trial: Callable[[str], bool]) -> bool:
    present = [stem for stem in stems if stem in api.stems]
    return bool(present) and all(_in_child(partial(trial, stem)) for stem in present)


def _add_conventions(survey: Survey, library: Any) -> None:
    usual, last = survey.apis[0], survey.apis[-1]
    if last.is_fortran:
        fortran = conventions.Trials(library, last)
        dots = ("cdotu", "cdotc", "zdotu", "zdotc")
        survey.returns_through_pointer = _all_of(last, dots, fortran.returns_through_pointer)
        survey.returns_floats_as_doubles = bool(_in_child(fortran.returns_floats_as_doubles))
    trials = conventions.Trials(library, usual)
    if copy := next((f"{p}copy" for p in "dszc" if f"{p}copy" in usual.stems), None):
        survey.integer_bytes = _in_child(partial(trials.integer_bytes, copy)) or 0
    if not survey.vendor:
        survey.is_slow = (_in_child(trials.product_rate) or SLOW_RATE) < SLOW_RATE
    older_norm = partial(trials.has_older_norm, floats_as_doubles=survey.returns_floats_as_doubles)
    if _all_of(usual, conventions.NORMS, older_norm):
        survey.older_routines.append("nrm2")
    rotating = conventions.Trials(library, last)  # few have it in CBLAS
    if _all_of(last, conventions.COMPLEX_ROTATIONS, rotating.has_older_rotation):
        survey.older_routines.append("rotg")


def _describe(name: str, stems: Collection[str]) -> Survey:
    before = mapped_files()
    try:
        library = load(name)
    except OSError as error:
        return Survey(error=f"cannot be loaded as a shared library: {error}")
    apis = find_apis(library, name, stems)
    if not apis:
        return Survey(error="is no BLAS: it has no function such as cblas_sgemm or sgemm_")
    vendor = vendor_of(library, apis)
    survey = Survey(apis=apis, vendor=vendor.name, version=vendor.version())
    survey.files = sorted(mapped_files() - before)
    survey.handlers = [name for name in dict.fromkeys(vendor.handlers()) if hasattr(library, name)]
    survey.takes_handler = vendor.xerbla_setter() is not None

    def threads_once_set() -> int:
        vendor.set_threads(SEVERAL_THREADS)
        return vendor.threads()

    if _in_child(threads_once_set) == SEVERAL_THREADS:
        survey.thread_variable = vendor.thread_variable
    _add_conventions(survey, library)
    return survey


def _kernel_sets(name: str, apis: Collection[Api]) -> Survey:
    """A library chooses when it is loaded, so each request needs a process that has not yet."""

    def ask(variables: dict[str, str]) -> str:
        os.environ.update(variables)
        return vendor_of(load(name), apis).chosen_kernels()

    def possible_requests() -> list[dict[str, str]]:
        vendor = vendor_of(load(name), apis)
        return [
            {vendor.variable: value}
            for value, needs in vendor.requests().items()
            if set(needs.split()) <= processor.features()
        ]

    found: dict[str, dict[str, str]] = {}
    for variables in [{}, *(_in_child(possible_requests) or [])]:
        # One that the build lacks makes BLIS abort, and OpenBLAS take another.
        if chosen := _in_child(partial(ask, variables)):
            found.setdefault(chosen, variables)
    return Survey(kernel_sets=list(found.items()))


class _Request(msgspec.Struct):
    name: str
    stems: list[str] = []
    apis: list[Api] = []  # given these, it is for the kernel sets


def _run(request: _Request, shown_name: str) -> Survey:
    paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)  # noqa: PTH100
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=msgspec.json.encode(request),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
            timeout=_WHOLE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise BlasgateError(f"{shown_name} cannot be loaded: it hangs") from None
    if not done.stdout:
        cause = signal.strsignal(-done.returncode) if done.returncode < 0 else "it exits"
        said = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise BlasgateError(f"{shown_name} cannot be loaded: {'; '.join([str(cause), *said])}")
    survey = msgspec.json.decode(done.stdout, type=Survey)
    if survey.error:
        raise BlasgateError(f"{shown_name} {survey.error}")
    return survey


def _variable(name: str) -> str:
    return f"BLASGATE_SURVEY_{zlib.crc32(os.fsencode(name))}"


def as_environment(name: str, survey: Survey) -> dict[str, str]:
    """For workers, which need not find it all out again."""
    return {_variable(name): msgspec.json.encode(survey).decode()}


def describe(name: str, stems: Collection[str], shown_name: str) -> Survey:
    if known := os.environ.get(_variable(name)):
        return msgspec.json.decode(known, type=Survey)
    return _run(_Request(name, stems=list(stems)), shown_name)


def kernel_sets(name: str, apis: list[Api]) -> list[tuple[str, dict[str, str]]]:
    return _run(_Request(name, apis=apis), name).kernel_sets


def main() -> None:
    request, answer = msgspec.json.decode(sys.stdin.buffer.read(), type=_Request), os.dup(1)
    os.dup2(2, 1)  # whatever the library prints must not pass for the answer
    if request.apis:
        survey = _kernel_sets(request.name, request.apis)
    else:
        survey = _describe(request.name, request.stems)
    with open(answer, "wb") as output:  # noqa: PTH123
        output.write(msgspec.json.encode(survey))
    os._exit(0)


if __name__ == "__main__":
    main()
