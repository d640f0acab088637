// A X = alpha B on one diagonal block of at most BLOCK rows; a work-item owns COLUMNS columns of B.
// Rows are counted in the order in which they are solved.

// PoCL 3.1 compiles for minutes over several unrolled columns of floats.
#if UNROLL && (COLUMNS == 1 || !defined(POCL_DEVICE_ADDRESS_BITS))
#define STEPS UNROLLED
#else
#define STEPS ROLLED
#endif

kernel GROUP(WGS, 1) void solve_matrix(
    global const stored* a, global stored* b, Matrix am, Matrix bm, number alpha, int forward) {
  const int n = am.lines, left = get_global_id(0) * COLUMNS;
  const int columns = min((bm.across ? bm.lines : bm.length) - left, COLUMNS);
  const int down = bm.across ? 1 : bm.ld, right = bm.across ? bm.ld : 1;
  const int step = forward ? down : -down;
  b += bm.offset + (forward ? 0 : (n - 1) * down) + (long)left * right;

  local number block[BLOCK][BLOCK];
  for (int e = get_local_id(0); e < BLOCK * BLOCK; e += WGS) {
    const int i = e / BLOCK, j = e % BLOCK;
    if (j > i) continue;
    if (i >= n) block[j][i] = i == j ? ONE : ZERO;
    else block[j][i] = element(am, a, forward ? i : n - 1 - i, forward ? j : n - 1 - j);
  }
  number x[BLOCK][COLUMNS];
  STEPS for (int i = 0; i < BLOCK; i++) {
    for (int c = 0; c < COLUMNS; c++)
      x[i][c] = i < n && c < columns ? scaled(alpha, load(b + i * step + c * right)) : ZERO;
  }
  BARRIER;
  STEPS for (int j = 0; j < BLOCK; j++) {
    number solved[COLUMNS];
    UNROLLED for (int c = 0; c < COLUMNS; c++)
      solved[c] = COMPLEX && am.unit ? x[j][c] : divide(x[j][c], block[j][j]);
    STEPS for (int i = j + 1; i < BLOCK; i++) {
      UNROLLED for (int c = 0; c < COLUMNS; c++) x[i][c] -= times(block[j][i], solved[c]);
    }
    for (int c = 0; c < COLUMNS; c++) {
      if (j < n && c < columns) store(b + j * step + c * right, solved[c]);
    }
  }
}
