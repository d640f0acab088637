"""Reads the JSON files of CLBlast's tuners."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec

from blasgate.adapters.clblast.importer import LETTERS, TYPES, Section, normal_attributes
from blasgate.adapters.clblast.lookup import NAME_LENGTH, stored_identity
from blasgate.adapters.clblast.stages import FAMILY_OF_STEM, arguments
from blasgate.errors import BlasgateError
from blasgate.files import decode
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate_params.values import Values, format_values


class Result(msgspec.Struct):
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
    results: Annotated[list[Result], msgspec.Meta(min_length=1)]


class _AsTheImporterWants(msgspec.Struct):
    """It converts nothing, and has no defaults."""

    precision: str
    best_kernel: str
    best_time: str | float
    results: list[Result]


def _without_precision(parameters: Mapping[str, int]) -> Values:
    return {n.upper(): value for n, value in parameters.items() if n.upper() != "PRECISION"}


def _trips(name: str, content: bytes, file: _File) -> Iterator[str]:
    """What the importer would stumble over, although the meaning is clear."""
    try:
        msgspec.json.decode(content, type=_AsTheImporterWants)
    except msgspec.ValidationError as error:
        yield f"the importer would stop at it: {error}"
    except msgspec.DecodeError:
        yield "the importer would skip it, for its byte order mark"
    if not name.endswith(".json"):
        yield "the importer would not see it, since its name does not end in .json"
    if "PRECISION" not in file.results[0].parameters:
        yield "the importer would stop at it: its results lack PRECISION"
    stem, kind = re.sub(r"_\d+$", "", file.kernel_family), file.clblast_device_type
    if stem not in FAMILY_OF_STEM or kind not in ("CPU", "GPU", "accelerator"):
        yield "the importer would take the spelling of its family or device type for a new one"


def _odd_arguments(section: Section) -> Iterator[str]:
    usual = normal_attributes(arguments(section.family, section.precision))
    own = {name: value for name, value in section.attributes.items() if name.startswith("arg_")}
    if odd := [name for name in sorted({*usual, *own}) if own.get(name) != usual.get(name)]:
        listed = ", ".join(
            f"{n} is {own.get(n, 'missing')}, not {usual.get(n, 'absent')}" for n in odd
        )
        yield f"the importer would ask whether to delete it or all of the vendor's others: {listed}"


def read_file(name: str, content: bytes, findings: list[Finding], warnings: list[str]) -> Section:
    file = decode(name, content, msgspec.json.decode, _File)
    family = FAMILY_OF_STEM.get(re.sub(r"_\d+$", "", file.kernel_family.strip().lower()))
    kind, letter = (
        TYPES.get(file.clblast_device_type.strip().lower()),
        LETTERS.get(file.precision),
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
    fields = decode(name, content, msgspec.json.decode, dict[str, Any])
    results = [(_without_precision(result.parameters), result.time) for result in file.results]
    section = Section(
        stored_identity(kind, *names), family, letter, normal_attributes(fields), results, name
    )
    warnings += (*_trips(name, content, file), *_odd_arguments(section))
    return section
