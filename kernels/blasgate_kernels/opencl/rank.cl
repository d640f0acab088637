// Rank-1 and rank-2 updates, in terms of lines: A[i][j] += alpha x[i] y[j] (+ beta y[i] x[j]).
// The flags say which of the two factors is conjugated.

#define AT(view, j) (view.offset + (WIDTH == 1 ? (j) * view.inc : (j)))

kernel GROUP(LANES, LINES) void FORM(rank_update)(SCALAR_BUFFERS
    global stored* restrict a, global const stored* x, global const stored* y, Matrix am,
    Vector xv, Vector yv, SCALAR(alpha), SCALAR(beta), int flip_line, int flip_position, int twice) {
  READ(alpha); READ(beta);
  const int i = get_global_id(1);
  if (i >= am.lines) return;
  const Span span = held(am, i);
  const int strip = get_group_id(0) * LANES * WPT * WIDTH;
  const int stop = min(span.to, strip + LANES * WPT * WIDTH);
  if (max(strip, span.from) >= stop) return;
  const number first = times(alpha, conjugate_if(flip_line, load(x + xv.offset + i * xv.inc)));
  const number second =
      twice ? times(beta, conjugate_if(flip_line, load(y + yv.offset + i * yv.inc))) : ZERO;
  a += line_start(am, i);
#define ADD_TERMS(from, to)                                                                          \
  PREFETCH(a + j + STREAM_AHEAD);                                                                    \
  vec sum = load_lanes(a + j, from, to);                                                             \
  sum += scale_vec(conjugate_vec_if(flip_position, load_lanes(y + AT(yv, j), from, to)), first);     \
  if (twice)                                                                                         \
    sum += scale_vec(conjugate_vec_if(flip_position, load_lanes(x + AT(xv, j), from, to)), second);  \
  store_lanes(a + j, sum, from, to);
  const int skipped = LANES == 1 ? max(span.from - strip, 0) / WIDTH : get_local_id(0);
  for (int j = strip + skipped * WIDTH; j < stop; j += LANES * WIDTH) {
    // On a CPU, whole vectors get a loop of their own, with no tests in it.
    if (LANES == 1 && j >= span.from) ROLLED for (; j + WIDTH < stop; j += WIDTH) { ADD_TERMS(0, WIDTH) }
    if (span.from - j >= WIDTH) continue;
    ADD_TERMS(span.from - j, span.to - j)
  }
  const int along = (i - strip) / WIDTH;  // the diagonal's vector in the strip
  if (COMPLEX && am.mirror == HERMITIAN && i >= strip && i < stop && along % LANES == get_local_id(0))
    store(a + i, without_imaginary(load(a + i)));
}
