"""Replays the rows that a device gets together, and finds out which is to blame if they fail.

Most changes are sound, and one replay then clears all of a device's new rows. Otherwise each is
replayed alone, and the sound ones are replayed together once more.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from blasgate.commands.gate.edit import Edit
from blasgate.commands.gate.reach import Move, Reach, keys_with_more_calls
from blasgate.commands.replay import Replay, Replayer, Tested
from blasgate.commands.replay_line import with_replay
from blasgate.engine.engine import Engine
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.model.device import Device
from blasgate.model.report import Finding, Report
from blasgate_params.identity import Identity
from blasgate_params.values import Values, family_of


@dataclass(eq=False)
class _Claim:
    """A row that must be sound if an edit is to pass: its own, or one that it sends calls to."""

    edit: Edit
    row: Tested

    @property
    def is_indirect(self) -> bool:
        return family_of(self.row.key) != self.edit.row.family


@dataclass(eq=False)
class _Lineup:
    """One device's rows, as a device that is present can run them."""

    device: Identity
    host: Device
    precision: str
    claims: list[_Claim]
    companions: dict[str, Values]
    cleared: list[_Claim] = field(default_factory=list)  # alone, if the first replay has failed


class Together:
    def __init__(self, engine: Engine, replayer: Replayer, routines: Collection[str]) -> None:
        self._engine, self._library, self._replayer = engine, engine.library, replayer
        self._routines = routines
        self._replays: dict[str, Replay] = {}  # devices with the same rows share one
        self._waiting: list[Replay] = []
        self._counted: dict[Replay, None] = {}  # those that verdicts rest on

    def _replay(
        self, lineup: _Lineup, tested: Sequence[Tested], companions: dict[str, Values]
    ) -> Replay:
        """It has its results after the next `_run`."""
        key = digest_of(lineup.host.slot, lineup.precision, tested, companions)
        if key not in self._replays:
            self._replays[key] = Replay(lineup.host, lineup.precision, tested, companions)
            self._waiting.append(self._replays[key])
        return self._replays[key]

    def _run(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._replayer.run(waiting)

    def _alone(self, lineup: _Lineup, row: Tested) -> Replay:
        """For all its shape classes, so that small calls reach it."""
        return self._replay(lineup, [row._replace(key=family_of(row.key))], {})

    def _together(self, lineup: _Lineup, claims: Sequence[_Claim]) -> Replay:
        # An edit's own claim on a row is the wider one.
        rows = {c.row.key: c.row for c in sorted(claims, key=lambda c: not c.is_indirect)}
        routines = {routine for row in rows.values() for routine in row.routines}
        companions = {
            key: values
            for key, values in lineup.companions.items()
            if key not in rows
            and not routines.isdisjoint(self._library.tunables[family_of(key)].routines)
        }
        return self._replay(lineup, list(rows.values()), companions)

    def _placed(
        self, reach: Reach, move: Move, among: Collection[str]
    ) -> Iterator[tuple[Device, str, _Claim]]:
        """The claim, with the device and the precision in which it can be replayed."""
        edit, family = move.edit, family_of(move.key)
        host = reach.present or self._replayer.host_for(move.key, reach.precision, move.new)
        precision = self._replayer.stand_in(family, reach.precision, host) if host else ""
        if not (host and precision):
            if not reach.present:
                edit.leave_out("no device here can run its kernel")
            return
        if precision != reach.precision:
            edit.note(f"replayed in single precision, since {host.name} lacks half")
        routines = self._replayer.routines(family, precision, host, among)
        chosen = [routine for routine in routines if routine in self._routines]
        if chosen != routines:
            edit.leave_out("some of its routines were filtered out")
        if chosen:
            yield host, precision, _Claim(edit, Tested(move.key, move.new, move.old, chosen))

    def _claims(self, reach: Reach, move: Move) -> Iterator[tuple[Device, str, _Claim]]:
        routines = self._library.tunables[family_of(move.key)].routines
        yield from self._placed(reach, move, routines)
        pasts = {other.key: other.old for other in reach.moves}
        for key in keys_with_more_calls(self._library, reach, move):
            values = reach.rows[key]
            if any(self._is_used(key, reach.precision, d) for d in self._engine.devices):
                indirect = Move(move.edit, key, pasts.get(key, values), values)
                yield from self._placed(reach, indirect, routines)

    def _is_used(self, key: str, precision: str, device: Device) -> bool:
        family = self._library.family(key)
        return precision in family.precisions and family.runs_on(device.limits, precision)

    def _fits(self, key: str, values: Values, precision: str, host: Device) -> bool:
        broken = self._library.violations({key: values}, precision, host.limits)
        return self._is_used(key, precision, host) and not broken

    def _lineups(self, reach: Reach, pending: Collection[Edit]) -> Iterator[_Lineup]:
        moves = [move for move in reach.moves if move.edit in pending]
        placed = [claim for move in moves for claim in self._claims(reach, move)]
        for group in grouped(placed, lambda claim: (claim[0].slot, claim[1])):
            host, precision, _ = group[0]
            rows = {k: v for k, v in reach.rows.items() if self._fits(k, v, precision, host)}
            yield _Lineup(reach.identity, host, precision, [claim for _, _, claim in group], rows)

    def _block(self, claim: _Claim, replay: Replay, finding: Finding, circumstance: str) -> None:
        if claim.is_indirect:
            circumstance = f"it sends more calls to a faulty {claim.row.key} row: "
        finding = replace(finding, message=circumstance + finding.message)
        claim.edit.add_fault(with_replay(finding, "check", self._engine.subject, replay.device))

    def _conclude(self, claims: Sequence[_Claim], replay: Replay, circumstance: str = "") -> None:
        """A replay of a row alone has no `circumstance`."""
        self._counted[replay], is_alone = None, not circumstance
        for claim in claims:
            claim.edit.is_replayed = True
            own = [f for f in replay.findings if f.routine in claim.row.routines]
            for finding in own:
                self._block(claim, replay, finding, circumstance)
            if replay.findings and not own:
                claim.edit.leave_out("its replay ended at a fault of the device's other new rows")
            # A row that these calls do not reach has had a replay of its own.
            for reason, output in () if replay.findings else replay.gaps(must_reach=is_alone):
                claim.edit.leave_out(reason, output)

    def _needs_own_replay(self, claim: _Claim, first: Replay) -> bool:
        key = claim.row.key
        is_covered = first.has_run(key) and not self._library.family(key).shapes
        return not is_covered or first.is_out_of_time or bool(first.troubled_routines)

    def _judge_alone(self, firsts: dict[_Lineup, Replay]) -> None:
        """Concludes for the rows that are not sound alone, and puts their past in their place."""
        alone = {
            claim: self._alone(lineup, claim.row)
            for lineup, first in firsts.items()
            for claim in lineup.claims
            if self._needs_own_replay(claim, first)
        }
        self._run()
        for lineup in firsts:
            for claim in lineup.claims:
                replay, (key, _, past, _) = alone.get(claim), claim.row
                if replay:
                    self._conclude([claim], replay)
                if not replay or not (replay.findings or any(replay.gaps())):
                    lineup.cleared.append(claim)
                elif past and self._fits(key, past, lineup.precision, lineup.host):
                    lineup.companions[key] = past
                else:
                    lineup.companions.pop(key, None)

    def _drop_faulty_companions(self, lineup: _Lineup, replay: Replay) -> bool:
        """Says whether there were any. They would hide what the new rows do, or be taken for it."""
        troubled, alone = replay.troubled_routines, {}
        for key, values in replay.companions.items():
            routines = self._replayer.routines(
                family_of(key), lineup.precision, lineup.host, troubled
            )
            if routines:
                alone[key] = self._alone(lineup, Tested(key, values, None, routines))
        self._run()
        faulty = [key for key, own in alone.items() if own.findings]
        for key in faulty:
            del lineup.companions[key]
            for claim in lineup.cleared:
                claim.edit.note(f"judged without the {key} row beside it, which is faulty already")
        return bool(faulty)

    def _judge_cleared(self, lineup: _Lineup, replay: Replay) -> None:
        while self._drop_faulty_companions(lineup, replay):
            replay = self._together(lineup, lineup.cleared)
            self._run()
        self._conclude(lineup.cleared, replay, f"together with the other rows of {lineup.device}, ")

    def judge(self, reaches: Sequence[Reach], pending: Collection[Edit], report: Report) -> None:
        """Gives the pending edits their findings and gaps. The reaches are in the order of risk."""
        lineups = [lineup for reach in reaches for lineup in self._lineups(reach, pending)]
        firsts = {lineup: self._together(lineup, lineup.claims) for lineup in lineups}
        self._run()
        self._judge_alone(firsts)
        finals = {each: self._together(each, each.cleared) for each in lineups if each.cleared}
        self._run()
        for lineup, replay in finals.items():
            self._judge_cleared(lineup, replay)
        for replay in self._counted:
            replay.add_to(report)
            replay.add_evidence_to(report)
            report.known += replay.shared
