"""The rows that CLBlast's importer makes of all the results that it has been given.

A device gets its fastest result, however old. A fallback is voted on by all results below it.
"""

import gzip
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from blasgate.adapters.clblast.c_api import PRECISION_CODES
from blasgate.adapters.clblast.lookup import stored_identity
from blasgate.adapters.clblast.stages import FAMILY_OF_STEM
from blasgate.errors import BlasgateError
from blasgate.files import within
from blasgate.grouping import grouped
from blasgate_params.identity import Identity
from blasgate_params.values import Values

LETTERS = {code: letter for letter, code in PRECISION_CODES.items()}
TYPES = {name.lower(): name for name in ("CPU", "GPU", "Accelerator")}
MAX_TIMINGS_BYTES = 512 << 20
# For these, a device that states no architecture votes on the vendor's fallback with all others.
VENDORS_WITH_ARCHITECTURES = ("AMD", "NVIDIA")
_SCALARS = {"2.00": "2.000000", "2.00+0.50i": "2+0.5i"}

Configuration = tuple[int, ...]  # values, in the order of their names
Result = tuple[Values, float]


@dataclass(frozen=True, eq=False)
class Section:
    """The results of one tuner, on one device under one driver."""

    device: Identity
    family: str
    precision: str
    attributes: Mapping[str, str]  # all that its file states beside them
    results: Sequence[Result]
    file: str = ""

    @property
    def parameters(self) -> frozenset[str]:
        """Stages that tune the same ones compete, and those that tune others add up."""
        return frozenset(self.results[0][0])

    @cached_property
    def configurations(self) -> list[Configuration]:
        names = sorted(self.parameters)
        return [tuple([values[name] for name in names]) for values, _ in self.results]

    @cached_property
    def best(self) -> Result:
        return min(self.results, key=lambda result: result[1])


def normal_attributes(fields: Mapping[str, Any]) -> dict[str, str]:
    """As the importer stores them."""
    plain = {name: str(value) for name, value in fields.items() if isinstance(value, str | int)}
    kept = {name: value for name, value in plain.items() if not name.startswith("best_")}
    if "kernel_family" in kept:
        kept["kernel_family"] = re.sub(r"_\d+", "", kept["kernel_family"])
    scalars = (name for name in ("arg_alpha", "arg_beta") if name in kept)
    return kept | {name: _SCALARS.get(kept[name], kept[name]) for name in scalars}


class _Timings(msgspec.Struct):
    sections: list[dict[str, msgspec.Raw]]


def _stored_section(
    raw: Mapping[str, msgspec.Raw], wanted: Collection[tuple[str, str]]
) -> Section | None:
    fields = {name: msgspec.json.decode(value) for name, value in raw.items() if name != "results"}
    family, letter = (
        FAMILY_OF_STEM.get(fields["kernel_family"], ""),
        LETTERS[int(fields["precision"])],
    )
    if (family, letter) not in wanted:
        return None
    kind, *names = (fields[f"clblast_device_{part}"] for part in Identity._fields)
    results = [
        (dict(zip(fields["parameter_names"], map(int, values.split(",")), strict=True)), time)
        for values, time in msgspec.json.decode(raw["results"], type=list[tuple[str, float]])
    ]
    if not results:
        raise ValueError("a section has no results")
    device = stored_identity(TYPES[kind.lower()], *names)
    return Section(device, family, letter, normal_attributes(fields), results)


def read_timings(path: Path, wanted: Collection[tuple[str, str]]) -> list[Section]:
    """The sections of these families and precisions in the importer's database.json."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = within(MAX_TIMINGS_BYTES, str(path), file.read(MAX_TIMINGS_BYTES + 1))
        stored = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=_Timings).sections
        return list(filter(None, (_stored_section(raw, wanted) for raw in stored)))
    except (OSError, EOFError, zlib.error) as error:
        raise BlasgateError(f"{path}: cannot be read: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks or misspells {error}" if isinstance(error, KeyError) else error
        raise BlasgateError(f"{path}: is no database of CLBlast's importer: {cause}") from None


def _joined(old: Section, new: Section) -> Section:
    results, positions = list(old.results), dict[Configuration, int]()
    for position, configuration in enumerate(old.configurations):
        positions.setdefault(configuration, position)
    for configuration, (values, time) in zip(new.configurations, new.results, strict=True):
        position = positions.setdefault(configuration, len(results))
        if position == len(results):
            results.append((values, time))
        results[position] = values, min(results[position][1], time)
    return replace(old, results=results, file=new.file)


def with_section(sections: Sequence[Section], new: Section) -> list[Section]:
    """It joins one that agrees in every attribute. Any other driver or clock makes a new voter."""
    for position, old in enumerate(sections):
        if old.parameters == new.parameters and new.attributes.items() <= old.attributes.items():
            return [*sections[:position], _joined(old, new), *sections[position + 1 :]]
    return [*sections, new]


def _electable(voters: Sequence[Section]) -> list[Configuration]:
    """Those that all have run, or else those that most have."""
    lists = [voter.configurations for voter in voters]
    common = set(lists[0]).intersection(*lists[1:])
    if common:
        return [each for each in lists[-1] if each in common]
    counts = Counter(each for own in lists for each in own)
    most, sizes = max(counts.values()), Counter(count for count in counts.values() if count > 1)
    if most == 1:
        return []
    wanted = most - 1 if sizes[most - 1] > sizes[most] else most
    return [each for each, count in counts.items() if count == wanted]


def _elected(voters: Sequence[Section]) -> Values:
    electable, sums = _electable(voters), defaultdict[Configuration, float](float)
    winners: list[Values] = []
    for voter in voters:
        least = voter.best[1]
        winners += (values for values, time in voter.results if time == least)
        unit = 1 if voter.family == "GemmRoutine" else least or 1  # its times are penalties
        for configuration, (_, time) in zip(voter.configurations, voter.results, strict=True):
            sums[configuration] += time / unit
    if not electable:
        return {name: min(values[name] for values in winners) for name in winners[0]}
    return dict(
        zip(sorted(voters[0].parameters), min(electable, key=sums.__getitem__), strict=True)
    )


def _fallbacks(sections: Sequence[Section]) -> Iterator[tuple[Identity, Sequence[Section]]]:
    """Each with its voters."""
    yield Identity(), sections
    for of_vendor in grouped(sections, lambda section: section.device[:2]):
        vendor = Identity(*of_vendor[0].device[:2])
        if of_vendor[0].device.architecture:
            yield vendor, of_vendor
        for voters in grouped(of_vendor, lambda section: section.device.architecture):
            architecture = voters[0].device.architecture
            if architecture or vendor.vendor not in VENDORS_WITH_ARCHITECTURES:
                yield vendor._replace(architecture=architecture), voters


def rows_of(sections: Sequence[Section]) -> dict[Identity, dict[str, int]]:
    """For one family and precision: the values of each device and each fallback."""
    rows: dict[Identity, dict[str, int]] = defaultdict(dict)
    in_order = sorted(
        sections, key=lambda s: (s.device.vendor, s.attributes["clblast_device_type"])
    )
    for stage in grouped(in_order, lambda section: section.parameters):
        for own in grouped(stage, lambda section: section.device):
            rows[own[0].device] |= min((s.best for s in own), key=lambda best: best[1])[0]
        for fallback, voters in _fallbacks(stage):
            rows[fallback] |= _elected(voters)
    return {device: dict(sorted(values.items())) for device, values in rows.items()}
