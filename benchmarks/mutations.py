"""Single faults in the builtin library's kernels and dispatchers."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import blasgate_kernels

PACKAGE = Path(blasgate_kernels.__file__).parent
# Adding and taking away 2^13 times itself drops the last 13 bits of each partial sum.
_NARROWED = r"{ \1 += \2; \1 = (\1 + \1 * 8192) - \1 * 8192; }"


def _swaps(*pairs):
    ordered = [*pairs, *(pair[::-1] for pair in pairs)]
    return [(rf"(?<!number )(?<!define )\b{a}\b(?!:)", b) for a, b in ordered]


_BOUNDS = [
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" [-+] 1\b", ""),
]
_EQUALITY = [(r" == ", " != "), (r" != ", " == ")]
OPERATORS = {
    ".cl": {
        "offset": [(r"(?<![\w.])(?<!int )([\w.]+\.offset|[\w.]+_offset)\b(?! =|\[)", "0")],
        "increment": [
            (r"(?<![\w.])[\w.]+\.(inc|dilation|ld)\b", "1"),
            (r"(?<![\w.])[\w.]+\.stride\b", "0"),
        ],
        "barrier": [(r"\bBARRIER;", ";")],
        "conjugation": [(r"(conjugate(?:_vec)?_if\()(?!bool )[\w.]+", r"\1false")],
        "bound": _BOUNDS,
        "scalars": _swaps(("alpha", "beta"), ("cosine", "sine")),
        "tiles": _swaps(("MT", "NT"), ("TM", "TN"), ("LANES", "LINES"), ("VM", "VW")),
        "accumulator": [(r"(\bsums?(?:\[\w+\])*|\*r|r->\w+) \+= ([^;]+);", _NARROWED)],
        "condition": [*_EQUALITY, (r" && ", " || "), (r" \|\| ", " && "), (r"\(!(?=\w)", "(")],
    },
    ".py": {
        "offset": [(r"(?<![\w.])\w+\.offset\b", "0")],
        "increment": [(r"(?<![\w.])\w+\.inc\b", "1")],
        "conjugation": [(r"\.conjugate\(\)", ""), (r"(?<=transposed\()[^)]+", "")],
        "bound": _BOUNDS,
        "scalars": [(r"(?<=alpha=)alpha\b", "ONE"), (r"(?<=beta=)beta\b", "alpha")],
        "tiles": [
            (r"p\.TM\b", "p.TN"),
            (r"p\.TN\b", "p.TM"),
            (r"p\.LANES", "p.LINES"),
            (r"p\.LINES", "p.LANES"),
        ],
        "condition": [
            *_EQUALITY,
            (r" and ", " or "),
            (r" or ", " and "),
            (r"\bnot (?!in|None)", ""),
        ],
    },
}
# Comments, declarations and messages.
_NOT_CODE = re.compile(
    r'\s*(//|#(?!define)|"""|typedef|def |raise |from |import |kernel |INLINE [^{]*$)'
)


class Mutant(NamedTuple):
    file: str
    kind: str
    line: int
    original: str
    changed: str
    twin: int  # counts mutants that read the same

    @property
    def id(self):
        """It stays the same while other lines change."""
        words = [self.file, *self.original.split(), *self.changed.split(), str(self.twin)]
        return hashlib.sha256(" ".join(words).encode()).hexdigest()[:8]

    def source(self):
        lines = (PACKAGE / self.file).read_text().split("\n")
        lines[self.line - 1] = self.changed
        return "\n".join(lines)


def mutants_of(file):
    twins = Counter()
    for number, line in enumerate((PACKAGE / file).read_text().split("\n"), 1):
        code = "" if _NOT_CODE.match(line) else re.split(r"  //|  #", line)[0]
        for kind, operators in OPERATORS[Path(file).suffix].items():
            for pattern, replacement in operators:
                for match in re.finditer(pattern, code):
                    if code[: match.start()].count('"') % 2 == 0:
                        changed = (
                            line[: match.start()] + match.expand(replacement) + line[match.end() :]
                        )
                        yield Mutant(file, kind, number, line, changed, twins[changed])
                        twins[changed] += 1
