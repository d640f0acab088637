// y = alpha A x + beta y for any storage in one launch, and the last step of the fast kernels.

kernel GROUP(LANES, LINES) void gemv_general(
    global const stored* a, global const stored* x, global stored* y,
    Matrix am, Vector xv, Vector yv, number alpha, number beta) {
  const int lane = get_local_id(0), row = get_global_id(1);
  const int rows = am.across ? am.length : am.lines, columns = am.across ? am.lines : am.length;
  int left = am.across ? am.above : am.below, right = am.across ? am.below : am.above;
  if (am.mirror) left = right = max(left, right);
  number sum = ZERO;
  if (row < rows) {
    for (int j = max(row - left, 0) + lane; j < min(row + right + 1, columns); j += LANES)
      sum += times(element(am, a, row, j), load(x + xv.offset + j * xv.inc));
  }
  local number sums[LINES][LANES];
  local number* own = &sums[get_local_id(1)][lane];
  *own = sum;
  FOLD(PLUS, own, lane, LANES, 1)
  if (lane == 0 && row < rows) {
    y += yv.offset + row * yv.inc;
    store(y, plus_scaled(times(alpha, *own), beta, y));
  }
}

// How many loads are in flight at once: on a GPU, each round costs a trip to memory.
#define TOGETHER (LANES == 1 ? 1 : 32)

// Adds up the fast kernels' partial sums, and the diagonal that they leave out of a triangle.
kernel GROUP(LANES * LINES, 1) void gemv_finish(
    global const stored* a, global const stored* x, global stored* y, global const number* partials,
    Matrix am, Vector xv, Vector yv, number alpha, number beta, int rows, int slots, int diagonal) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  number sum = ZERO;
  for (int slot = 0; slot < slots; slot += TOGETHER) {
    UNROLLED for (int s = slot; s < slot + TOGETHER; s++) sum += s < slots ? partials[s * rows + row] : ZERO;
  }
  if (diagonal) {
    const number own = load(x + xv.offset + row * xv.inc);
    sum += am.unit ? own : times(element(am, a, row, row), own);
  }
  y += yv.offset + row * yv.inc;
  store(y, plus_scaled(times(alpha, sum), beta, y));
}
