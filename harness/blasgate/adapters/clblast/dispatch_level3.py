"""CLBlast's dispatch for all that moves or multiplies matrices."""

from typing import NamedTuple

from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace, ceil_to
from blasgate_golden.storage import Placement, placements

_BATCHES = {"": "", "listed": "Batched", "strided": "StridedBatched"}
_TRSM_BLOCK = 16


class Stored(NamedTuple):
    """A matrix in memory: `one` is its contiguous dimension."""

    one: int
    two: int
    ld: int
    at_start: bool = True  # its offset is 0
    rotated: bool = False  # the rows of op(it) are contiguous
    conjugate: bool = False


def _stored(each: Placement, trans: str = "n") -> Stored:
    one, two = each.member_shape[::-1] if each.by_rows else each.member_shape
    rotated = each.by_rows != (trans != "n")
    return Stored(one, two, each.step, each.offset == 0, rotated, trans == "c")


class _Rules:
    def __init__(self, case: Case, parameters: Parameters, swapped_padding: bool) -> None:
        self.t, self.v, self.placed = Trace(parameters), case.args, placements(case)
        self.batch, self.swapped_padding = _BATCHES[case.routine.batching], swapped_padding

    def move(
        self, source: Stored, target: Stored, flip: bool, *, inward: bool, masked: bool = False
    ) -> None:
        t, verb = self.t, "Transpose" if flip else "Copy"
        if not self.batch:
            if flip:
                p = t["Transpose"]
                vector, tile = p.TRA_WPT, (p.TRA_WPT * p.TRA_DIM,) * 2
            else:
                p = t["Copy"]
                vector, tile = p.COPY_VW, (p.COPY_VW * p.COPY_DIMX, p.COPY_WPT * p.COPY_DIMY)
            conditions = {
                "both offsets are 0": source.at_start and target.at_start,
                "both sides have the same sizes and ld": source[:3] == target[:3],
                "there is no conjugation or triangle": not (source.conjugate or masked),
                "the vector width divides ld": source.ld % vector == 0,
                "the tile divides both sizes": source.one % tile[0] == source.two % tile[1] == 0,
            }
            if t.takes(f"{verb}MatrixFast", conditions):
                t.launch(f"{verb}MatrixFast", verb)
                return
        pads = inward or (flip and source.conjugate)
        t.launch(f"{verb}{'Pad' * pads}Matrix{self.batch}", "Padtranspose" if flip else "Pad")

    def in_place(self, name: str, given: Stored, wanted: Stored) -> bool:
        conditions = {
            "it has the padded sizes": given[:2] == wanted[:2],
            "it has no gaps": given.ld == given.one,
            "it has the wanted order": given.rotated == wanted.rotated,
            "it is not conjugated": not given.conjugate,
        }
        if self.batch != "StridedBatched":
            conditions["it starts its buffer"] = given.at_start
        return self.t.takes(f"{name} used in place", conditions)

    def wanted(self, m: int, n: int, k: int) -> list[Stored]:
        """A, B and C as the main kernel takes them."""
        rotated = self.t["Xgemm"].GEMMK == 1
        a, c = ((k, m), (n, m)) if rotated else ((m, k), (m, n))
        shapes = ((a, rotated), ((n, k), True), (c, rotated))
        return [Stored(one, two, one, rotated=flag) for (one, two), flag in shapes]

    def move_in(self, source: Stored, target: Stored) -> None:
        self.move(source, target, source.rotated != target.rotated, inward=True)

    def gemm(self, m: int, n: int, k: int, given: list[Stored], beta: complex) -> None:
        t, (a, b, c) = self.t, given
        threshold = t["GemmRoutine"].XGEMM_MIN_INDIRECT_SIZE
        large = {"m*n*k reaches XGEMM_MIN_INDIRECT_SIZE cubed": m * n * k >= threshold**3}
        if not t.takes(f"Xgemm{self.batch}", large):
            t.launch(f"XgemmDirect{self.batch}{'NT'[a.rotated]}{'TN'[b.rotated]}", "XgemmDirect")
            return
        p = t["Xgemm"]
        m_tile, n_tile = (p.NWG, p.MWG) if self.swapped_padding else (p.MWG, p.NWG)
        k_tile = p.KWG if self.batch else p.KWG * p.KREG
        wanted = self.wanted(ceil_to(m, m_tile), ceil_to(n, n_tile), ceil_to(k, k_tile))
        copies: dict[str, Stored] = {}  # they share one buffer, in this order
        for name, source, target in zip("ABC", given, wanted, strict=True):
            if not self.in_place(name, source, target):
                copies[name] = target._replace(at_start=not copies)
                if name != "C" or beta != 0 or self.batch:
                    self.move_in(source, copies[name])
        t.launch(f"Xgemm{self.batch}", "Xgemm")
        if "C" in copies:
            self.move(copies["C"], c, c.rotated != copies["C"].rotated, inward=False)

    def general(self) -> None:
        v, given = self.v, []
        for name, trans in zip("abc", (v.trans_a, v.trans_b, "n"), strict=True):
            each = self.placed[name]
            matrix = _stored(each, trans)
            if self.batch == "Batched":
                end_to_end = [i * matrix.one * matrix.two for i in range(v.batch)]
                matrix = matrix._replace(at_start=each.starts == end_to_end)
            given.append(matrix)
        self.gemm(v.m, v.n, v.k, given, v.beta)

    def squared(self, prefix: str) -> None:
        """symm, hemm and trmm write A out in full, and then multiply."""
        v, trans = self.v, vars(self.v).get("trans", "n")
        upper = (v.uplo == "upper") == (v.layout == "col")
        self.t.launch(f"{prefix}{'Upper' if upper else 'Lower'}ToSquared", "Pad")
        k, b = v.m if v.side == "left" else v.n, _stored(self.placed["b"])
        a = _stored(self.placed["a"], trans)._replace(ld=k, at_start=True)
        c = _stored(self.placed["c"]) if "c" in self.placed else b
        self.gemm(v.m, v.n, k, [a, b, c] if v.side == "left" else [b, a, c], vars(v).get("beta", 0))

    def rank(self, hermitian: bool) -> None:
        v, p = self.v, self.t["Xgemm"]
        n = ceil_to(ceil_to(v.n, p.MWG), p.NWG)
        a, b, c = self.wanted(n, n, ceil_to(v.k, p.KWG * p.KREG))
        flipped = "c" if hermitian else "t"
        transposes = ("n", flipped) if v.trans == "n" else (flipped, "n")
        for names in ("ab", "ba") if "b" in self.placed else ("aa",):
            for label, name, trans, target in zip("AB", names, transposes, (a, b), strict=True):
                if not self.in_place(label, source := _stored(self.placed[name], trans), target):
                    self.move_in(source, target)
            given = _stored(self.placed["c"])
            self.move_in(given, c)
            self.t.launch("XgemmUpper" if v.uplo == "upper" else "XgemmLower", "Xgemm")
            self.move(c, given, given.rotated != c.rotated, inward=False, masked=True)

    def trsm(self) -> None:
        v, (a, b) = self.v, self.placed.values()
        m, n, left, upper = v.m, v.n, v.side == "left", v.uplo == "upper"
        if v.layout == "row":
            m, n, left, upper = n, m, not left, not upper
        for kernel, family in (
            ("FillMatrix", ""),
            ("FillMatrix", ""),
            ("InvertDiagonalBlock", "Invert"),
        ):
            self.t.launch(kernel, family)
        order, transposed = m if left else n, v.trans != "n"
        forward = (upper == transposed) == left

        def of_a(rows: int, columns: int, ld: int, at_start: bool) -> Stored:
            one, two = (columns, rows) if transposed else (rows, columns)
            return Stored(one, two, ld, at_start, transposed, v.trans == "c")

        def of_b(start: int, size: int) -> Stored:
            one, two = (size, n) if left else (m, size)
            return Stored(one, two, b.step, b.offset + start == 0)

        def multiply(factor: Stored, known: Stored, target: Stored, beta: complex) -> None:
            given = [factor, known, target] if left else [known, factor, target]
            self.gemm(target.one, target.two, known.one if left else known.two, given, beta)

        starts = range(0, order, _TRSM_BLOCK)
        for step, start in enumerate(starts if forward else reversed(starts)):
            size = min(_TRSM_BLOCK, order - start)
            block = of_b(start, size)
            multiply(of_a(size, size, _TRSM_BLOCK, start == 0), block, block, 0)
            first, rest = (start + size, order - start - size) if forward else (0, start)
            if rest:
                rows, columns = (rest, size) if left else (size, rest)
                factor = of_a(rows, columns, a.step, False)
                multiply(factor, block, of_b(first, rest), v.alpha if step == 0 else 1)


