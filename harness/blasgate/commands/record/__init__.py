"""`blasgate record`: an unmodified program's BLAS calls, as a file of cases."""

import os
import platform
import shlex
import signal
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from blasgate.commands import case_files
from blasgate.commands.flags import RecordOptions
from blasgate.commands.record import recorder
from blasgate.commands.record.functions import functions
from blasgate.engine.one_case import refuse_impossible
from blasgate.errors import BlasgateError
from blasgate.model.units import counted
from blasgate_golden.case import Case, CaseError
from blasgate_golden.contract import NETLIB
from blasgate_golden.precisions import Array

_SLOT = np.dtype(
    [("key", "u8"), ("count", "u8"), ("function", "i8"), ("words", "i8", recorder.WORDS)]
)
_OLDEST_GLIBC = 2, 35  # which shows the bindings that are made at load time too


def _require_glibc() -> None:
    name, version = platform.libc_ver()
    if name != "glibc" or tuple(map(int, version.split(".")[:2])) < _OLDEST_GLIBC:
        raise BlasgateError("record needs Linux with glibc 2.35 or later")


def _run(program: Sequence[str], variables: dict[str, str]) -> int:
    """Ctrl-C goes to the program, and what it has called until then is kept."""
    try:
        process = subprocess.Popen(program, env=os.environ | variables)
    except OSError as error:
        raise BlasgateError(f"cannot run {program[0]}: {error.strerror}") from None
    try:
        return process.wait()
    except KeyboardInterrupt:
        process.send_signal(signal.SIGINT)
        return process.wait()


def _recorded(program: Sequence[str]) -> tuple[int, Array]:
    """The program's exit status, and the table of its calls."""
    library = str(recorder.build())
    auditors = ":".join(filter(None, (library, os.environ.get("LD_AUDIT"))))
    with tempfile.NamedTemporaryFile(prefix="blasgate-record-") as table:
        table.truncate((recorder.SLOTS + 1) * _SLOT.itemsize)
        status = _run(program, {"LD_AUDIT": auditors, "BLASGATE_RECORD": table.name})
        return status, np.fromfile(table.name, _SLOT)


def _cases(slots: Array) -> tuple[Counter[Case], Counter[str]]:
    """With how many calls were left out, for each reason."""
    cases: Counter[Case] = Counter()
    left_out: Counter[str] = Counter()
    for _, count, number, words in slots[slots["count"] > 0].tolist():
        function = functions()[number]
        try:
            case = function.case_of(words.tolist())
            refuse_impossible(case)
        except (CaseError, BlasgateError) as error:
            left_out[f"of {function.routine.name}: {str(error).rpartition(': ')[2]}"] += count
            continue
        if invalidity := case.invalidity(NETLIB):
            left_out[f"of {function.routine.name} with {invalidity}"] += count
        elif any(getattr(case.args, name) == 0 for name in case.routine.dimensions):
            left_out["with a size of 0"] += count
        else:
            cases[case] += count
    return cases, left_out


def run_record(
    options: RecordOptions, program: Sequence[str], remark: Callable[[str], None]
) -> dict[str, int]:
    if not (options.output and program):
        raise BlasgateError("record goes like `blasgate record --output FILE -- PROGRAM...`")
    output = Path(options.output)
    case_files.require_replaceable(output)
    _require_glibc()
    status, slots = _recorded(program)
    cases, left_out = _cases(slots[:-1])
    for reason, count in left_out.most_common(8):
        remark(f"left out {counted(count, 'call')} {reason}")
    ending = f"{program[0]} ended with status {status}"
    if not cases:
        raise BlasgateError(
            f"no call of CLBlast's C API or of a host BLAS was seen, and {ending}. "
            "Calls cannot be seen if the library is linked statically, or used through C++."
        )
    kept = Counter(dict(cases.most_common(case_files.MAX_CASES - 2)))
    case_files.write_cases(output, kept, f"Recorded from: {shlex.join(program)}")
    remark(f"wrote {counted(kept.total(), 'call')} as {counted(len(kept), 'case')} to {output}")
    if lost := int(slots[-1]["count"]) + cases.total() - kept.total():
        raise BlasgateError(f"{output} lacks {lost} calls: there are too many different ones")
    if slots[-1]["key"]:
        raise BlasgateError(f"{output} may lack calls: not every library could be watched")
    if status:
        raise BlasgateError(f"{output} may lack calls: {ending}")
    return {case.id: count for case, count in kept.items()}
