// The main kernel on NVIDIA's tensor cores, for half (summed in float) and double. Each of WM x WN
// warps holds FM x FN blocks of 16 x 16, fed by STAGES slabs that are copied asynchronously.

#define THREADS (32 * WM * WN)
#define A_SLAB (KT / KF * MT / 16 * 32)
#define B_SLAB (KT / KF * NT / 16 * 32)

#if HALF
typedef uint4 fragment;
#define MMA(d, a, low, high)                                                                   \
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "                                     \
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                  \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                         \
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(low), "r"(high))
#define MMA_PAIR(left, right, a, b) MMA(left, a, b.x, b.y); MMA(right, a, b.z, b.w)
#else
typedef double2 fragment;
#define MMA(d, a, b)                                                                           \
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "                                      \
      "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"                                           \
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3]) : "d"(a.x), "d"(a.y), "d"(b))
#define MMA_PAIR(left, right, a, b) MMA(left, a, b.x); MMA(right, a, b.y)
#endif

INLINE void fetch_slab(local fragment* to, global const fragment* from, const int size) {
  UNROLLED for (int s = 0; s < (size + THREADS - 1) / THREADS; s++) {
    const int e = s * THREADS + get_local_id(0);
    if (size % THREADS == 0 || e < size)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(size_t)(to + e)), "l"(from + e));
  }
}

#define EACH_BLOCK \
  UNROLLED for (int i = 0; i < FM; i++) UNROLLED for (int j = 0; j < 2 * FN; j++)

kernel GROUP(THREADS, 1) void gemm_tensor(SCALAR_BUFFERS
    global const packed* panels, global result* c, PRODUCT, int panels_offset) {
  const int member = get_group_id(2), top = get_group_id(0) * MT, left = get_group_id(1) * NT;
  const int lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
  const Span depth = tile_depth(p, MEMBER(member), top, left, 0);
  const int slabs = (depth.to - depth.from + KT - 1) / KT;
  panels += panels_offset;
  global const fragment* a = (global const fragment*)(
      panels + panel_start(p, member, get_num_groups(2), true, get_group_id(0)) + (long)depth.from * MT);
  global const fragment* b = (global const fragment*)(
      panels + panel_start(p, member, get_num_groups(2), false, get_group_id(1)) + (long)depth.from * NT);

  local fragment stages[STAGES][A_SLAB + B_SLAB];
  real sums[FM][2 * FN][4];
  EACH_BLOCK UNROLLED for (int e = 0; e < 4; e++) sums[i][j][e] = 0;
#define FETCH_STAGE(slab, side)                                      \
  if ((slab) < slabs) {                                              \
    fetch_slab(stages[side], a + (slab) * A_SLAB, A_SLAB);           \
    fetch_slab(stages[side] + A_SLAB, b + (slab) * B_SLAB, B_SLAB);  \
  }                                                                  \
  asm volatile("cp.async.commit_group;");
  UNROLLED for (int slab = 0; slab < STAGES - 1; slab++) { FETCH_STAGE(slab, slab) }
#define AWAIT_STAGE                                                   \
  asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory"); \
  BARRIER;
#define READ_FRAGMENTS(side, step)                                                           \
  UNROLLED for (int i = 0; i < FM; i++)                                                      \
    next_a[i] = stages[side][((step) * MT / 16 + warp / WN * FM + i) * 32 + lane];           \
  UNROLLED for (int j = 0; j < FN; j++)                                                      \
    next_b[j] = stages[side][A_SLAB + ((step) * NT / 16 + warp % WN * FN + j) * 32 + lane];
  // Fragments are read one step ahead, so that the tensor cores never wait for local memory.
  fragment as[FM], bs[FN], next_a[FM], next_b[FN];
  AWAIT_STAGE
  READ_FRAGMENTS(0, 0)
  _Pragma("unroll 2") for (int slab = 0, side = 0, spare = STAGES - 1; slab < slabs; slab++) {
    FETCH_STAGE(slab + STAGES - 1, spare)
    UNROLLED for (int step = 1; step <= KT / KF; step++) {
      UNROLLED for (int i = 0; i < FM; i++) as[i] = next_a[i];
      UNROLLED for (int j = 0; j < FN; j++) bs[j] = next_b[j];
      if (step == KT / KF) {
        spare = side;
        side = side + 1 == STAGES ? 0 : side + 1;
        AWAIT_STAGE
      }
      READ_FRAGMENTS(side, step % (KT / KF))
      UNROLLED for (int i = 0; i < FM; i++) UNROLLED for (int j = 0; j < FN; j++) {
        MMA_PAIR(sums[i][2 * j], sums[i][2 * j + 1], as[i], bs[j]);
      }
    }
  }

  const Member m = MEMBER(member);
  const int row = top + warp / WN * FM * 16 + lane / 4, column = left + warp % WN * FN * 16 + lane % 4 * 4;
  const bool whole = top + MT <= m.c.lines && left + NT <= m.c.length && (m.c.offset | m.c.ld) % 4 == 0 &&
                     holds(m.c, top, left + NT - 1) && holds(m.c, top + MT - 1, left);
  if (whole) {
    c += line_start(m.c, row) + column;
    EACH_BLOCK {
      const int e = j % 2 * 2, pair = j - j % 2;
      global result* target = c + (i * 16 + e * 4) * m.c.ld + pair * 8;
      const vec value = m.alpha * (vec)(sums[i][pair][e], sums[i][pair][e + 1], sums[i][pair + 1][e],
                                        sums[i][pair + 1][e + 1]);
      store_results(target, m.beta == 0 ? value : value + m.beta * load_results(target));
    }
  } else {
    real copy[FM * 2 * FN * 4];
    EACH_BLOCK UNROLLED for (int e = 0; e < 4; e++) copy[(i * 2 * FN + j) * 4 + e] = sums[i][j][e];
    ROLLED for (int e = 0; e < FM * 2 * FN * 4; e++) {
      const int i = e / (8 * FN), j = e / 4 % (2 * FN);
      write_element(c, m, row + i * 16 + e / 2 % 2 * 8, column + j / 2 * 16 + j % 2 * 2 + e % 2, copy[e]);
    }
  }
}
