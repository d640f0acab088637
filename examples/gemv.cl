// y = alpha op(A) x + beta y, with a work-group of WGS work-items for each element of y.
kernel void gemv(int length, T alpha, global const T* a, int a_off, int row_step, int column_step,
                 global const T* x, int x_off, int incx, T beta, global T* y, int y_off, int incy) {
  const int row = get_group_id(0), lane = get_local_id(0);
  local T sums[WGS];
  a += a_off + row * row_step;

  T sum = 0;
  if (alpha != 0)
    for (int i = lane; i < length; i += WGS) sum += a[i * column_step] * x[x_off + i * incx];
  sums[lane] = sum;
  for (int half_of = WGS / 2; half_of > 0; half_of /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < half_of) sums[lane] += sums[lane + half_of];
  }

  y += y_off + row * incy;
  if (lane == 0) *y = alpha * sums[0] + (beta == 0 ? 0 : beta * *y);
}
