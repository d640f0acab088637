// C = alpha A B + beta C, column-major. A work-group computes a tile of TS by TS elements, and
// each of its work-items WPT of them.
kernel void sgemm(int k, float alpha, global const float* a, int lda, global const float* b,
                  int ldb, float beta, global float* c, int ldc) {
  const int row = get_local_id(0), column = get_local_id(1), step = TS / WPT;
  const int i = get_group_id(0) * TS + row, j = get_group_id(1) * TS + column;
  local float a_tile[TS][TS], b_tile[TS][TS];
  float sums[WPT] = {0};

  for (int start = 0; start < k; start += TS) {
    for (int w = 0; w < WPT; w++) {
      a_tile[column + w * step][row] = a[(start + column + w * step) * lda + i];
      b_tile[column + w * step][row] = b[(j + w * step) * ldb + start + row];
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // the tiles are whole
    for (int p = 0; p < TS; p++)
      for (int w = 0; w < WPT; w++) sums[w] += a_tile[p][row] * b_tile[column + w * step][p];
    barrier(CLK_LOCAL_MEM_FENCE);  // and no longer needed
  }

  for (int w = 0; w < WPT; w++) {
    global float* out = c + (j + w * step) * ldc + i;
    *out = alpha * sums[w] + (beta == 0 ? 0 : beta * *out);
  }
}
