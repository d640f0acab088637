// The whole product in one launch, for sizes at which packing would not pay.

// Padding by a vector keeps rows aligned, and transposing writes off one memory bank.
#define A_PITCH (MT + VM)
#define B_PITCH (NT + VW)
#define SHARE_TILES SYNCHRONISE(THREADS)

kernel GROUP(TN, TM) void gemm_direct(SCALAR_BUFFERS
    global const stored* a, global const stored* b, global result* c, PRODUCT) {
  const Member m = MEMBER(get_group_id(2));
  const int top = get_group_id(0) * MT, left = get_group_id(1) * NT;
  const int thread = get_local_id(1) * TN + get_local_id(0);
  const Span depth = tile_depth(p, m, top, left, 0);
  local a_vec a_vectors[KT * PARTS * A_PITCH / VM];
  local b_vec b_vectors[KT * PARTS * B_PITCH / VW];
  local real* a_tile = (local real*)a_vectors;
  local real* b_tile = (local real*)b_vectors;
  Sums sums;
  EACH_SUM sums[part][r][v] = 0;
  for (int front = depth.from; front < depth.to; front += KT) {
    stage(a_tile, A_PITCH, m.a, a, top, front, MT, KT, thread, THREADS);
    stage(b_tile, B_PITCH, m.b, b, left, front, NT, KT, thread, THREADS);
    SHARE_TILES;
    for (int k = 0; k < KT; k++)
      MULTIPLY(local, a_tile + k * PARTS * A_PITCH, A_PITCH, b_tile + k * PARTS * B_PITCH, B_PITCH)
    SHARE_TILES;
  }
  END_OF_ROUNDS;
  write_tile(c, m, top, left, sums, 0, 0, false);
}
