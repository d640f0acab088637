"""The builtin library's dispatch for all that moves or multiplies matrices."""

from math import ceil

from blasgate.adapters.builtin.dispatch_forms import elementwise, halves, split
from blasgate_golden.case import Case
from blasgate_golden.catalogue.convolution import output_size
from blasgate_golden.dispatch.trace import Trace
from blasgate_golden.storage import Placement, placements

_SKINNY_SIDE, _SMALL_AREA = 64, 1536**2


def _copy_lines(t: Trace, like: Placement, *sides: tuple[int, int]) -> None:
    """Each side is an offset and an ld. Lines without gaps between them count as one."""
    length = like.member_shape[1 if like.by_rows else 0]
    joined = all(ld == length for _, ld in sides)
    elementwise(t, [start for side in sides for start in side[: 1 if joined else 2]], True)


def _product(
    t: Trace, lines: int, length: int, k: int, batch: int = 1, overwritten: Placement | None = None
) -> None:
    """C has this many contiguous lines of this length."""
    threshold = t["GemmRoutine"].MIN_INDIRECT_SIZE
    bulky = lines * length * k >= threshold**3 and min(lines, length) > t["GemmRoutine"].THIN_SIDE
    indirect = {
        "there are terms to sum": k > 0,
        "k is above twice MIN_INDIRECT_SIZE, or m*n*k reaches its cube above THIN_SIDE": (
            bulky or k > 2 * threshold
        ),
    }
    if not t.takes("gemm_pack", indirect):
        if overwritten and k:
            own = overwritten.member_shape[1 if overwritten.by_rows else 0]
            _copy_lines(t, overwritten, (overwritten.offset, overwritten.step), (0, own))
        t.launch("gemm_direct", "GemmDirect")
        return
    skinny = min(lines, length) <= _SKINNY_SIDE
    cores = {"the device has tensor cores for this precision": "GemmTensor" in t.parameters}
    if t.takes("gemm_tensor", cores | {"m and n are above 64": not skinny}):
        t.launch("gemm_pack", "GemmTensor")
        t.launch("gemm_tensor", "GemmTensor")
        return
    family = "Gemm.skinny" if skinny else "Gemm.small" if lines * length < _SMALL_AREA else "Gemm"
    p = t[family]
    t.launch("gemm_pack", family)
    t.takes("gemm_register", {"STAGED is 0": not p.STAGED})
    t.launch(
        "gemm_local" if t.takes("gemm_local", {"STAGED is 1": p.STAGED == 1}) else "gemm_register",
        family,
    )
    tiles = ceil(lines / (p.TM * p.MR)) * ceil(length / (p.TN * p.NV * p.VW))
    if split(t, "gemm_unpack", p, tiles * batch, k):
        t.launch("gemm_unpack", family)


def _trsm(t: Trace, case: Case, b: Placement) -> None:
    v = case.args
    order, others = (v.m, v.n) if v.side == "left" else (v.n, v.m)
    solved_along_lines = (v.side == "left") != b.by_rows
    # Both directions have steps of the same sizes.
    for update in halves(0, order, t["Trsm"].BLOCK, True):
        if update is None:
            t.launch("solve_matrix", "Trsm")
        else:
            _, rows, done = update
            lines, length = (others, rows) if solved_along_lines else (rows, others)
            _product(t, lines, length, done)


def follow(t: Trace, case: Case) -> None:
    name, v, placed = case.routine.name, vars(case.args), placements(case)
    *inputs, output = placed.values()
    if output.size == 0:
        return
    if name in ("im2col", "col2im"):
        t.launch(name, "Image")
    elif name == "convgemm":
        if v["channels"]:
            t.launch("im2col", "Image")
        height, width = output_size(case.args)
        _product(t, v["kernels"], height * width, case.routine.terms(case.args), v["batch"])
    elif name == "omatcopy":
        if t.takes(
            "transpose", {"A is transposed": v["trans"] != "n", "alpha is not 0": v["alpha"] != 0}
        ):
            t.launch("transpose", "Transpose")
        else:
            sides = [output] if v["alpha"] == 0 else [*inputs, output]
            _copy_lines(t, output, *((each.offset, each.step) for each in sides))
    elif name == "trsm" and v["alpha"] != 0:
        _trsm(t, case, output)
    else:
        listed = case.routine.batching == "listed"
        k = v.get("k", case.routine.terms(case.args)) if listed or v["alpha"] != 0 else 0
        lines, length = output.member_shape[:: 1 if output.by_rows else -1]
        betas = [0 if listed else v.get("beta", 0), *[1] * name.endswith("2k")]
        for beta in betas:
            if k or beta != 1:
                _product(t, lines, length, k, v.get("batch", 1), output if name == "trmm" else None)
