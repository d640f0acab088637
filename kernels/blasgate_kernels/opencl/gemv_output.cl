// What the two fast matrix-vector kernels share. The second dimension of their grid splits the
// sum; with `is_partial` the parts go to gemv_finish.

#define GEMV_ARGUMENTS                                                                         \
  SCALAR_BUFFERS global const stored* restrict a, global const stored* x, global stored* y,    \
  global number* partials, Matrix am, Vector xv, Vector yv, SCALAR(alpha), SCALAR(beta), int is_partial

#define EMIT(row, rows, sum)                                            \
  if (is_partial) {                                                     \
    partials[get_group_id(1) * (rows) + (row)] = (sum);                 \
  } else {                                                              \
    global stored* target = y + yv.offset + (row) * yv.inc;             \
    store(target, plus_scaled(times(alpha, (sum)), beta, target));      \
  }
