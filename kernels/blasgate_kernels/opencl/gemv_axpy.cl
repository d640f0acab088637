// y = alpha A x + beta y where A's columns are contiguous. A group owns a strip of y; each of its
// LINES rows of work-items adds every LINES-th batch of ROWS columns into it.

#define STRIP (LANES * WPT * WIDTH)
// Scalar loads are a quarter as wide, so more of them must be in flight.
#define BATCH (WIDTH == 1 ? 2 * ROWS : ROWS)

kernel GROUP(LANES, LINES) void FORM(gemv_axpy)(GEMV_ARGUMENTS) {
  const int lane = get_local_id(0), slice = get_local_id(1), strip = get_group_id(0) * STRIP;
  const int vectors = min(WPT, (am.length - strip + LANES * WIDTH - 1) / (LANES * WIDTH));
  const Span touching = {max(strip - am.above, 0), min(strip + STRIP + am.below, am.lines)};
  const Span own = share(touching, get_group_id(1), get_num_groups(1), BATCH);

  vec sums[WPT];
  for (int w = 0; w < WPT; w++) sums[w] = 0;
  for (int top = own.from + slice * BATCH; top < own.to; top += LINES * BATCH) {
    const int count = min(own.to - top, BATCH);
    const Span first = held(am, top), last = held(am, top + count - 1);
    global const stored* line[BATCH];
    number factor[BATCH];
    UNROLLED for (int r = 0; r < BATCH; r++) {
      const int i = top + min(r, count - 1);
      line[r] = a + line_start(am, i);
      factor[r] = conjugate_if(am.conjugate, load(x + xv.offset + i * xv.inc));
    }
    const int skipped = WPT == 1 ? 0 : max(first.from - strip, 0) / (LANES * WIDTH);
    ROLLED for (int w = skipped; w < (WPT == 1 ? 1 : vectors); w++) {
      const int j = strip + (w * LANES + lane) * WIDTH;
      if (j >= last.to) break;
      vec sum = sums[w];
      if (count == BATCH && j >= last.from && j + WIDTH <= first.to) {
        UNROLLED for (int r = 0; r < BATCH; r++) sum += scale_vec(load_vec(line[r] + j), factor[r]);
      } else {
        Lanes lanes = {sum};
        ROLLED for (int i = top; i < top + count; i++) {
          const Span span = held(am, i);
          global const stored* edge = a + line_start(am, i) + j;
          const number by = conjugate_if(am.conjugate, load(x + xv.offset + i * xv.inc));
          ROLLED for (int l = max(span.from - j, 0); l < min(span.to - j, WIDTH); l++)
            lanes.at[l] += times(load(edge + l), by);
        }
        sum = lanes.whole;
      }
      sums[w] = sum;
    }
  }

  local number folded[LINES][STRIP];
  for (int w = 0; w < WPT; w++) VSTORE(sums[w], w * LANES + lane, (local real*)folded[slice]);
  BARRIER;
  ROLLED for (int j = slice * LANES + lane; j < min(STRIP, am.length - strip); j += LANES * LINES) {
    number sum = ZERO;
    UNROLLED for (int s = 0; s < LINES; s++) sum += folded[s][j];
    EMIT(strip + j, am.length, conjugate_if(am.conjugate, sum))
  }
}
