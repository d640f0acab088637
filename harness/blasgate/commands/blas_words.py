"""Reads a case that is given in BLAS's own words, as in `sgemv/trans=T,m=3,n=5,lda=8,incx=2`."""

import re
from functools import cache

from blasgate.cases.layout import laid_out
from blasgate.libraries.c_types import ENUMS
from blasgate.libraries.signatures import clblast_name, fortran_letter, stems_of
from blasgate_golden.case import Case, CaseError, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.routine import Routine

# fmt: off
_SYNONYMS = {
    "order": "layout",        "triangle": "uplo",       "diagonal": "diag",
    "transa": "trans_a",      "transb": "trans_b",      "batch_count": "batch",
    "a_transpose": "trans_a", "b_transpose": "trans_b", "ab_transpose": "trans",
    "kernel_mode": "mode",    "num_kernels": "kernels", "ap_offset": "a_off",
}
_VALUES = {
    "rowmajor": "row", "colmajor": "col", "notrans": "n", "no": "n", "trans": "t", "yes": "t",
    "conjtrans": "c",  "conjugate": "c",  "crosscorrelation": "correlation",
}
# fmt: on
_PLACING = re.compile(r"(?P<how>ld|inc|off|stride)_?(?P<of>[abcxyz])|(?P<of2>\w+?)_(?P<how2>\w+)")
_ENUM_PREFIX = re.compile(r"^(cblas|clblast(layout|transpose|triangle|diagonal|side|kernelmode))")


@cache
def _functions() -> dict[str, str]:
    """The start of an id, for each name of a function."""
    names: dict[str, str] = {}
    for routine in ROUTINES.values():
        for letter in routine.precisions:
            stems = [*stems_of(routine, letter), letter + routine.name]
            spellings = [
                *stems,
                *(f"cblas_{stem}" for stem in stems),
                clblast_name(routine, letter),
            ]
            names |= dict.fromkeys(map(str.lower, spellings), f"{routine.name}/{letter}")
    return names


def _name(routine: Routine, word: str) -> str:
    name = _SYNONYMS.get(word, word)
    if name in routine.defaults:
        return name
    for instead in {"trans_a": ["trans"], "k": ["kd"]}.get(name, ()):
        if instead in routine.defaults:
            return instead
    if placing := _PLACING.fullmatch(name):
        how = placing["how"] or placing["how2"]
        return f"{placing['of'] or placing['of2']}_{'off' if how == 'offset' else how}"
    return name


def _value(routine: Routine, name: str, word: str) -> str:
    if name not in routine.options or word in routine.options[name]:
        return word
    word = _ENUM_PREFIX.sub("", word.strip("'\""))
    for choice in routine.options[name]:
        if word in (fortran_letter(choice).lower(), str(ENUMS.get(choice))):
            return choice
    return _VALUES.get(word, word)


def _whole_number(word: str, text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text, re.ASCII):
        raise CaseError(f"{word} must be a whole number of up to 9 digits, not {text!r}")
    return int(text)


def read_case(text: str) -> Case:
    """As `parse_case`, which takes only the words of an id."""
    name, *parts = text.strip().split("/")
    has_precision = bool(parts) and len(parts[0].strip()) == 1
    if not has_precision and (start := _functions().get(name.lower().rstrip("_"))):
        name, *parts = *start.split("/"), *parts
    routine = ROUTINES.get(name.lower())
    if routine is None or not parts:
        return parse_case(text)
    letter, *parts = parts
    assignments, steps = {}, {"ld": dict[str, int](), "stride": dict[str, int]()}
    for assignment in ",".join(part for part in parts if ":" not in part).lower().split(","):
        word, _, value = map(str.strip, assignment.partition("="))
        argument = _name(routine, word)
        operand, _, how = argument.rpartition("_")
        if f"{operand}_{'pad' if how == 'ld' else 'gap'}" in routine.defaults and how in steps:
            steps[how][operand] = _whole_number(word, value)
        elif word or value:
            is_known = argument in routine.defaults
            assignments[argument if is_known else word] = _value(routine, argument, value)
    for how, instead in (("ld", "pad"), ("stride", "gap")):
        for operand in (each for each in steps[how] if f"{each}_{instead}" in assignments):
            raise CaseError(f"give {how}{operand} or {operand}_{instead}, and not both")
    arguments = ",".join(f"{argument}={value}" for argument, value in assignments.items())
    overrides = [part for part in parts if ":" in part]
    case = parse_case("/".join([name, letter, arguments, *overrides]))
    return laid_out(case, steps["ld"], steps["stride"]) if any(steps.values()) else case
