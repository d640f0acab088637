// The fused path on a GPU. Slabs of KT terms go from the factors straight into local memory, with
// STAGES - 1 of them on their way while one is multiplied. With TENSOR, the tensor cores do that.

// The padding keeps rows aligned, and spreads transposing writes over the memory banks.
#if TENSOR
#define A_PITCH (MT + 4 / PARTS)
#define B_PITCH (NT + 4 / PARTS)
#else
#define A_PITCH (MT + VM)
#define B_PITCH (NT + VW)
#endif
#define A_SLAB (KT * PARTS * A_PITCH)
#define B_SLAB (KT * PARTS * B_PITCH)

#if ASYNC_COPIES && !HALF
#if DOUBLE
#define COPY_REAL "cp.async.ca.shared.global.L2::256B [%0], [%1], 8, %2;"
#else
#define COPY_REAL "cp.async.ca.shared.global.L2::256B [%0], [%1], 4, %2;"
#endif
INLINE void copy_element(local real* to, int pitch, global const stored* from, bool inside) {
  UNROLLED for (int part = 0; part < PARTS; part++) {
    asm volatile(COPY_REAL ::"r"((uint)(size_t)(to + part * pitch)), "l"((global const real*)from + part),
                 "r"(inside ? (int)sizeof(real) : 0));
  }
}
#define END_COPIES asm volatile("cp.async.commit_group;")
#define AWAIT_COPIES asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory")
#else
INLINE void copy_element(local real* to, int pitch, global const stored* from, bool inside) {
  put(to, pitch, inside ? load(from) : ZERO);
}
#define END_COPIES
#define AWAIT_COPIES
#endif

// Copies `lines` x `length` elements, with neighbouring work-items on neighbouring ones. In the
// slab, lines lie `line_step` apart and their elements `step`.
INLINE void copy_lines(local real* to, const int pitch, const int line_step, const int step, Matrix m,
                       global const stored* from, int line, int position, const int lines,
                       const int length, uint thread) {
  const int lanes = length < THREADS ? length : THREADS, together = THREADS / lanes;
  const int own_line = thread / lanes, own_position = thread % lanes;
  if (together > lines && own_line >= lines) return;
  const int lines_left = m.lines - line - own_line, positions_left = m.length - position - own_position;
  to += own_line * line_step + own_position * step;
  from += m.offset + (long)(line + own_line) * m.ld + position + own_position;
  const bool is_whole = line + lines <= m.lines && position + length <= m.length;
#define EACH_COPY(inside)                                                                  \
  UNROLLED for (int i = 0; i < lines; i += together, from += (long)together * m.ld) {      \
    UNROLLED for (int j = 0; j < length; j += lanes)                                       \
      copy_element(to + i * line_step + j * step, pitch, from + j, inside);                \
  }
  if (is_whole) { EACH_COPY(true) }
  else { EACH_COPY(i < lines_left && j < positions_left) }
}

INLINE bool meets_diagonal(Matrix m, int top, int rows, int front) {
  return STRUCTURED && !holds_all(m) && top < front + KT && front < top + rows;
}

// Starts to copy a slab, as [k][part][row]. Only one on a diagonal arrives conjugated.
INLINE void fetch_slab(local real* slab, const int pitch, Matrix m, global const stored* data, int top,
                       const int rows, int front, uint thread) {
  if (meets_diagonal(m, top, rows, front)) {
    ROLLED for (uint e = thread; e < rows * KT; e += THREADS)
      put(slab + e / rows * PARTS * pitch + e % rows, pitch, element(m, data, top + e % rows, front + e / rows));
    return;
  }
  if (STRUCTURED) m = facing(m, top, front);
  if (m.across) copy_lines(slab, pitch, PARTS * pitch, 1, m, data, front, top, KT, rows, thread);
  else copy_lines(slab, pitch, 1, PARTS * pitch, m, data, top, front, rows, KT, thread);
}

INLINE bool needs_conjugating(Matrix m, int top, int rows, int front) {
  return COMPLEX && !meets_diagonal(m, top, rows, front) && (STRUCTURED ? facing(m, top, front) : m).conjugate;
}

INLINE void conjugate_slab(local real* slab, const int pitch, const int rows, uint thread) {
  UNROLLED for (int turn = 0; turn < (rows * KT + THREADS - 1) / THREADS; turn++) {
    const uint e = turn * THREADS + thread;
    if (e < rows * KT) slab[(2 * (e / rows) + 1) * pitch + e % rows] *= -1;
  }
}

#if TENSOR
// Four terms. A warp's lanes hold blocks of 16 x 16, each lane two rows by four columns of them.
#define MMA(part, a, b, first, second)                                                          \
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" \
      : "+d"(lanes[part][r][v][first]), "+d"(lanes[part][r][v][second]),                        \
        "+d"(lanes[part][r + 1][v][first]), "+d"(lanes[part][r + 1][v][second])                 \
      : "d"((a).x), "d"((a).y), "d"(b))
