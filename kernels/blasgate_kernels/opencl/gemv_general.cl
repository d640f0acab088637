// y = alpha A x + beta y for any storage in one launch, and the last step of the fast kernels.

kernel GROUP(LANES, LINES) void gemv_general(SCALAR_BUFFERS
    global const stored* a, global const stored* x, global stored* y,
    Matrix am, Vector xv, Vector yv, SCALAR(alpha), SCALAR(beta)) {
  READ(alpha); READ(beta);
  const int lane = get_local_id(0), row = get_global_id(1);
  const int rows = am.across ? am.length : am.lines;
  const bool hermitian = am.mirror == HERMITIAN;
  x += xv.offset;
  number sum = ZERO;
  if (row < rows) {
    // A mirrored matrix needs both directions, and its diagonal once.
    Matrix off = am;
    if (am.mirror) {
      if (am.below == 0) off.below = -1;
      else off.above = -1;
      if (lane == 0) sum = times(element(am, a, row, row), load(x + row * xv.inc));
    }
    if (am.mirror || !am.across) {
      const Span span = held(off, row);
      const bool flip = am.conjugate != (hermitian && am.across);
      global const stored* line = a + line_start(am, row);
      for (int j = span.from + lane; j < span.to; j += LANES)
        sum += times(conjugate_if(flip, load(line + j)), load(x + j * xv.inc));
    }
    if (am.mirror || am.across) {
      const bool flip = am.conjugate != (hermitian && !am.across);
      for (int i = max(row - off.above, 0) + lane; i < min(row + off.below + 1, am.lines); i += LANES)
        sum += times(conjugate_if(flip, load(a + line_start(am, i) + row)), load(x + i * xv.inc));
    }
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
kernel GROUP(LANES * LINES, 1) void gemv_finish(SCALAR_BUFFERS
    global const stored* a, global const stored* x, global stored* y, global const number* partials,
    Matrix am, Vector xv, Vector yv, SCALAR(alpha), SCALAR(beta), int rows, int slots, int diagonal,
    int strip) {
  READ(alpha); READ(beta);
  const int row = get_global_id(0);
  if (row >= rows) return;
  if (strip) {  // gemv_mirrored adds a slot for each strip that this line meets off the diagonal
    const Span span = held(am, row);
    const int from = span.from + (am.below == 0), to = span.to - (am.below != 0);
    if (from < to) slots += (to - 1) / strip - from / strip + 1;
  }
  number sum = ZERO;
  for (int slot = 0; slot < slots; slot += TOGETHER) {
    UNROLLED for (int s = slot; s < slot + TOGETHER; s++) sum += s < slots ? partials[s * rows + row] : ZERO;
  }
  if (diagonal) {
    const number own = load(x + xv.offset + row * xv.inc);
    sum += am.unit ? own : times(element(am, a, row, row), own);
  }
  y += yv.offset + row * yv.inc;
  store(y, plus_scaled(scaled(alpha, sum), beta, y));
}
