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
  for (int j = strip + get_local_id(0) * WIDTH; j < stop; j += LANES * WIDTH) {
    const int from = span.from - j, to = span.to - j;
    if (from >= WIDTH) continue;
    vec sum = load_lanes(a + j, from, to);
    sum += scale_vec(conjugate_vec_if(flip_position, load_lanes(y + AT(yv, j), from, to)), first);
    if (twice)
      sum += scale_vec(conjugate_vec_if(flip_position, load_lanes(x + AT(xv, j), from, to)), second);
    store_lanes(a + j, sum, from, to);
    if (COMPLEX && am.mirror == HERMITIAN && j <= i && i < j + WIDTH)
      store(a + i, without_imaginary(load(a + i)));
  }
}
