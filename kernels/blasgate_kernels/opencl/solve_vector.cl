// Substitution on one diagonal block of at most BLOCK rows, a work-item per row.
// Rows are counted in the order in which they are solved.

kernel GROUP(BLOCK, 1) void solve_vector(
    global const stored* a, global stored* x, Matrix am, Vector xv, int forward) {
  const int n = am.lines, own = get_local_id(0), row = forward ? own : n - 1 - own;
  const bool inside = own < n;
  x += xv.offset + (inside ? row : 0) * xv.inc;
  number rest = inside ? load(x) : ZERO;
  const number diagonal = inside ? element(am, a, row, row) : ONE;
  local number solved[BLOCK];
  number factors[AHEAD], next[AHEAD];
  // Loading a round ahead keeps memory latency out of the chain of dependent steps.
  for (int base = -AHEAD; base < n; base += AHEAD) {
    UNROLLED for (int s = 0; s < AHEAD; s++) {
      const int step = base + AHEAD + s, column = forward ? step : n - 1 - step;
      const int line = am.across ? column : row, position = am.across ? row : column;
      const bool needed = inside && step < own && holds(am, line, position);
      next[s] = needed ? load(a + line_start(am, line) + position) : ZERO;
    }
    UNROLLED for (int s = 0; s < AHEAD; s++) {
      if (own == base + s) solved[own] = am.unit ? rest : divide(rest, diagonal);
      BARRIER;
      if (base >= 0 && own > base + s) rest -= times(factors[s], solved[base + s]);
    }
    UNROLLED for (int s = 0; s < AHEAD; s++) factors[s] = conjugate_if(am.conjugate, next[s]);
  }
  if (inside) store(x, solved[own]);
}
