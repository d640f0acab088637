"""The JSON files of CLBlast's tuners: reading a contribution, and writing one."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, NamedTuple

import msgspec

from blasgate.adapters.clblast.c_api import PRECISION_CODES
from blasgate.adapters.clblast.families import FAMILIES
from blasgate.adapters.clblast.lookup import NAME_LENGTH, stored_identity
from blasgate.errors import BlasgateError
from blasgate.files import decode
from blasgate.libraries.interface import Tuned
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate_params.database import Row
from blasgate_params.identity import Identity
from blasgate_params.values import Values, format_values

_LETTERS = {code: letter for letter, code in PRECISION_CODES.items()}
_TYPES = {name.lower(): name for name in ("CPU", "GPU", "Accelerator")}
_WINDOW = "channels=32,height=66,width=66,kernel_h=3,kernel_w=3,kernels=32,batch=16"


class Stage(NamedTuple):
    """What CLBlast's own tuner does for a family. Its importer expects these arguments."""

    stem: str
    kernel: str
    call: str  # the same work through the public API, where there is such a call
    scalars: tuple[str, ...] = ("alpha",)
    fixed: Mapping[str, str] = {}


_BOTH, _MOVE = ("alpha", "beta"), "omatcopy/m=1024,n=1024"
STAGES = {
    "Xaxpy": Stage("xaxpy", "XaxpyFastest", "axpy/n=4194304"),
    "Xdot": Stage("xdot", "Xdot", "dot/n=2097152", ()),
    "Xgemv": Stage("xgemv", "Xgemv", "gemv/layout=col,m=2048,n=2048,a_off=1", _BOTH),
    "XgemvFast": Stage("xgemv_fast", "XgemvFast", "gemv/layout=col,m=2048,n=2048", _BOTH),
    "XgemvFastRot": Stage("xgemv_fast_rot", "XgemvFastRot", "gemv/m=2048,n=2048", _BOTH),
    "Xger": Stage("xger", "Xger", "ger/m=1024,n=1024"),
    "Copy": Stage("copy", "CopyMatrixFast", _MOVE),
    "Pad": Stage("pad", "CopyPadMatrix", f"{_MOVE},a_off=1"),
    "Transpose": Stage("transpose", "TransposeMatrixFast", f"{_MOVE},trans=t"),
    "Padtranspose": Stage("padtranspose", "TransposePadMatrix", f"{_MOVE},trans=t,a_off=1"),
    "Xgemm": Stage("xgemm", "Xgemm", "gemm/m=1024,n=1024,k=1024", _BOTH),
    "XgemmDirect": Stage("xgemm_direct", "XgemmDirectTN", "gemm/m=256,n=256,k=256", _BOTH),
    "Xconvgemm": Stage("xconvgemm", "XconvgemmNormal", f"convgemm/{_WINDOW}", ()),
    "Invert": Stage(
        "invert", "TripleMatMul16Part1Lower", "", (), {"n": "128", "m": "64", "k": "16"}
    ),
    "GemmRoutine": Stage(
        "gemm_routine", "gemm_kernel_selection", "", (), {"from": "64", "to": "2048", "step": "64"}
    ),
    "TrsvRoutine": Stage("trsv_routine", "trsv_routine", "trsv/n=1024", ()),
}
_FAMILY_OF_STEM = {stage.stem: family for family, stage in STAGES.items()}
_ARGUMENTS = {
    name: name for name in ("m", "n", "k", "channels", "height", "width", "kernel_h", "kernel_w")
}
_ARGUMENTS |= {"kernels": "num_kernels", "batch": "batch_count"}


class _Result(msgspec.Struct):
    kernel: str
    time: Annotated[float, msgspec.Meta(ge=0, lt=1e12)]
    parameters: dict[str, int]


class _File(msgspec.Struct):
    kernel_family: str
    precision: int
    best_parameters: str
    clblast_device_type: str
    clblast_device_vendor: str
    clblast_device_architecture: str
    clblast_device_name: str
    results: Annotated[list[_Result], msgspec.Meta(min_length=1)]


class _Best(NamedTuple):
    time: float
    values: Values
    file: str


def _without_precision(parameters: Mapping[str, int]) -> Values:
    return {n.upper(): value for n, value in parameters.items() if n.upper() != "PRECISION"}


