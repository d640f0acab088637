"""Writes and builds the library that notes a program's calls, with a wrapper for each function."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from blasgate.commands.record.functions import Function, functions
from blasgate.errors import BlasgateError
from blasgate.files import cache_folder, digest_of
from blasgate.libraries.signatures import Parameter, Part, Style, real_type

WORDS, SLOTS = 29, 1 << 18  # in a slot, and in the table of calls
_COPIES = 3  # of each wrapper, for as many libraries in one process


def _is_complex(function: Function, scalar: str) -> bool:
    return function.letter in "cz" and scalar not in function.routine.real_scalars


def _c_type(function: Function, parameter: Parameter) -> str:
    """Every integer goes on as a whole word, so that libraries of 32 and of 64 bits both get it."""
    name, part = parameter
    style, real = function.style, real_type(function.letter)
    is_listed = function.routine.batching == "listed"
    if part is Part.SCALAR or (name == "y1" and style is Style.CBLAS):
        if is_listed or style is Style.FORTRAN:
            return f"{real} *"
        if part is Part.SCALAR and _is_complex(function, name):
            return f"{real} *" if style is Style.CBLAS else f"complex_{real}"
        return real
    if part is Part.OPERAND:
        return f"{real} *"
    if style is Style.FORTRAN:
        return "char *" if part is Part.OPTION else "int32_t *"
    return "int64_t *" if is_listed and part is Part.OFFSET else "int64_t"


def _word(function: Function, noted: Parameter) -> str:
    """The C expression for one word of a call's note."""
    parameters, is_listed = function.parameters, function.routine.batching == "listed"
    if is_listed and noted.part in (Part.OFFSET, Part.STRIDE):
        offsets = f"p{parameters.index(Parameter(noted.name, Part.OFFSET))}"
        batch = f"p{parameters.index(Parameter('batch', Part.SIZE))}"
        measure = "least_offset" if noted.part is Part.OFFSET else "mean_stride"
        return f"{measure}({offsets}, {batch})"
    value, c_type = f"p{parameters.index(noted)}", _c_type(function, noted)
    if noted.part is Part.OPERAND:
        return f"(int64_t){value}[0]"
    if noted.part is Part.SCALAR:
        parts = value if c_type.endswith("*") else f"(({real_type(function.letter)} *)&{value})"
        if function.letter == "h":
            return f"class_of_half({parts}[0])"
        return f"class_of({parts}[0], {f'{parts}[1]' if _is_complex(function, noted.name) else 0})"
    if function.style is Style.FORTRAN:
        return f"*{value} & ~32" if noted.part is Part.OPTION else f"*{value}"  # in upper case
    is_whole = function.style is Style.CLBLAST and noted.part is not Part.OPTION
    return value if is_whole else f"(int32_t){value}"


def _wrappers(number: int, function: Function) -> Iterator[str]:
    types = [_c_type(function, parameter) for parameter in function.parameters]
    if function.style is Style.CLBLAST:
        types += ["void *"] * (2 + function.takes_scratch)  # its queue and its event
    else:  # a pointer for the result, and Fortran's lengths of strings
        types += ["int64_t"] * (1 + sum(p.part is Part.OPTION for p in function.parameters))
    is_integer = function.style is Style.CLBLAST or function.routine.ranking
    returned = "int64_t" if is_integer else "complex_double"
    parameters = ", ".join(f"{c_type} p{position}" for position, c_type in enumerate(types))
    arguments = ", ".join(f"p{position}" for position in range(len(types)))
    words = ", ".join(_word(function, noted) for noted in function.noted) or "0"
    for copy in range(_COPIES):
        yield f"WRAPPER({number}, {copy}, {returned}, ({parameters}), ({arguments}), {words})"


def source() -> str:
    every = list(enumerate(functions()))
    symbols = sorted((symbol, number) for number, f in every for symbol in f.symbols)
    copies = (", ".join(f"wrapper_{n}_{copy}" for copy in range(_COPIES)) for n, _ in every)
    generated = [
        *(line for number, function in every for line in _wrappers(number, function)),
        f"static void *const wrappers[][COPIES] = {{{', '.join(f'{{{row}}}' for row in copies)}}};",
        "static const Symbol symbols[] = {",
        *(f'{{"{symbol}", {number}}},' for symbol, number in symbols),
        "};",
    ]
    sizes = {"WORDS": WORDS, "SLOTS": SLOTS, "COPIES": _COPIES, "FUNCTIONS": len(every)}
    text = (files(__package__) / "recorder.c").read_text(encoding="utf-8")
    macros = "".join(f"#define {name} {value}\n" for name, value in sizes.items())
    return macros + text.replace("/* GENERATED */", "\n".join(generated))


def build() -> Path:
    """It is kept in the cache."""
    text, compiler = source(), shlex.split(os.environ.get("CC") or "cc")
    path = cache_folder() / f"recorder-{digest_of(text, compiler, os.uname().machine)}.so"
    if path.exists():
        return path
    if not shutil.which(compiler[0]):
        raise BlasgateError(
            f"record needs a C compiler, and there is no {compiler[0]}; "
            "install one (`apt-get install gcc libc6-dev`), or name it in CC"
        )
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        built = Path(folder, path.name)
        command = [*compiler, "-shared", "-fPIC", "-x", "c", "-", "-o", str(built)]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        if done.returncode:
            raise BlasgateError(f"the C compiler failed on the recorder:\n{done.stderr[-2000:]}")
        built.replace(path)
    return path
