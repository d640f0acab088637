// A batch of products that are too small for tiles. A work-item computes MR rows by one vector of
// C at a time, straight from the factors. The groups along the grid's second side share WPT members.

INLINE void multiply_block(global const stored* a, global const stored* b, global result* c, Member m,
                           int k, int top, int left) {
  const int a_step = m.a.across ? m.a.ld : 1, b_step = m.b.across ? m.b.ld : 1;
  const int count = min(m.c.length - left, WIDTH);
  // The last row and column stand for those beyond them.
  global const stored *rows[MR], *columns[WIDTH];
  vec sums[MR];
  UNROLLED for (int r = 0; r < MR; r++) {
    rows[r] = a + m.a.offset + (long)min(top + r, m.c.lines - 1) * (m.a.across ? 1 : m.a.ld);
    sums[r] = 0;
  }
  UNROLLED for (int l = 0; l < WIDTH; l++)
    columns[l] = b + m.b.offset + (long)(left + min(l, count - 1)) * (m.b.across ? 1 : m.b.ld);
  // conj(a) b is computed as conj(a conj(b)).
  const bool flips_b = m.a.conjugate != m.b.conjugate, is_run = m.b.across && count == WIDTH;
  _Pragma("unroll 2") for (long term = 0; term < k; term++) {
    Lanes lanes;
    if (WIDTH > 1 && is_run) lanes.whole = load_vec(columns[0] + term * b_step);
    else UNROLLED for (int l = 0; l < WIDTH; l++) lanes.at[l] = load(columns[l] + term * b_step);
    const vec factor = conjugate_vec_if(flips_b, lanes.whole);
    UNROLLED for (int r = 0; r < MR; r++) sums[r] += scale_vec(factor, load(rows[r] + term * a_step));
  }
  UNROLLED for (int r = 0; r < MR; r++) {
    if (top + r >= m.c.lines) return;
    const Lanes sum = {conjugate_vec_if(m.a.conjugate, sums[r])};
    global result* target = c + line_start(m.c, top + r) + left;
    if (count == WIDTH) {
      vec value = scale_vec(sum.whole, m.alpha);
      if (!equal(m.beta, ZERO))
        value += equal(m.beta, ONE) ? load_results(target) : scale_vec(load_results(target), m.beta);
      store_results(target, value);
    } else {
      ROLLED for (int l = 0; l < count; l++) write_element(c, m, top + r, left + l, sum.at[l]);
    }
  }
}

kernel GROUP(WGS, 1) void gemm_tiny(SCALAR_BUFFERS
    global const stored* restrict a, global const stored* restrict b, global result* restrict c, PRODUCT,
    int members) {
  const uint across = (p.c.length + WIDTH - 1) / WIDTH, blocks = (p.c.lines + MR - 1) / MR * across;
  const uint first = get_group_id(0) * WPT, count = min(members - first, (uint)WPT);
#if WGS == 1
  ROLLED for (int member = first; member < first + count; member++) {
    const Member m = MEMBER(member);
    ROLLED for (int top = 0; top < p.c.lines; top += MR) {
      ROLLED for (int left = 0; left < p.c.length; left += WIDTH)
        multiply_block(a, b, c, m, equal(m.alpha, ZERO) ? 0 : p.k, top, left);
    }
  }
#else
  ROLLED for (uint e = get_group_id(1) * WGS + get_local_id(0); e < count * blocks; e += get_num_groups(1) * WGS) {
    const Member m = MEMBER(first + e / blocks);
    const uint block = e % blocks;
    multiply_block(a, b, c, m, equal(m.alpha, ZERO) ? 0 : p.k, block / across * MR, block % across * WIDTH);
  }
#endif
}
