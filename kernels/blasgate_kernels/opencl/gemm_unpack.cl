// Adds up the parts of a split sum, and writes them to C. Each element has `slices` work-items, since
// a small C may have hundreds of parts. A work-item that is alone takes a whole row.

#define UNPACK_WPT 4  // as in families/products.py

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
  const int first = get_group_id(0) * lanes * UNPACK_WPT + thread % lanes;
  number sums[UNPACK_WPT] = {ZERO};
  _Pragma("unroll 2") for (int split = slice; split < (span.from < span.to ? p.splits : 0); split += slices) {
    // Beyond the row, its nearest element is loaded, so that no load waits for a branch.
    UNROLLED for (int w = 0; w < UNPACK_WPT; w++)
      sums[w] += partials[split * plane + clamp(first + w * lanes, span.from, span.to - 1)];
  }
  local number shared[UNPACK_WPT][UNPACK_WGS];
  UNROLLED for (int w = 0; w < UNPACK_WPT; w++) shared[w][thread] = sums[w];
  BARRIER;
  ROLLED for (int w = slice; w < UNPACK_WPT; w += slices) {
    number sum = ZERO;
    for (int other = 0; other < slices; other++) sum += shared[w][other * lanes + thread % lanes];
    write_element(c, m, row, first + w * lanes, sum);
  }
#endif
}
