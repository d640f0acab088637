"""Cases that are made the way programs make them: in loops, from threads, in shared buffers."""

from collections.abc import Iterator, Sequence

from blasgate.cases.factors import ALIGNED
from blasgate.cases.model import Model
from blasgate.cases.real_sizes import element_count
from blasgate.cases.shapes import lengths_of
from blasgate.model.device import Device
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import ceil_to
from blasgate_golden.routine import Role
from blasgate_golden.sharing import by_buffer
from blasgate_golden.storage import Placement, placements
from blasgate_golden.usage import Usage

_PLACING = (Role.OFFSET, Role.INCREMENT, Role.PADDING, Role.GAP, Role.SHARED)
# Elements. A matrix that holds both a tall block and a wide one has the square of their length.
_MOST_SIDE_BY_SIDE = 16_000_000


def _compact(case: Case) -> Case:
    routine = case.routine
    return case.replace(**{name: routine.defaults[name] for name in routine.named(*_PLACING)})


def _together(case: Case) -> dict[str, Placement]:
    """The operands that can share a buffer."""
    names = by_buffer(case.replace(buffers="shared"))[0]
    return {name: placements(case)[name] for name in names}


def _one_after_another(case: Case, names: Sequence[str], start: int = 0) -> Case:
    offsets = {}
    for name in names:
        placement = placements(case)[name]
        offsets[f"{name}_off"] = start
        start = ceil_to(start + placement.extent - placement.offset, ALIGNED)
    return case.replace(**offsets, buffers="shared")


def _after_those(case: Case, placed: Sequence[str]) -> Case:
    """With all other operands behind these."""
    end = max(placements(case)[name].extent for name in placed)
    return _one_after_another(case, [name for name in _together(case) if name not in placed], end)


def side_by_side(case: Case) -> Case:
    """As the blocks of one matrix, which is how LAPACK calls: their lines alternate."""
    case = _compact(case)
    widths = {
        name: placement.step
        for name, placement in _together(case).items()
        if placement.operand.storage in ("vector", "matrix", "banded")
    }
    if not widths:
        return _one_after_another(case, list(_together(case)))
    total, start, changes = sum(widths.values()), 0, {}
    for name, width in widths.items():
        changes[f"{name}_off"], start = start, start + width
        if f"{name}_inc" in case.routine.roles:
            changes[f"{name}_inc"] = total
        else:
            changes[f"{name}_pad"] = total - width
    case = case.replace(**changes)
    if case.routine.batching:  # all members need the same distance
        strides = {name: placements(case)[name].stride for name in widths}
        longest = ceil_to(max(strides.values()), total)
        case = case.replace(**{f"{name}_gap": longest - own for name, own in strides.items()})
    return _after_those(case, list(widths))


def with_one_input(case: Case) -> Case:
    """All inputs are the same array."""
    lengths = lengths_of(case.routine)
    side = min(getattr(case.args, name) for name in lengths)
    case = _compact(case).replace(**dict.fromkeys(lengths, side))
    together = _together(case)
    inputs = [name for name, placement in together.items() if not placement.operand.written]
    return _after_those(case, inputs or list(together)[:1])


def interleaved(case: Case) -> Case:
    """The members' lines or elements take turns, as with the heads of an attention layer."""
    case = _compact(case)
    batch, widths = case.args.batch, {name: p.step for name, p in placements(case).items()}
    for name, width in widths.items():
        is_vector = f"{name}_inc" in case.routine.roles
        spread = {f"{name}_inc": batch} if is_vector else {f"{name}_pad": (batch - 1) * width}
        case = case.replace(**spread)
    gaps = {f"{name}_gap": widths[name] - p.stride for name, p in placements(case).items()}
    return case.replace(**gaps)


def one_after_another(case: Case) -> Case:
    """In the signature's order or against it, by the seed."""
    names = list(_together(case))
    return _one_after_another(case, names[::-1] if case.args.seed % 2 else names)


def crowded(case: Case) -> Iterator[Case]:
    """The call with its operands close together, in each way that its routine allows."""
    together = _together(case)
    if len(together) > 1:
        yield one_after_another(case)
    if len(together) > 1 and case.routine.dimensions:
        blocks = side_by_side(case)
        if element_count(blocks) <= _MOST_SIDE_BY_SIDE:
            yield blocks
    inputs = [name for name, placement in together.items() if not placement.operand.written]
    if len(inputs) > 1:
        yield with_one_input(case)
    if case.routine.batching:
        yield interleaved(case)


def usages_on(device: Device) -> list[Usage]:
    """Those that need no second context."""
    usages = [Usage.EVENT, Usage.LOOP, Usage.UNWAITED, Usage.QUEUES]
    return [*usages, Usage.UNORDERED] if device.has_unordered_queues else usages


def use_cases(
    model: Model, device: Device, examples: Sequence[Case], *, leads: bool
) -> Iterator[Case]:
    """Each path gets its events and resources checked, and in the leading precision all else."""

    def launch_count(case: Case) -> int:
        trace = model.trace(case)
        return len(trace.launches) if trace else 0

    paths = model.covering(sorted(examples, key=launch_count, reverse=True))
    for number, example in enumerate(paths):
        case = example.rerun(data="ints")
        usages = usages_on(device) if leads or number == 0 else [Usage.EVENT, Usage.LOOP]
        if leads and number == 0:
            usages = [Usage.THREADS, Usage.CONTEXTS, *usages]
        yield from (case.rerun(usage=usage.value) for usage in usages)
        if leads or number == 0:
            yield from crowded(case)
    # A call that has little or nothing to do takes a way out of its own.
    routine, first = paths[0].routine, paths[0].rerun(data="ints", usage=Usage.EVENT.value)
    if "alpha" in routine.scalars:
        yield first.replace(alpha=0.0)
    if routine.dimensions:
        yield first.replace(**{routine.dimensions[0]: 0})
