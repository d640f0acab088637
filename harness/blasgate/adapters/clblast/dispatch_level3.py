"""CLBlast's dispatch for all that moves or multiplies matrices."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blasgate.adapters.clblast import groups
from blasgate.adapters.clblast.defects import Defect, Defects
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.dispatch.trace import Parameters, Trace, ceil_to
from blasgate_golden.storage import Placement, placements

# What each form of batching adds to a kernel's name.
_BATCH_SUFFIXES = {"": "", "listed": "Batched", "strided": "StridedBatched"}
# How the kernels that write a square matrix out in full begin, by its structure.
_SQUARING_PREFIXES = {"symmetric": "Symm", "hermitian": "Herm", "triangular": "Tria"}
_TRSM_BLOCK = 16


class Stored(NamedTuple):
    """A matrix in memory. As in CLBlast, `one` is its contiguous dimension and `two` the other."""

    one: int
    two: int
    ld: int
    at_start: bool = True  # its offset is 0
    rotated: bool = False  # the rows of op(it) are contiguous
    conjugate: bool = False

    @property
    def sizes(self) -> tuple[int, int]:
        return self.one, self.two


def _stored(placement: Placement, trans: str = "n") -> Stored:
    rows, columns = placement.member_shape
    one, two = (columns, rows) if placement.by_rows else (rows, columns)
    rotated = placement.by_rows != (trans != "n")
    return Stored(
        one,
        two,
        ld=placement.step,
        at_start=placement.offset == 0,
        rotated=rotated,
        conjugate=trans == "c",
    )


class _Model:
    """Follows one call through CLBlast's routines, and records it in `trace`."""

    def __init__(self, case: Case, parameters: Parameters, defects: Defects) -> None:
        self.trace = Trace(parameters)
        self.args = case.args
        self.placed = placements(case)
        self.batching = case.routine.batching
        self.suffix = _BATCH_SUFFIXES[self.batching]
        self.defects = defects

    def move(self, source: Stored, target: Stored, *, inward: bool, masked: bool = False) -> None:
        """A copy or transposition: into a padded matrix if `inward`, of a triangle if `masked`."""
        transposes = source.rotated != target.rotated
        verb = "Transpose" if transposes else "Copy"
        if not self.batching:
            p = self.trace[verb]
            if transposes:
                vector = p.TRA_WPT
                tile_one = tile_two = p.TRA_WPT * p.TRA_DIM
            else:
                vector = p.COPY_VW
                tile_one, tile_two = p.COPY_VW * p.COPY_DIMX, p.COPY_WPT * p.COPY_DIMY
            alike = source.sizes == target.sizes and source.ld == target.ld
            conditions = {
                "both offsets are 0": source.at_start and target.at_start,
                "both sides have the same sizes and ld": alike,
                "there is no conjugation or triangle": not (source.conjugate or masked),
                "the vector width divides ld": source.ld % vector == 0,
                "the tile divides both sizes": source.one % tile_one == source.two % tile_two == 0,
            }
            if self.trace.takes(f"{verb}MatrixFast", conditions):
                self.trace.launch(f"{verb}MatrixFast", verb)
                return
        pad = "Pad" if inward or (transposes and source.conjugate) else ""
        family = "Padtranspose" if transposes else "Pad"
        self.trace.launch(f"{verb}{pad}Matrix{self.suffix}", family)

    def is_used_in_place(self, name: str, given: Stored, wanted: Stored) -> bool:
        conditions = {
            "it has the padded sizes": given.sizes == wanted.sizes,
            "it has no gaps": given.ld == given.one,
            "it has the wanted order": given.rotated == wanted.rotated,
            "it is not conjugated": not given.conjugate,
        }
        if self.batching != "strided" or Defect.STRIDED_IN_PLACE not in self.defects:
            conditions["it starts its buffer"] = given.at_start
        return self.trace.takes(f"{name} used in place", conditions)

    def wanted(self, *, m: int, n: int, k: int) -> tuple[Stored, Stored, Stored]:
        """A, B and C as the main kernel takes them."""
        b = Stored(n, k, ld=n, rotated=True)
        if self.trace["Xgemm"].GEMMK == 1:
            return Stored(k, m, ld=k, rotated=True), b, Stored(n, m, ld=n, rotated=True)
        return Stored(m, k, ld=m), b, Stored(m, n, ld=m)

    def multiply(
        self, a: Stored, b: Stored, c: Stored, *, m: int, n: int, k: int, beta: complex
    ) -> None:
        """One general product, by the direct kernel or by the main one between copies."""
        trace = self.trace
        threshold = trace["GemmRoutine"].XGEMM_MIN_INDIRECT_SIZE
        large = {"m*n*k reaches XGEMM_MIN_INDIRECT_SIZE cubed": m * n * k >= threshold**3}
        if not trace.takes(f"Xgemm{self.suffix}", large):
            form = ("T" if a.rotated else "N") + ("N" if b.rotated else "T")
            trace.launch(f"XgemmDirect{self.suffix}{form}", "XgemmDirect")
            return
        p = trace["Xgemm"]
        is_turned = p.GEMMK == 1 and Defect.TILE_PADDING not in self.defects
        m_tile, n_tile = (p.NWG, p.MWG) if is_turned else (p.MWG, p.NWG)
        is_shallow = self.batching and Defect.BATCH_DEPTH in self.defects
        k_tile = p.KWG if is_shallow else p.KWG * p.KREG
        wanted = self.wanted(m=ceil_to(m, m_tile), n=ceil_to(n, n_tile), k=ceil_to(k, k_tile))
        copies: dict[str, Stored] = {}  # they share one buffer, in this order
        for name, source, target in zip("ABC", (a, b, c), wanted, strict=True):
            if not self.is_used_in_place(name, source, target):
                copies[name] = target._replace(at_start=not copies)
                if name != "C" or beta != 0 or self.batching:
                    self.move(source, copies[name], inward=True)
        trace.launch(f"Xgemm{self.suffix}", "Xgemm")
        if "C" in copies:
            self.move(copies["C"], c, inward=False)

    def gemm_operand(self, name: str, trans: str = "n") -> Stored:
        """In a batch, a matrix starts its buffer only if the members lie end to end."""
        placement = self.placed[name]
        matrix = _stored(placement, trans)
        if not self.batching:
            return matrix
        end_to_end = [member * matrix.one * matrix.two for member in range(self.args.batch)]
        return matrix._replace(at_start=placement.starts == end_to_end)

    def gemm(self) -> None:
        args = self.args
        a = self.gemm_operand("a", args.trans_a)
        b = self.gemm_operand("b", args.trans_b)
        self.multiply(a, b, self.gemm_operand("c"), m=args.m, n=args.n, k=args.k, beta=args.beta)

    def squared(self) -> None:
        """symm, hemm and trmm write A out in full, and then multiply."""
        args = self.args
        structure = self.placed["a"].operand.structure
        triangle = "Upper" if (args.uplo == "upper") == (args.layout == "col") else "Lower"
        self.trace.launch(f"{_SQUARING_PREFIXES[structure]}{triangle}ToSquared", "Pad")
        k = args.m if args.side == "left" else args.n
        b = _stored(self.placed["b"])
        beta: complex
        if structure == "triangular":
            trans, c, beta = args.trans, b, 0
        else:
            trans, c, beta = "n", _stored(self.placed["c"]), args.beta
        a = _stored(self.placed["a"], trans)._replace(ld=k, at_start=True)
        first, second = (a, b) if args.side == "left" else (b, a)
        self.multiply(first, second, c, m=args.m, n=args.n, k=k, beta=beta)

    def rank_k(self) -> None:
        """One product on a triangle for syrk and herk, and two for syr2k and her2k."""
        args, p = self.args, self.trace["Xgemm"]
        n = ceil_to(ceil_to(args.n, p.MWG), p.NWG)
        wanted_a, wanted_b, wanted_c = self.wanted(m=n, n=n, k=ceil_to(args.k, p.KWG * p.KREG))
        transpose = "c" if self.placed["c"].operand.structure == "hermitian" else "t"
        trans_a, trans_b = ("n", transpose) if args.trans == "n" else (transpose, "n")
        c = _stored(self.placed["c"])
        products = [("a", "b"), ("b", "a")] if "b" in self.placed else [("a", "a")]
        for first, second in products:
            a = _stored(self.placed[first], trans_a)
            if not self.is_used_in_place("A", a, wanted_a):
                self.move(a, wanted_a, inward=True)
            b = _stored(self.placed[second], trans_b)
            if not self.is_used_in_place("B", b, wanted_b):
                self.move(b, wanted_b, inward=True)
            self.move(c, wanted_c, inward=True)
            self.trace.launch("XgemmUpper" if args.uplo == "upper" else "XgemmLower", "Xgemm")
            self.move(wanted_c, c, inward=False, masked=True)

    def omatcopy(self) -> None:
        source = _stored(self.placed["a"], self.args.trans)
        self.move(source, _stored(self.placed["b"]), inward=False)

    def trsm(self) -> None:
        """Inverts the diagonal blocks. Then solves for each block, and updates the rest."""
        args, a, b = self.args, self.placed["a"], self.placed["b"]
        m, n = args.m, args.n
        left, upper, transposed = args.side == "left", args.uplo == "upper", args.trans != "n"
        if args.layout == "row":  # it solves the transposed problem by columns
            m, n = n, m
            left, upper = not left, not upper
        self.trace.launch("FillMatrix")
        self.trace.launch("FillMatrix")
        self.trace.launch("InvertDiagonalBlock", "Invert")
        order = m if left else n
        forward = (upper == transposed) == left

        def part_of_a(rows: int, columns: int, *, ld: int, at_start: bool) -> Stored:
            one, two = (columns, rows) if transposed else (rows, columns)
            return Stored(one, two, ld, at_start, rotated=transposed, conjugate=args.trans == "c")

        def part_of_b(start: int, size: int) -> Stored:
            one, two = (size, n) if left else (m, size)
            return Stored(one, two, ld=b.step, at_start=b.offset + start == 0)

        def apply(factor: Stored, known: Stored, target: Stored, *, beta: complex) -> None:
            first, second = (factor, known) if left else (known, factor)
            k = known.one if left else known.two
            self.multiply(first, second, target, m=target.one, n=target.two, k=k, beta=beta)

        starts = range(0, order, _TRSM_BLOCK)
        for step, start in enumerate(starts if forward else reversed(starts)):
            size = min(_TRSM_BLOCK, order - start)
            block = part_of_b(start, size)
            inverse = part_of_a(size, size, ld=_TRSM_BLOCK, at_start=start == 0)
            apply(inverse, block, block, beta=0)
            rest_start, rest_size = (start + size, order - start - size) if forward else (0, start)
            if rest_size:
                rows, columns = (rest_size, size) if left else (size, rest_size)
                factor = part_of_a(rows, columns, ld=a.step, at_start=False)
                rest = part_of_b(rest_start, rest_size)
                apply(factor, block, rest, beta=args.alpha if step == 0 else 1)


