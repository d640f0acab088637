// y = alpha A x + beta y where A's columns are contiguous. A group owns a strip of y; each of its
// LINES rows of work-items adds every LINES-th batch of ROWS columns into it.
// The scalar form keeps the vector form's shape, but loads element by element.

#define RUN (LANES * WIDTH)
#define STRIP (RUN * WPT)
#if LANES == 1
#define EDGE_LOOP ROLLED
#else
#define EDGE_LOOP UNROLLED  // a GPU needs these loads in flight together, too
#endif

kernel GROUP(LANES, LINES) void FORM(gemv_axpy)(GEMV_ARGUMENTS) {
  READ(alpha); READ(beta);
  const int lane = get_local_id(0), slice = get_local_id(1), strip = get_group_id(0) * STRIP;
  const int runs = min(WPT, (am.length - strip + RUN - 1) / RUN);
  const Span touching = {max(strip - am.above, 0), min(strip + STRIP + am.below, am.lines)};
  const Span own = share(touching, get_group_id(1), get_num_groups(1), ROWS);

  Lanes sums[WPT];
  for (int w = 0; w < (WPT == 1 ? 1 : runs); w++) sums[w].whole = 0;
  for (int top = own.from + slice * ROWS; top < own.to; top += LINES * ROWS) {
    const int count = min(own.to - top, ROWS);
    const Span first = held(am, top), last = held(am, top + count - 1);
    global const stored* line[ROWS];
    number factor[ROWS];
    UNROLLED for (int r = 0; r < ROWS; r++) {
      const int i = top + min(r, count - 1);
      line[r] = a + line_start(am, i);
      factor[r] = conjugate_if(am.conjugate, load(x + xv.offset + i * xv.inc));
    }
    const int skipped = WPT == 1 ? 0 : max(first.from - strip, 0) / RUN;
    ROLLED for (int w = skipped; w < (WPT == 1 ? 1 : runs); w++) {
      const int run = strip + w * RUN, j = run + lane * WIDTH;
      if (run >= last.to) break;
      if (count == ROWS && run >= last.from && run + RUN <= first.to) {
        // A loop of its own, which has none of the edge's variables to keep up.
        const int whole = WPT == 1 ? 1 : min(runs, (first.to - strip) / RUN);
        ROLLED for (int at = j; w < whole; w++, at += RUN) {
          vec sum = sums[w].whole;
          UNROLLED for (int r = 0; r < ROWS; r++) {
            sum += scale_vec(load_vec(line[r] + at), factor[r]);
            PREFETCH(line[r] + at + (long)LINES * ROWS * am.ld);
          }
          sums[w].whole = sum;
          if (WPT == 1) break;
        }
        w -= WPT > 1;
        continue;
      }
      UNROLLED for (int r = 0; r < ROWS; r++) {
        const Span span = held(am, top + r);
        const int from = max(span.from - j, 0), to = r < count ? min(span.to - j, WIDTH) : 0;
        EDGE_LOOP for (int l = LANES == 1 ? from : 0; l < (LANES == 1 ? to : WIDTH); l++) {
          const bool inside = l >= from && l < to;
          const number term = times(inside ? load(line[r] + j + l) : ZERO, factor[r]);
          sums[w].at[l] += inside ? term : ZERO;
        }
      }
    }
  }

  local number folded[LINES][STRIP];
  for (int w = 0; w < (WPT == 1 ? 1 : runs); w++)
    VSTORE(sums[w].whole, w * LANES + lane, (local real*)folded[slice]);
  BARRIER;
  ROLLED for (int j = slice * LANES + lane; j < min(STRIP, am.length - strip); j += LANES * LINES) {
    number sum = ZERO;
    UNROLLED for (int s = 0; s < LINES; s++) sum += folded[s][j];
    EMIT(strip + j, am.length, conjugate_if(am.conjugate, sum))
  }
}
