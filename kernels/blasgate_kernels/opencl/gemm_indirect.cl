// The main kernels of the indirect path, on packed panels.

#define MAIN_ARGUMENTS \
  SCALAR_BUFFERS global const real* restrict panels, global result* c, global number* partials, PRODUCT, \
  int partials_offset, int panels_offset

#define BEGIN_TILE                                                                              \
  const int member = get_group_id(2) / p.splits, members = get_num_groups(2) / p.splits;        \
  const int top = get_group_id(0) * MT, left = get_group_id(1) * NT;                            \
  const Span depth =                                                                            \
      tile_depth(p, MEMBER(member), top, left, get_group_id(2) % p.splits); \
  panels += panels_offset;                                                                      \
  global const real* a =                                                                        \
      panels + panel_start(p, member, members, true, get_group_id(0)) + (long)depth.from * PARTS * MT;  \
  global const real* b =                                                                        \
      panels + panel_start(p, member, members, false, get_group_id(1)) + (long)depth.from * PARTS * NT; \
  Sums sums;                                                                                    \
  EACH_SUM sums[part][r][v] = 0;

#define END_TILE write_tile(c, MEMBER(member), top, left, sums, OWN_PARTIALS, PARTIAL_PITCH(p), p.splits > 1);

#if !STAGED
// Straight from the panels into registers: for devices whose caches do the staging.
kernel GROUP(TN, TM) void gemm_register(MAIN_ARGUMENTS) {
  BEGIN_TILE
  _Pragma("unroll 2") for (int k = depth.from; k < depth.to; k++) {
    MULTIPLY(global, a, MT, b, NT)
    PREFETCH(a + 64 * PARTS * MT);
    a += PARTS * MT;
    b += PARTS * NT;
  }
  END_TILE
}

#else
#define A_SLAB (KT * PARTS * MT / VM)
#define B_SLAB (KT * PARTS * NT / VW)
#define EACH_SHARE(SLAB) \
  UNROLLED for (int s = 0; s < (SLAB + THREADS - 1) / THREADS; s++) \
    if (SLAB % THREADS == 0 || s * THREADS + thread < SLAB)

// Through local memory, double-buffered: the next slab is fetched while this one is multiplied.
kernel GROUP(TN, TM) void gemm_local(MAIN_ARGUMENTS) {
  BEGIN_TILE
  const int thread = get_local_id(1) * TN + get_local_id(0);
  local a_vec a_slabs[2][A_SLAB];
  local b_vec b_slabs[2][B_SLAB];
  a_vec a_next[(A_SLAB + THREADS - 1) / THREADS];
  b_vec b_next[(B_SLAB + THREADS - 1) / THREADS];
#define FETCH_SLABS                                                                   \
  EACH_SHARE(A_SLAB) a_next[s] = ((global const a_vec*)a)[s * THREADS + thread];      \
  EACH_SHARE(B_SLAB) b_next[s] = ((global const b_vec*)b)[s * THREADS + thread];      \
  a += KT * PARTS * MT;                                                               \
  b += KT * PARTS * NT;
  if (depth.from < depth.to) { FETCH_SLABS }
  for (int front = depth.from, side = 0; front < depth.to; front += KT, side ^= 1) {
    EACH_SHARE(A_SLAB) a_slabs[side][s * THREADS + thread] = a_next[s];
    EACH_SHARE(B_SLAB) b_slabs[side][s * THREADS + thread] = b_next[s];
    BARRIER;
    if (front + KT < depth.to) { FETCH_SLABS }
    local const real* a_slab = (local const real*)a_slabs[side];
    local const real* b_slab = (local const real*)b_slabs[side];
    UNROLLED for (int k = 0; k < KT; k++)
      MULTIPLY(local, a_slab + k * PARTS * MT, MT, b_slab + k * PARTS * NT, NT)
  }
  END_OF_ROUNDS;
  END_TILE
}
#endif
