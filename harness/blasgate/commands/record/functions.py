"""The functions that can be recorded, and what is noted of each call."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from blasgate.cases.layout import laid_out
from blasgate.libraries import c_types, signatures
from blasgate.libraries.c_types import ENUMS
from blasgate.libraries.signatures import Parameter, Part, Style
from blasgate_golden.case import Case, CaseError, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.routine import Routine

# A scalar is noted as its position here. All but these three cost the same, and take one path.
_SCALARS = (0, 1, -1, 2)
_FORMS = {-1: "full", 0: "offdiagonal", 1: "diagonal", -2: "identity"}  # by rotm's flag
# Programs have functions of their own under such names as `dsum_`.
_NO_FORTRAN = ("sum", "amin", "max", "min")


class Function(NamedTuple):
    routine: Routine
    letter: str
    style: Style
    symbols: Sequence[str]
    takes_scratch: bool = False  # CLBlast's gemm with one more argument

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return signatures.parameters_of(self.routine, self.style)

    @property
    def noted(self) -> list[Parameter]:
        """One word is noted for each. A list of offsets gives its first, and a stride."""
        noted = []
        for name, part in self.parameters:
            noted += [Parameter(name, part)] if part is not Part.OPERAND or name == "param" else []
            if part is Part.OFFSET and self.routine.batching == "listed":
                noted.append(Parameter(name, Part.STRIDE))
        return noted if self.routine.dimensions else []

    def _option(self, name: str, word: int) -> str:
        """Where a routine has no conjugation, BLAS takes it for a transpose, and the reverse."""
        choices = self.routine.options[name]
        spelled = {
            ord(signatures.fortran_letter(option)) if self.style is Style.FORTRAN else code: option
            for option, code in ENUMS.items()
            if option in choices or (name.startswith("trans") and option in ("t", "c"))
        }
        if word not in spelled:
            raise CaseError(f"{name} has a value that BLAS does not define")
        is_plain = spelled[word] in choices and (spelled[word] != "c" or self.letter in "cz")
        return spelled[word] if is_plain else choices[1]

    def case_of(self, words: Sequence[int]) -> Case:
        """Raises CaseError for a call that no case can stand for."""
        routine, lds, strides = self.routine, {}, {}
        given: dict[str, Any] = {"layout": "col"} if "layout" in routine.options else {}
        for (name, part), word in zip(self.noted, words, strict=False):
            if part is Part.OPTION:
                given[name] = self._option(name, word)
            elif part is Part.SCALAR:
                given[name] = (
                    _SCALARS[word] if name in ("alpha", "beta") else routine.defaults[name]
                )
            elif part is Part.OPERAND:
                given["form"] = _FORMS.get(word, "full")
            elif part is Part.STRIDE:
                strides[name] = word
            elif part is Part.STEP and f"{name}_pad" in routine.defaults:
                lds[name] = word
            else:
                given[{Part.OFFSET: f"{name}_off", Part.STEP: f"{name}_inc"}.get(part, name)] = word
        arguments = ",".join(f"{name}={value}" for name, value in given.items())
        case = parse_case(f"{routine.name}/{self.letter}/{arguments}")
        case = laid_out(case, lds, strides if given.get("batch", 0) > 1 else {})
        return parse_case(case.id)


def _host_symbols(routine: Routine, letter: str, style: Style) -> list[str]:
    is_fortran = style is Style.FORTRAN
    if routine.batching == "listed" or (is_fortran and routine.name in _NO_FORTRAN):
        return []
    suffixes = c_types.FORTRAN_SUFFIXES if is_fortran else c_types.CBLAS_SUFFIXES
    spellings = product(signatures.stems_of(routine, letter), c_types.PREFIXES, suffixes)
    return [c_types.host_symbol(style, *spelling) for spelling in spellings]


def _functions() -> Iterator[Function]:
    for routine in ROUTINES.values():
        for letter in routine.precisions:
            name = signatures.clblast_name(routine, letter)
            if routine.name not in signatures.NOT_IN_CLBLAST:
                yield Function(routine, letter, Style.CLBLAST, [name])
            if routine.name == "gemm":
                yield Function(routine, letter, Style.CLBLAST, [f"{name}WithTempBuffer"], True)
            for style in (Style.CBLAS, Style.FORTRAN):
                if symbols := _host_symbols(routine, letter, style):
                    yield Function(routine, letter, style, symbols)


@cache
def functions() -> list[Function]:
    return list(_functions())
