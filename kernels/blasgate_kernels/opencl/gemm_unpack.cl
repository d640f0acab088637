// Adds up the parts of a split sum, and writes them to C. Each element has `slices` work-items, since
// a small C may have hundreds of parts. A work-item that is alone takes a whole row.

kernel GROUP(UNPACK_WGS, 1) void gemm_unpack(SCALAR_BUFFERS
    global result* c, global const number* partials, PRODUCT, int partials_offset, int slices) {
  const int member = get_group_id(2), row = get_group_id(1);
  const int thread = get_local_id(0), slice = thread / (UNPACK_WGS / slices), lanes = UNPACK_WGS / slices;
  const Member m = MEMBER(member);
  const long plane = (long)p.c.lines * PARTIAL_PITCH(p);
  partials += partials_offset + member * p.splits * plane + (long)row * PARTIAL_PITCH(p);
  const Span span = held(m.c, row);
#if UNPACK_WGS == 1
  for (int column = span.from; column < span.to; column++) {
    number sum = ZERO;
    for (int split = 0; split < p.splits; split++) sum += partials[split * plane + column];
    write_element(c, m, row, column, sum);
  }
#else
  const int column = get_group_id(0) * lanes + thread % lanes;
  const bool inside = column >= span.from && column < span.to;
  local number sums[UNPACK_WGS];
  number sum = ZERO;
  _Pragma("unroll 4") for (int split = slice; split < (inside ? p.splits : 0); split += slices)
    sum += partials[split * plane + column];
  sums[thread] = sum;
  BARRIER;
  if (inside && slice == 0) {
    for (int other = 1; other < slices; other++) sum += sums[thread + other * lanes];
    write_element(c, m, row, column, sum);
  }
#endif
}
