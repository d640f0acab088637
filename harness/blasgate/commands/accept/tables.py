"""Turns the launches that a run has seen into a project's tables of dispatch."""

import json
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence

from blasgate.cases.grid import grid
from blasgate.commands.accept.sightings import Sighting
from blasgate.engine.accepted_dispatch import VERSION, DispatchFile, Section, Table
from blasgate.model.launch import listing
from blasgate_golden.case import Case, format_overrides
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.routine import Role, Routine
from blasgate_golden.storage import operand_bytes, placements
from blasgate_golden.usage import Usage

# By level: a small size, whole tiles, and not quite.
_SIZES = {1: (100, 65536, 65537), 2: (24, 256, 255), 3: (24, 128, 127)}
_IMAGE_SIZES = (4, 16, 15)
_SMALL_BYTES = 2 << 20
_HEADING = "# What each call launches. `blasgate accept` writes this file, and checks keep to it."

Kernels = tuple[str, ...]


def grid_cases(routine: Routine, precision: str) -> list[Case]:
    sizes = _IMAGE_SIZES if "channels" in routine.names else _SIZES[routine.level]
    rows = grid(routine, PRECISIONS[precision], sizes) if routine.dimensions else ()
    return [case.rerun(data="ints") for row in rows for case in row]


def _new_names(sightings: Sequence[Sighting]) -> dict[str, str] | None:
    """The name of each kernel of the model, or None if more than names sets them apart."""
    names: dict[str, str] = {}
    for expected, launched in {(s.outcome.expected, s.outcome.kernels) for s in sightings}:
        if expected is None or len(expected) != len(launched):
            return None
        for old, new in zip(expected, launched, strict=True):
            if names.setdefault(old, new) != new:
                return None
    # A kernel under the name of another is another choice.
    is_new = all(new == old or new not in names for old, new in names.items())
    return names if is_new and len(set(names.values())) == len(names) else None


def _traits(case: Case) -> Iterator[Hashable]:
    """What a dispatcher may go by."""
    routine, args = case.routine, vars(case.args)
    yield case.precision.letter
    yield tuple(args[name] for name in routine.orientation)
    for name, role in routine.roles.items():
        value = args[name]
        if role is Role.DIMENSION:
            yield name, "size", value.bit_length()
            yield name, "alignment", min(value & -value, 256)
        else:
            yield name, value if role is Role.OPTION or value in (0, 1) else None


def _shown_by(sighting: Sighting, *, in_detail: bool) -> set[Hashable]:
    traits = list(_traits(sighting.case)) if in_detail else [None]
    return {(kernel, trait) for kernel in sighting.outcome.kernels or [""] for trait in traits}


def _witnesses(
    rows: Sequence[Sighting], others: Sequence[Sighting], *, in_detail: bool
) -> Iterator[Sighting]:
    """Few more rows that show each kernel, and `in_detail` with each trait that it has met."""
    shown: set[Hashable] = set().union(*(_shown_by(row, in_detail=in_detail) for row in rows))
    by_size = sorted(others, key=lambda sighting: sighting.size)
    small = [s for s in by_size if operand_bytes(placements(s.case)) <= _SMALL_BYTES]
    for pool in ([s for s in small if not s.case.overrides], small, by_size):
        news = {sighting: _shown_by(sighting, in_detail=in_detail) for sighting in pool}
        while news := {s: rest for s, own in news.items() if (rest := own - shown)}:
            best = max(news, key=lambda sighting: len(news[sighting]))
            shown |= news[best]
            yield best


def _rows_not_seen(
    old: Table, parameters: Mapping[str, list[str]], renamed: Mapping[str, str]
) -> dict[Case, Kernels]:
    """What still holds of the rows that a partial run has not come to."""
    originals = {new: name for name, new in old.section.renamed.items()}
    return {
        case: tuple(renamed.get(originals.get(k, k), originals.get(k, k)) for k in kernels)
        for case, kernels in old.rows.items()
        if parameters.get(case.precision.letter)
        == old.section.parameters.get(case.precision.letter)
    }


def section_for(
    device: str,
    sightings: Sequence[Sighting],
    own_parameters: Mapping[str, Parameters],
    old: Table | None,
    *,
    is_whole: bool,
) -> Section:
    """Of one routine. Rows stay for as long as they are seen, so that its change is small."""
    routine, earlier = sightings[0].case.routine, old if old and not is_whole else None
    names = _new_names(sightings)
    follows_model = names is not None and (not earlier or earlier.section.follows_model)
    renamed = {**(earlier.section.renamed if earlier else {}), **(names or {})}
    renamed = {name: new for name, new in sorted(renamed.items()) if name != new}
    parameters = dict(earlier.section.parameters) if earlier else {}
    parameters |= {letter: format_overrides(rows) for letter, rows in own_parameters.items()}

    wanted = {*(old.rows if old else ()), *grid_cases(routine, leading_precision(routine))}
    rows = [sighting for sighting in sightings if sighting.case in wanted]
    plain = [sighting for sighting in sightings if sighting.case.args.usage == Usage.ONCE]
    rows += list(_witnesses(rows, plain, in_detail=not follows_model))
    rows += list(_witnesses(rows, sightings, in_detail=False))
    launches = _rows_not_seen(earlier, parameters, renamed) if earlier else {}
    launches |= {row.case: row.outcome.kernels for row in rows}
    return Section(
        device=device,
        routine=routine.name,
        follows_model=follows_model,
        renamed=renamed if follows_model else {},
        parameters={p: parameters[p] for p in PRECISIONS if parameters.get(p)},
        launches={
            case.id: listing(launches[case], sys.maxsize) for case in sorted(launches, key=_order)
        },
    )


def leading_precision(routine: Routine) -> str:
    return "s" if "s" in routine.precisions else "c"


def _order(case: Case) -> tuple[object, ...]:
    """By layout, transposes, offset and size."""
    routine, args = case.routine, vars(case.args)
    options = [routine.options[name].index(args[name]) for name in routine.orientation]
    offsets = [args[name] for name in routine.named(Role.OFFSET)]
    sizes = [args[name] for name in routine.dimensions]
    place = bool(case.overrides), list(PRECISIONS).index(case.precision.letter)
    return *place, options, offsets, sizes, case.id


def _section_lines(section: Section) -> Iterator[str]:
    yield from ("", "[[dispatch]]", f"device = {json.dumps(section.device)}")
    yield f"routine = {json.dumps(section.routine)}"
    yield f"follows_model = {json.dumps(section.follows_model)}"
    yield from (f"renamed.{old} = {json.dumps(new)}" for old, new in section.renamed.items())
    yield from (f"parameters.{p} = {json.dumps(rows)}" for p, rows in section.parameters.items())
    yield "[dispatch.launches]"
    yield from (f"{json.dumps(case)} = {json.dumps(k)}" for case, k in section.launches.items())


def rendered(file: DispatchFile) -> str:
    """JSON's strings and lists are TOML's too."""
    lines = [_HEADING, f"version = {VERSION}"]
    for device, kernels in sorted(file.unreached.items()):
        lines += [f"unreached.{json.dumps(device)} = {json.dumps(kernels)}"] if kernels else []
    lines += (line for section in file.dispatch for line in _section_lines(section))
    return "\n".join(lines) + "\n"
