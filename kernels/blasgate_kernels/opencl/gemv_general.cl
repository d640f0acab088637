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

// On a GPU each round of loads costs a trip to memory, so LINES work-items share a row's slots,
// and each has several loads in flight.
#define SLICES (LANES == 1 ? 1 : LINES)
#define ROWS_OF_GROUP (LANES * LINES / SLICES)
#define TOGETHER (LANES == 1 ? 1 : 8)

// Adds up the fast kernels' partial sums, and the diagonal that they leave out of a triangle.
kernel GROUP(LANES * LINES, 1) void gemv_finish(SCALAR_BUFFERS
    global const stored* a, global const stored* x, global stored* y, global const number* partials,
    Matrix am, Vector xv, Vector yv, SCALAR(alpha), SCALAR(beta), int rows, int slots, int diagonal,
    int strip) {
  READ(alpha); READ(beta);
  const int wanted = get_group_id(0) * ROWS_OF_GROUP + get_local_id(0) % ROWS_OF_GROUP;
  const int row = min(wanted, rows - 1), slice = get_local_id(0) / ROWS_OF_GROUP;
  if (strip) {  // gemv_mirrored adds a slot for each strip that this line meets off the diagonal
    const Span span = held(am, row);
    const int from = span.from + (am.below == 0), to = span.to - (am.below != 0);
    if (from < to) slots += (to - 1) / strip - from / strip + 1;
  }
  number sum = ZERO;
  for (int slot = slice; slot < slots; slot += TOGETHER * SLICES) {
    number terms[TOGETHER];
    UNROLLED for (int i = 0; i < TOGETHER; i++) terms[i] = partials[min(slot + i * SLICES, slots - 1) * rows + row];
    UNROLLED for (int i = 0; i < TOGETHER; i++) sum += slot + i * SLICES < slots ? terms[i] : ZERO;
  }
#if SLICES > 1
  local number sums[LANES * LINES];
  sums[get_local_id(0)] = sum;
  BARRIER;
  if (slice == 0) UNROLLED for (int s = 1; s < SLICES; s++) sum += sums[s * LANES + get_local_id(0)];
#endif
  if (slice > 0 || wanted >= rows) return;
  if (diagonal) {
    const number own = load(x + xv.offset + row * xv.inc);
    sum += am.unit ? own : times(element(am, a, row, row), own);
  }
  y += yv.offset + row * yv.inc;
  store(y, plus_scaled(scaled(alpha, sum), beta, y));
}