def _follow(case: Case, parameters: Parameters, swapped_padding: bool) -> Trace:
    rules, name = _Rules(case, parameters, swapped_padding), case.routine.name
    if name == "omatcopy":
        source, target = _stored(rules.placed["a"], case.args.trans), _stored(rules.placed["b"])
        rules.move(source, target, case.args.trans != "n", inward=False)
    elif name == "trsm":
        rules.trsm()
    elif name.endswith("k"):
        rules.rank(hermitian=name.startswith("h"))
    elif name.startswith("gemm"):
        rules.general()
    else:
        rules.squared({"symm": "Symm", "hemm": "Herm", "trmm": "Tria"}[name])
    return rules.t


def expected(case: Case, parameters: Parameters) -> Trace:
    trace = _follow(case, parameters, swapped_padding=False)
    p = parameters.get("Xgemm")
    if p and p["GEMMK"] == 1 and p["MWG"] != p["NWG"]:
        # From 1.6.3 on, m is padded to NWG and n to MWG here. A build does not tell its version.
        trace.alternative = _follow(case, parameters, swapped_padding=True)
    return trace


KERNELS = (
    *("CopyMatrixFast", "TransposeMatrixFast", "XgemmUpper", "XgemmLower"),
    *("FillMatrix", "InvertDiagonalBlock"),
    *(f"{kind}{half}ToSquared" for kind in ("Symm", "Herm", "Tria") for half in ("Upper", "Lower")),
    *(
        kernel
        for batch in _BATCHES.values()
        for kernel in (
            f"Xgemm{batch}",
            *(f"XgemmDirect{batch}{a}{b}" for a in "NT" for b in "NT"),
            *(f"{verb}{pad}Matrix{batch}" for verb in ("Copy", "Transpose") for pad in ("", "Pad")),
        )
    ),
)
