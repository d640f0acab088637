// A x = b by substitution in one work-item, along the lines of A. It suits a CPU, at any size.

kernel GROUP(1, 1) void solve_vector(SOLVE_ARGUMENTS) {
  const int n = am.lines, direction = forward ? 1 : -1;
  b += bv.offset;
  ROLLED for (int turn = 0; turn < n; turn++) {
    const int i = forward ? turn : n - 1 - turn;
    global const stored* line = a + line_start(am, i);
    const long ahead = line_start(am, i + 2 * direction) - line_start(am, i);
    Span span = held(am, i);
    if (am.below == 0) span.from = i + 1;
    else span.to = i;
    // Vectors lie at fixed places in x, so that each load finds the store of the line before whole.
    const int from = bv.down == 1 ? min(round_up(span.from, WIDTH), span.to) : span.to;
    const int to = max(span.to / WIDTH * WIDTH, from);
    const number diagonal = am.unit ? ONE : conjugate_if(am.conjugate, load(line + i));
    PREFETCH(line + ahead + span.from);
    PREFETCH(line + ahead + span.to);
    number own = load(b + i * bv.down);
#define EACH_SINGLE(body)                                           \
  ROLLED for (int j = span.from; j < from; j++) { body; }           \
  ROLLED for (int j = to; j < span.to; j++) { body; }
#define EACH_RUN(body) ROLLED for (int j = from; j < to; j += WIDTH) { PREFETCH(line + ahead + j); body; }
#define FACTOR conjugate_if(am.conjugate, load(line + j))
#define FACTORS conjugate_vec_if(am.conjugate, load_vec(line + j))
    if (!am.across) {
      vec sum = 0;
      EACH_RUN(sum += times_vec(FACTORS, load_vec(b + j)))
      if (from < to) own -= sum_lanes(sum);
      EACH_SINGLE(own = minus_product(own, FACTOR, load(b + j * bv.down)))
    }
    if (!am.unit) own = quotient(own, divisor_of(diagonal));
    store(b + i * bv.down, own);
    if (am.across) {
      EACH_SINGLE(store(b + j * bv.down, minus_product(load(b + j * bv.down), FACTOR, own)))
      EACH_RUN(store_vec(b + j, load_vec(b + j) - scale_vec(FACTORS, own)))
    }
  }
}