def _read(
    name: str, content: bytes, findings: list[Finding]
) -> tuple[tuple[Identity, str, str], _Best]:
    file = decode(name, content, msgspec.json.decode, _File)
    family = _FAMILY_OF_STEM.get(re.sub(r"_\d+$", "", file.kernel_family.strip().lower()))
    kind, letter = (
        _TYPES.get(file.clblast_device_type.strip().lower()),
        _LETTERS.get(file.precision),
    )
    names = file.clblast_device_vendor, file.clblast_device_architecture, file.clblast_device_name
    first = file.results[0]
    causes = {
        f"unknown family {file.kernel_family!r}": not family,
        f"unknown precision {file.precision}": not letter,
        f"unknown device type {file.clblast_device_type!r}": not kind,
        "the device has no vendor or no name": not (names[0].strip() and names[2].strip()),
        "the device's names hold quotes, backslashes or control characters": any(
            char in '"\\' or not char.isprintable() for char in "".join(names)
        ),
        "its results differ in their kernel or their parameters' names": any(
            (result.kernel, result.parameters.keys()) != (first.kernel, first.parameters.keys())
            for result in file.results
        ),
        "a result is of another precision": any(
            result.parameters.get("PRECISION", file.precision) != file.precision
            for result in file.results
        ),
        # For the threshold, times are penalties.
        "a result took no time": family != "GemmRoutine"
        and any(result.time == 0 for result in file.results),
    }
    if any(causes.values()) or not (family and kind and letter):
        raise BlasgateError(
            "\n".join(f"{name}: {cause}" for cause, holds in causes.items() if holds)
        )
    pairs = re.findall(r"(\w+)=(-?\d{1,18})", file.best_parameters)
    declared = _without_precision({parameter: int(value) for parameter, value in pairs})
    if all(_without_precision(result.parameters) != declared for result in file.results):
        message = f"the declared best, {format_values(declared)}, is not among the results"
        findings.append(Finding.of_file(Symptom.BEST_NOT_IN_RESULTS, message, name))
    if names[2][:NAME_LENGTH] != names[2][:NAME_LENGTH].strip():
        message = f"{names[2]!r} never matches its row, which is stored without the outer spaces"
        findings.append(Finding.of_file(Symptom.UNREACHABLE_ROW, message, name))
    best = min(file.results, key=lambda result: result.time)
    place = stored_identity(kind, *names), family, letter
    return place, _Best(best.time, _without_precision(best.parameters), name)


def read_contribution(
    files: Mapping[str, bytes], errors: list[str], findings: list[Finding]
) -> list[Row]:
    """Stages that tune the same parameters compete; those that tune others add up."""
    stages: dict[tuple[Identity, str, str], dict[frozenset[str], _Best]] = {}
    for name, content in sorted(files.items()):
        try:
            place, best = _read(name, content, findings)
        except BlasgateError as error:
            errors.append(str(error))
            continue
        competing = stages.setdefault(place, {})
        competing[frozenset(best.values)] = min(
            competing.get(frozenset(best.values), best), best, key=lambda b: b.time
        )
    rows = []
    for (device, family, letter), parts in stages.items():
        values = {name: value for part in parts.values() for name, value in part.values.items()}
        file = next(iter(parts.values())).file
        if missing := FAMILIES[family].space.keys() - values.keys():
            names = ", ".join(sorted(missing))
            message = f"{family}/{letter} for {device} lacks {names}: a stage's file is missing"
            findings.append(Finding.of_file(Symptom.INCOMPLETE_GROUP, message, file))
        else:
            rows.append(Row(device, family, letter, dict(sorted(values.items())), file=file))
    return rows


def _arguments(tuned: Tuned) -> dict[str, str]:
    stage, case = STAGES[tuned.key], tuned.cases[0]
    sizes = {
        theirs: str(getattr(case.args, ours))
        for ours, theirs in _ARGUMENTS.items()
        if ours in case.routine.names
    }
    # No time depends on these two, so they are given as the importer expects them.
    scalar = {"h": "2.000000", "s": "2.00", "d": "2.00"}.get(tuned.precision, "2.00+0.50i")
    given = {**(stage.fixed or sizes), **dict.fromkeys(stage.scalars, scalar)}
    return {f"arg_{name}": value for name, value in given.items()}


def written_files(tuned: Tuned, facts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The name and the text of each file for a tuned family."""
    stage, code = STAGES[tuned.key], PRECISION_CODES[tuned.precision]
    suffix = "_2" if tuned.key in ("Xgemm", "XgemmDirect") else ""
    parts = [(stage.stem + suffix, stage.kernel, list(tuned.winner))]
    if tuned.key == "Xdot":
        parts = [("xdot_1", "Xdot", ["WGS1"]), ("xdot_2", "XdotEpilogue", ["WGS2"])]
    # The winner comes first, since the importer takes the first of equal times.
    ranked = sorted(tuned.seconds, key=lambda pair: (pair[0] != tuned.winner, pair[1]))
    for stem, kernel, names in parts:
        results = [
            _Result(
                kernel,
                max(round(1e3 * seconds, 3), 0.001),
                dict(sorted({**{n: values[n] for n in names}, "PRECISION": code}.items())),
            )
            for values, seconds in ranked
            if all(values[n] == value for n, value in tuned.winner.items() if n not in names)
        ]
        head = {"kernel_family": stem, "precision": str(code), "best_kernel": kernel}
        head |= {
            "best_time": f"{results[0].time:.2f}",
            "best_parameters": format_values(results[0].parameters),
        }
        document = {**head, **_arguments(tuned), **facts, "results": msgspec.to_builtins(results)}
        name = "routine_xtrsv" if stem == "trsv_routine" else stem
        yield f"clblast_{name}_{code}.json", json.dumps(document, indent=2) + "\n"
