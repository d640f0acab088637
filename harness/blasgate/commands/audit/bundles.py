"""Replays sets of several families at once, where their kernels lie on one path.

A library may build all of those into one program, and building is most of a replay's time. A
routine in which a bundle has any trouble is replayed again for each of its sets alone.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from blasgate.commands.replay import Replay, Replayer
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library


def _bundles(library: Library, replays: Sequence[Replay]) -> list[list[Replay]]:
    """Each has at most one set of a family. Those with the earliest replay come first."""

    def path(replay: Replay) -> object:
        forces = library.family(replay.tested[0].key).forces
        return (replay.device.slot, replay.precision, digest_of(forces)) if forces else replay

    bundles = [
        [replay for replay in bundle if replay]
        for on_path in grouped(replays, path)
        for bundle in zip_longest(*grouped(on_path, lambda replay: replay.tested[0].key))
    ]
    positions = {replay: position for position, replay in enumerate(replays)}
    return sorted(bundles, key=lambda bundle: min(positions[replay] for replay in bundle))


def _share_out(joint: Replay, members: Sequence[Replay]) -> Iterator[tuple[Replay, Replay]]:
    """Gives each member what is cleared. Yields the replays that are left, with their members."""
    troubled, counted = joint.troubled_routines, set[int]()
    for member in members:
        (row,) = member.tested
        cleared = [
            each
            for each in joint.results
            if each.routine in row.routines and each.routine not in troubled
        ]
        if not any(row.key in each.result.families for each in cleared):
            cleared = []
        member.results += (each._replace(is_copy=id(each) in counted) for each in cleared)
        counted.update(map(id, cleared))
        if left := [name for name in row.routines if all(e.routine != name for e in cleared)]:
            yield member, Replay(member.device, member.precision, [row._replace(routines=left)])


def run_in_bundles(replayer: Replayer, library: Library, replays: Sequence[Replay]) -> None:
    """Each replay is of one set, and gets its results."""
    joints = {}
    for bundle in _bundles(library, replays):
        first, rows = bundle[0], [member.tested[0] for member in bundle]
        joints[Replay(first.device, first.precision, rows) if bundle[1:] else first] = bundle
    replayer.run(list(joints))
    rests = [
        rest for joint, bundle in joints.items() if bundle[1:] for rest in _share_out(joint, bundle)
    ]
    replayer.run([rest for _, rest in rests])
    for member, rest in rests:
        member.results += rest.results
        member.is_out_of_time = rest.is_out_of_time
