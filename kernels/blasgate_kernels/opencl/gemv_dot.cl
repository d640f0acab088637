// y = alpha A x + beta y where A's rows are contiguous: LANES work-items share ROWS rows.
// x has an increment of 1. conj(A) x is computed as conj(A conj(x)).

kernel GROUP(LANES, LINES) void FORM(gemv_dot)(GEMV_ARGUMENTS) {
  READ(alpha); READ(beta);
  const int lane = get_local_id(0);
  const int top = (get_group_id(0) * LINES + get_local_id(1)) * ROWS;
  const int first = min(top, am.lines - 1), last = min(top + ROWS, am.lines) - 1;
  const Span any = {held(am, first).from, top < am.lines ? held(am, last).to : 0};
  const Span own = share(any, get_group_id(1), get_num_groups(1), WIDTH);
  // The whole vectors that every one of the rows holds.
  const int from = round_up(max(own.from, held(am, last).from), ALIGN ? WIDTH : 1);
  const int to = from + max(min(own.to, held(am, first).to) - from, 0) / WIDTH * WIDTH;

  x += xv.offset;
  global const stored* line[ROWS];
  vec sums[ROWS];
  UNROLLED for (int r = 0; r < ROWS; r++) {
    line[r] = a + line_start(am, min(top + r, last));
    sums[r] = 0;
  }
  // Scalar loads are a quarter as wide, so more of them must be in flight.
  const int batch = WIDTH == 1 ? 2 * UNROLL : UNROLL;
  int j = from + lane * WIDTH;
  for (; j + (batch - 1) * LANES * WIDTH < to; j += batch * LANES * WIDTH) {
    UNROLLED for (int u = 0; u < batch; u++) {
      const int at = j + u * LANES * WIDTH;
      const vec factor = conjugate_vec_if(am.conjugate, load_vec(x + at));
      UNROLLED for (int r = 0; r < ROWS; r++) sums[r] += times_vec(load_vec(line[r] + at), factor);
    }
  }
  ROLLED for (; j < to; j += LANES * WIDTH) {
    const vec factor = conjugate_vec_if(am.conjugate, load_vec(x + j));
    UNROLLED for (int r = 0; r < ROWS; r++) sums[r] += times_vec(load_vec(line[r] + j), factor);
  }

  local number folded[LINES][ROWS][LANES];
  local number(*mine)[LANES] = folded[get_local_id(1)];
  UNROLLED for (int r = 0; r < ROWS; r++) {
    const Span row = held(am, min(top + r, last));
    const int start = max(row.from, own.from), stop = min(row.to, own.to);
    const int before = max(min(from, stop) - start, 0), resume = max(to, start);
    number sum = sum_lanes(sums[r]);
    ROLLED for (int e = lane; e < before + max(stop - resume, 0); e += LANES) {
      const int at = e < before ? start + e : resume + e - before;
      sum += times(load(line[r] + at), conjugate_if(am.conjugate, load(x + at)));
    }
    mine[r][lane] = sum;
  }
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    BARRIER;
    if (lane < reach) UNROLLED for (int r = 0; r < ROWS; r++) mine[r][lane] += mine[r][lane + reach];
  }
  if (lane == 0) {
    ROLLED for (int row = top; row <= last; row++) {
      EMIT(row, am.lines, conjugate_if(am.conjugate, mine[row - top][0]))
    }
  }
}
