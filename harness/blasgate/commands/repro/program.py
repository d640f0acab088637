"""Puts a C program together."""

import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

import jinja2

from blasgate.backends.fences import FENCE_BYTES, GUARD_AFTER, GUARD_BEFORE
from blasgate.backends.loader import soname_of
from blasgate.commands.repro.arrays import buffers_of, inputs_for
from blasgate.commands.repro.call import CallText, literal
from blasgate.engine import poison
from blasgate.engine.one_call import scratch_limit
from blasgate.libraries.signatures import CFunction, Style, real_type
from blasgate.model.device import Device, DeviceKind
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.data import data_kinds
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind
from blasgate_golden.usage import Usage

_HOST_SECONDS = 20


class Target(NamedTuple):
    function: CFunction
    device: Device
    contract: Contract
    driver: str  # the file of an OpenCL driver that the system's loader does not know


def c_string(text: str) -> str:
    """A string literal, whatever the text holds."""
    safe = (chr(b) if chr(b).isalnum() or chr(b) in " ._-/()+@," else None for b in range(128))
    plain = dict(enumerate(safe))
    return '"' + "".join(plain.get(b) or f"\\{b:03o}" for b in text.encode(errors="replace")) + '"'


def _comment(text: str) -> str:
    return " ".join(text.split()).replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")


def _numbers(values: Array) -> str:
    lines = textwrap.wrap(", ".join(map(literal, values)), 96, break_on_hyphens=False)
    return lines[0] if len(lines) == 1 and len(lines[0]) < 60 else "\n    ".join(["", *lines])


def _build_command(target: Target) -> str:
    """The loader goes by a library's soname. Without a link of that name it would take another."""
    library = Path(target.function.file)
    folder, link, soname = str(library.parent), "", soname_of(library)
    if soname and (library.parent / soname).resolve() != library.resolve():
        folder, linking = "$ORIGIN/repro.lib", ["ln", "-sf", str(library), f"repro.lib/{soname}"]
        link = f"mkdir -p repro.lib && {shlex.join(linking)} && "
    words = ["cc", "repro.c", "-o", "repro", str(library), f"-Wl,-rpath,{folder}"]
    return link + shlex.join([*words, *([] if target.device.is_host else ["-lOpenCL"]), "-lm"])


def _data_kind(case: Case, failure: Failure | None) -> DataKind:
    if failure and failure.data:
        return failure.data
    return data_kinds(case)[-1 if case.args.scale else 0]


def program(case: Case, target: Target, failure: Failure | None, seconds: int) -> str:
    """It looks for this failure, or without one, for any."""
    inputs = inputs_for(case, _data_kind(case, failure), target.contract)
    invalidity, symptom = case.invalidity(target.contract), failure and failure.symptom
    leaks = [symptom] if symptom else poison.LEAKS
    declaration, statement = CallText(inputs, target.function).declaration_and_statement()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or "", ""),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"string": c_string, "comment": _comment, "numbers": _numbers}
    is_opencl = target.function.style is Style.CLBLAST
    return environment.get_template("program.c").render(
        case=case,
        failure=failure,
        function=target.function,
        device=target.device,
        driver=target.driver,
        is_opencl=is_opencl,
        is_gpu=target.device.kind is DeviceKind.GPU,
        build=_build_command(target),
        real=real_type(case.precision.letter),
        buffers=list(buffers_of(inputs, leaks, is_valid=not invalidity)),
        mode="exact" if case.args.short else case.args.buffers,
        declaration=textwrap.fill(declaration, 100, subsequent_indent="    "),
        statement=statement,
        invalidity=invalidity,
        wants_event=case.args.usage == Usage.EVENT,
        checks_signs=symptom is Symptom.SIGNED_ZEROS,
        scratch_limit=scratch_limit(inputs) if symptom is Symptom.TOO_MUCH_SCRATCH else 0,
        seconds=seconds if is_opencl else min(seconds, _HOST_SECONDS),
        guards=(GUARD_BEFORE, GUARD_AFTER, FENCE_BYTES),
    )
