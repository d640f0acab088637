"""Writes blas.pyi, from which editors and type checkers learn the routines' signatures.

Run `python -m blasgate_kernels.stub` and then `ruff format` after a change of a signature.
"""

import re
from inspect import getdoc, signature
from pathlib import Path
from textwrap import indent

from blasgate_kernels.blas import Blas
from blasgate_kernels.routine import PLANNERS

PATH = Path(__file__).with_name("blas.pyi")
_HEAD = """\
# Written by `python -m blasgate_kernels.stub`.
from collections.abc import Sequence
from typing import Literal

from pyopencl import Buffer, Event

from blasgate_kernels.annotations import OperandLike, RealLike, ScalarLike, Scalars
from blasgate_kernels.matmul import Matmul

class Blas(Matmul):
"""


def _method(name: str) -> str:
    parameters = re.sub(r"\b(\w+\.)+(?=[A-Z])", "", str(signature(getattr(Blas, name))))
    return f'def {name}{parameters}:\n    """{PLANNERS[name].function.__doc__}"""\n'


def text() -> str:
    body = "".join([f'"""{getdoc(Blas)}\n"""\n', *map(_method, sorted(PLANNERS))])
    return _HEAD + indent(body, "    ")


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