_METHODS = {
    **dict.fromkeys(("gemm", "gemmbatched", "gemmstridedbatched"), _Model.gemm),
    **dict.fromkeys(("symm", "hemm", "trmm"), _Model.squared),
    **dict.fromkeys(("syrk", "herk", "syr2k", "her2k"), _Model.rank_k),
    "trsm": _Model.trsm,
    "omatcopy": _Model.omatcopy,
}


def expected(case: Case, parameters: Parameters, defects: Defects) -> Trace:
    """The launches that CLBlast makes for a valid call."""
    model = _Model(case, parameters, defects)
    _METHODS[case.routine.name](model)
    return model.trace


def _kernels() -> Iterator[tuple[str, Sequence[str]]]:
    for batching, suffix in _BATCH_SUFFIXES.items():
        products = [name for name in groups.GEMMS if ROUTINES[name].batching == batching]
        movers = products if batching else [*products, *groups.RANK_K, "omatcopy"]
        yield f"Xgemm{suffix}", products
        for form in ("NN", "NT", "TN", "TT"):
            yield f"XgemmDirect{suffix}{form}", products
        for verb in ("Copy", "Transpose"):
            yield f"{verb}Matrix{suffix}", movers
            yield f"{verb}PadMatrix{suffix}", movers
            if not batching:
                yield f"{verb}MatrixFast", movers
    for triangle in ("Upper", "Lower"):
        yield f"Xgemm{triangle}", groups.RANK_K
        for prefix, routine in (("Symm", "symm"), ("Herm", "hemm"), ("Tria", "trmm")):
            yield f"{prefix}{triangle}ToSquared", [routine]
    yield "FillMatrix", ["trsm"]
    yield "InvertDiagonalBlock", ["trsm"]


# Each kernel, with the routines that may launch it.
KERNELS = dict(_kernels())
