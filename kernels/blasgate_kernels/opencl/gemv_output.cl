// What the two fast matrix-vector kernels share. The second dimension of their grid splits the
// sum; with `slot` at 0 or more the parts go to gemv_finish, from that slot on.

#define GEMV_ARGUMENTS                                                                         \
  global const stored* restrict a, global const stored* x, global stored* y,                   \
  global number* partials, Matrix am, Vector xv, Vector yv, number alpha, number beta, int slot

#define EMIT(row, rows, sum)                                            \
  if (slot >= 0) {                                                      \
    partials[(slot + get_group_id(1)) * (rows) + (row)] = (sum);        \
  } else {                                                              \
    global stored* target = y + yv.offset + (row) * yv.inc;             \
    store(target, plus_scaled(times(alpha, (sum)), beta, target));      \
  }
