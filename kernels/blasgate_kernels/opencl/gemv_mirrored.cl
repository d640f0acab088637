// The part of A x that lies off the diagonal, for a symmetric or Hermitian A, in one reading of the
// triangle that is held. As in gemv_axpy, a group owns a strip of positions and adds lines into it.
// It also takes each line's product with x over that strip. gemv_finish adds up all these sums.

#define RUN (LANES * WIDTH)
#define STRIP (RUN * WPT)
#if LANES == 1
#define RUN_LOOP ROLLED
#else
#define RUN_LOOP UNROLLED  // so that a GPU keeps the sums in registers
#endif

kernel GROUP(LANES, LINES) void gemv_mirrored(
    global const stored* restrict a, global const stored* restrict x, global number* restrict partials,
    Matrix am, Vector xv) {
  const int lane = get_local_id(0), slice = get_local_id(1), strip = get_group_id(0) * STRIP;
  const int n = am.lines, thread = slice * LANES + lane;
  const int runs = LANES == 1 ? min(WPT, (n - strip + RUN - 1) / RUN) : WPT;
  const Span touching = {max(strip - am.above, 0), min(strip + STRIP + am.below, n)};
  const Span own = share(touching, get_group_id(1), get_num_groups(1), LINES * ROWS);
  // conj(A) x is computed as conj(A conj(x)), for one of the two directions.
  const bool flips_sums = am.mirror == HERMITIAN && !am.across, flips_dots = am.mirror == HERMITIAN && am.across;
  x += xv.offset;

  Lanes sums[WPT], xs[WPT];
  RUN_LOOP for (int w = 0; w < runs; w++) {
    const int j = strip + w * RUN + lane * WIDTH;
    sums[w].whole = 0;
    UNROLLED for (int l = 0; l < WIDTH; l++)
      xs[w].at[l] = j + l < n ? conjugate_if(flips_dots, load(x + (j + l) * xv.inc)) : ZERO;
  }
  local number folded[LINES * (ROWS * (LANES + 1) > STRIP ? ROWS * (LANES + 1) : STRIP)];
  ROLLED for (int base = own.from; base < own.to; base += LINES * ROWS) {
    const int top = base + slice * ROWS, count = min(own.to - top, ROWS);
    const Span first = held(am, top), last = held(am, top + count - 1);
    global const stored* line[ROWS];
    number factor[ROWS];
    Lanes dots[ROWS];
    UNROLLED for (int r = 0; r < ROWS; r++) {
      const int i = min(top + r, own.to - 1);
      line[r] = a + line_start(am, i);
      factor[r] = conjugate_if(flips_sums, load(x + i * xv.inc));
      dots[r].whole = 0;
    }
    const bool is_whole = count == ROWS && strip >= last.from && strip + STRIP <= first.to;
#define ADD_RUN(w)                                                 \
  UNROLLED for (int r = 0; r < ROWS; r++) {                        \
    global const stored* at = line[r] + strip + w * RUN + lane * WIDTH; \
    const vec values = load_vec(at);                               \
    PREFETCH(at + (long)LINES * ROWS * am.ld);                     \
    sums[w].whole += scale_vec(values, factor[r]);                 \
    dots[r].whole += times_vec(values, xs[w].whole);               \
  }
    if (LANES > 1 && is_whole) {
      UNROLLED for (int w = 0; w < WPT; w++) ADD_RUN(w)
    } else {
      const int begin = LANES == 1 ? max(first.from - strip, 0) / RUN : 0;
      const int end = LANES == 1 ? min(runs, (last.to - strip + RUN - 1) / RUN) : WPT;
      number singles[ROWS] = {ZERO};
      RUN_LOOP for (int w = begin; w < end; w++) {
        const int j = strip + w * RUN + lane * WIDTH;
        if ((WIDTH > 1 || LANES == 1) && count == ROWS && j >= last.from && j + WIDTH <= first.to) {
          ADD_RUN(w)
          // A loop of its own, which has none of the edge's variables to keep up.
          if (LANES == 1) ROLLED while (w + 1 < min(runs, (first.to - strip) / RUN)) { w++; ADD_RUN(w) }
          continue;
        }
        UNROLLED for (int r = 0; r < ROWS; r++) {
          const Span span = held(am, top + r);
          const int from = max(span.from - j, 0), to = r < count ? min(span.to - j, WIDTH) : 0;
          ROLLED for (int l = WIDTH == 1 ? 0 : from; l < (WIDTH == 1 ? 1 : to); l++) {
            const bool inside = l >= from && l < to;
            const number value = inside ? load(line[r] + j + l) : ZERO;
            sums[w].at[l] += inside ? times(value, factor[r]) : ZERO;
            singles[r] += inside ? times(value, xs[w].at[l]) : ZERO;
          }
        }
      }
      UNROLLED for (int r = 0; r < ROWS; r++) dots[r].at[0] += singles[r];
    }
    UNROLLED for (int r = 0; r < ROWS; r++) folded[(slice * ROWS + r) * (LANES + 1) + lane] = sum_lanes(dots[r].whole);
    SYNCHRONISE(LANES * LINES);
    ROLLED for (int r = thread; r < min(own.to - base, LINES * ROWS); r += LANES * LINES) {
      number sum = ZERO;
      UNROLLED for (int l = 0; l < LANES; l++) sum += folded[r * (LANES + 1) + l];
      // A line's slots follow those of the strips' own sums, from the first strip that it meets.
      const Span span = held(am, base + r);
      const int slot = get_num_groups(1) + get_group_id(0) - span.from / STRIP;
      if (span.from < span.to) partials[(long)slot * n + base + r] = conjugate_if(flips_dots, sum);
    }
    SYNCHRONISE(LANES * LINES);
  }

  SYNCHRONISE(LANES * LINES);
  RUN_LOOP for (int w = 0; w < runs; w++)
    VSTORE(sums[w].whole, w * LANES + lane, (local real*)(folded + slice * STRIP));
  SYNCHRONISE(LANES * LINES);
  ROLLED for (int j = thread; j < min(STRIP, n - strip); j += LANES * LINES) {
    number sum = ZERO;
    UNROLLED for (int s = 0; s < LINES; s++) sum += folded[s * STRIP + j];
    partials[(long)get_group_id(1) * n + strip + j] = conjugate_if(flips_sums, sum);
  }
}