#define MMA_PAIR(part, a, b) MMA(part, a, (b).x, 0, 2); MMA(part, a, (b).y, 1, 3)

INLINE void multiply_slab(real lanes[PARTS][MR][NV][4], local const real* a, local const real* b,
                          bool flips_a, bool flips_b) {
  const int term = TILE_X % 4, pair = TILE_Y % 8;
  UNROLLED for (int k = 0; k < KT; k += 4) {
    double2 as[PARTS][MR / 2], bs[PARTS][NV];
    UNROLLED for (int part = 0; part < PARTS; part++) {
      const int line = (k + term) * PARTS + part;
      UNROLLED for (int r = 0; r < MR; r += 2)
        as[part][r / 2] = *(local const double2*)(a + line * A_PITCH + OWN_ROW(r));
      UNROLLED for (int v = 0; v < NV; v++)
        bs[part][v] = *(local const double2*)(b + line * B_PITCH + OWN_COLUMN(v) - 4 * term + 2 * pair);
    }
#if COMPLEX
    UNROLLED for (int r = 0; r < MR / 2; r++) as[1][r] = as_double2(as_ulong2(as[1][r]) ^ (ulong)flips_a << 63);
    UNROLLED for (int v = 0; v < NV; v++) bs[1][v] = as_double2(as_ulong2(bs[1][v]) ^ (ulong)flips_b << 63);
#endif
#define EACH_BLOCK UNROLLED for (int r = 0; r < MR; r += 2) UNROLLED for (int v = 0; v < NV; v++)
    UNROLLED for (int part = 0; part < PARTS; part++) {
      EACH_BLOCK { MMA_PAIR(part, as[0][r / 2], bs[part][v]); }
    }
#if COMPLEX
    EACH_BLOCK { MMA_PAIR(0, -as[1][r / 2], bs[1][v]); }
    EACH_BLOCK { MMA_PAIR(1, as[1][r / 2], bs[0][v]); }
#endif
  }
}

kernel GROUP(THREADS, 1) void gemm_mma(FUSED_ARGUMENTS) {
  real lanes[PARTS][MR][NV][4];
  EACH_SUM UNROLLED for (int l = 0; l < 4; l++) lanes[part][r][v][l] = 0;
#else
kernel GROUP(TN, TM) void gemm_pipelined(FUSED_ARGUMENTS) {
#endif
  const Member m = MEMBER(get_group_id(2) / p.splits);
  const int down = get_num_groups(0);
  const int2 corner = corner_in_bands(get_group_id(1) * down + get_group_id(0), down, get_num_groups(1));
  const int top = corner.y, left = corner.x;
  const uint thread = (get_local_id(1) * TN + get_local_id(0)) % THREADS;
  const Span depth = tile_depth(p, m, top, left, get_group_id(2) % p.splits);
  local a_vec a_slabs[STAGES][A_SLAB / VM];
  local real b_slabs[STAGES][B_SLAB] __attribute__((aligned(sizeof(b_vec))));
  Sums sums;
  EACH_SUM sums[part][r][v] = 0;
  // The first rounds only fetch.
  int side = 1, spare = 0;
  ROLLED for (int front = depth.from - (STAGES - 1) * KT; front < depth.to; front += KT) {
    local real* a_slab = (local real*)a_slabs[side];
    local real* b_slab = b_slabs[side];
    const bool has_slab = front >= depth.from;
    AWAIT_COPIES;
    SYNCHRONISE(THREADS);
    const int ahead = front + (STAGES - 1) * KT;
    if (ahead < depth.to) {
      fetch_slab((local real*)a_slabs[spare], A_PITCH, m.a, a, top, MT, ahead, thread);
      fetch_slab(b_slabs[spare], B_PITCH, m.b, b, left, NT, ahead, thread);
    }
    END_COPIES;
    const bool flips_a = has_slab && needs_conjugating(m.a, top, MT, front);
    const bool flips_b = has_slab && needs_conjugating(m.b, left, NT, front);
#if COMPLEX && !TENSOR
    if (flips_a) conjugate_slab(a_slab, A_PITCH, MT, thread);
    if (flips_b) conjugate_slab(b_slab, B_PITCH, NT, thread);
    if (!ASYNC_COPIES || flips_a || flips_b) SYNCHRONISE(THREADS);
#endif
    if (has_slab) {
#if TENSOR
      multiply_slab(lanes, a_slab, b_slab, flips_a, flips_b);
#else
      UNROLLED for (int k = 0; k < KT; k++)
        MULTIPLY(local, a_slab + k * PARTS * A_PITCH, A_PITCH, b_slab + k * PARTS * B_PITCH, B_PITCH)
#endif
    }
    spare = side;
    side = side + 1 == STAGES ? 0 : side + 1;
  }
  END_OF_ROUNDS;
#if TENSOR
  EACH_SUM sums[part][r][v] = vload4(0, lanes[part][r][v]);
#endif
  write_tile(c, m, top, left, sums, OWN_PARTIALS, PARTIAL_PITCH(p), p.splits > 1);
}
