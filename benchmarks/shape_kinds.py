"""Calls like those of real programs, drawn by seed. They are column-major, as cuBLAS needs."""

import math
import random
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from blasgate_golden.case import parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.precisions import PRECISIONS

_FEWEST_CALLS = 8  # of a kind
_LONGEST_BAND = 40_000  # beyond which cuBLAS takes seconds, or runs out of memory


class Draw:
    """The sizes of one call. Ranges are a GPU's, and a CPU gets a quarter of each long side."""

    def __init__(self, rng, routine, letter, on_cpu):
        self.routine, self.letter, self.choice = routine, letter, rng.choice
        self._rng, self.on_cpu, self._scale = rng, on_cpu, 4 if on_cpu else 1
        self._item_size = PRECISIONS[letter].dtype.itemsize

    def size(self, low, high, step=1):
        value = math.exp(self._rng.uniform(math.log(low), math.log(high)))
        return max(round(value / step), 1) * step

    def side(self, low, high, step=1):
        return self.size(low / self._scale, high / self._scale, max(step // self._scale, 1))

    def elements(self):
        """Enough for an operand to be read from memory, and not from a cache."""
        return self.size(200 << 20, 500 << 20) // self._scale**2 // self._item_size

    def order(self):
        return math.isqrt(self.elements())

    def options(self):
        return {name: self.choice(choices) for name, choices in self.routine.options.items()}


def tokens(draw):
    """A language model's layer, as it generates."""
    sides = {"m": draw.side(4096, 16384, 256), "k": draw.side(4096, 12288, 256)}
    return sides | {"n": draw.size(1, 32), "trans_a": "t"}


def layers(draw):
    """The same layer on a prompt, or in the backward pass."""
    trans_a, trans_b = draw.choice(["tn", "tn", "nn", "nt"])
    sides = {name: draw.side(1024, 8192, 256) for name in "mk"}
    return sides | {"n": draw.side(128, 4096, 32), "trans_a": trans_a, "trans_b": trans_b}


def attention(draw):
    length, head = draw.side(512, 2048, 128), draw.choice([64, 128])
    scores = {"m": length, "n": length, "k": head, "trans_a": "t"}
    return draw.choice([scores, {"m": head, "n": length, "k": length}]) | {
        "batch": draw.side(32, 128)
    }


def convolutions(draw):
    """A batch of patches times the filters."""
    width, channels = draw.choice([(112, 32), (56, 64), (28, 128), (14, 256), (7, 512)])
    taps, filters = draw.choice([(9, channels), (9, channels), (1, 4 * channels)])
    images = draw.choice([2, 4] if draw.on_cpu else [64, 128])
    return {"m": images * width**2, "n": filters, "k": taps * channels}


def squares(draw):
    step = draw.choice([1, 32])
    return draw.options() | {name: draw.side(1500, 4000, step) for name in draw.routine.dimensions}


def panels(draw):
    """The update of the trailing matrix in a factorisation."""
    side = draw.side(3000, 8000)
    sides = dict.fromkeys(draw.routine.dimensions, side)
    options = {"trans_b": draw.choice("nt")} if draw.routine.name == "gemm" else {"uplo": "lower"}
    return sides | options | {"k": draw.choice([32, 64, 128, 256]), "alpha": -1.0, "beta": 1.0}


def tall(draw):
    """The normal equations of a least-squares problem, or a change of its basis."""
    few, others = draw.size(8, 200), draw.size(8, 200)
    long = draw.elements() // (few + others)
    if draw.routine.name != "gemm":
        return {"n": few, "k": long, "trans": draw.routine.options["trans"][1]}
    normal = {"m": few, "n": others, "k": long, "trans_a": "c"}
    return draw.choice([normal, normal, {"m": long, "n": few, "k": others}])


def small_batches(draw):
    side = draw.choice([4, 4, 8, 8, 3, 6, 12, 16, 24, 32])
    batch = min(draw.elements() // (3 * side**2), 200_000)
    return dict.fromkeys("mnk", side) | {"batch": batch, "trans_b": draw.choice("nnt")}


def narrow_solves(draw):
    options = draw.options() | {"side": "left"}
    return options | {"m": draw.side(2000, 8000), "n": draw.size(2, 64)}


def matrix_and_vectors(draw):
    shape = draw.options() | dict.fromkeys(draw.routine.dimensions, draw.order())
    bands = [name for name in ("kl", "ku", "kd") if name in draw.routine.names]
    if bands:
        width = draw.size(8, 256)
        long = min(draw.elements() // (len(bands) * width), _LONGEST_BAND)
        return shape | dict.fromkeys(draw.routine.dimensions, long) | dict.fromkeys(bands, width)
    if "m" in shape:
        aspect = draw.size(1, 8)
        m, n = shape["m"] * aspect, shape["n"] // aspect
        return shape | draw.choice([{"m": m, "n": n}, {"m": n, "n": m}])
    return shape


def vectors(draw):
    scaling = {"alpha": -1.0} if "alpha" in draw.routine.names else {}
    return {"n": draw.elements()} | scaling


class Kind(NamedTuple):
    shape: Callable[[Draw], dict]
    routines: str
    precisions: str = "hsdcz"


KINDS = {
    "tokens": Kind(tokens, "gemm", "hs"),
    "layers": Kind(layers, "gemm", "hs"),
    "attention": Kind(attention, "gemmstridedbatched", "hs"),
    "convolutions": Kind(convolutions, "gemm", "hs"),
    "squares": Kind(squares, "gemm"),
    "structured": Kind(squares, "symm hemm trmm syrk herk syr2k her2k gemmtr"),
    "panels": Kind(panels, "gemm syrk herk", "sdcz"),
    "tall": Kind(tall, "gemm syrk herk", "sdcz"),
    "batches": Kind(small_batches, "gemmstridedbatched gemmbatched"),
    "trsm": Kind(squares, "trsm"),
    "narrow-trsm": Kind(narrow_solves, "trsm"),
    "trsv": Kind(matrix_and_vectors, "trsv tpsv tbsv"),
    "gemv": Kind(matrix_and_vectors, "gemv"),
    "symv": Kind(matrix_and_vectors, "symv hemv spmv hpmv"),
    "trmv": Kind(matrix_and_vectors, "trmv tpmv"),
    "banded": Kind(matrix_and_vectors, "gbmv sbmv hbmv tbmv"),
    "rank": Kind(matrix_and_vectors, "ger geru gerc syr her syr2 her2 spr hpr spr2 hpr2"),
    "copies": Kind(matrix_and_vectors, "omatcopy"),
    "vectors": Kind(vectors, "swap scal rscal copy axpy rot dot dotu dotc nrm2 asum amax amin"),
}


def cases_of(name, seed, *, on_cpu, has):
    """A call of each routine and precision that the vendor `has`, or more if those are few."""
    kind = KINDS[name]
    routines = [ROUTINES[routine] for routine in kind.routines.split()]
    pairs = [(r, p) for r in routines for p in kind.precisions if p in r.precisions and has(r, p)]
    turns = range(math.ceil(_FEWEST_CALLS / len(pairs)))
    for turn, (routine, letter) in product(turns, pairs):
        rng = random.Random(f"{seed} {name} {routine.name} {letter} {turn}")
        shape = kind.shape(Draw(rng, routine, letter, on_cpu))
        if "layout" in routine.options:
            shape["layout"] = "col"
        yield parse_case(f"{routine.name}/{letter}").replace(**shape)
