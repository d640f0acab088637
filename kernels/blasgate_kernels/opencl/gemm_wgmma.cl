// The fused path for half on NVIDIA's Hopper. Each of WM groups of four warps holds 64 x NT sums,
// and its tensor cores read both factors from local memory, whichever way they lie.
//
// OpenCL's compiler cannot target these instructions, nor that much local memory. So they are
// comments here, and hopper.py brings them to life and gives `pool` its POOL_BYTES.

#define HOPPER(instruction) "// hopper: " instruction "\n"
#define THREADS (128 * WM)
#define SUMS (NT / 2)
// A slab is blocks of 64 lines by 64 elements. In line i, piece j of 16 bytes lies at j ^ (i % 8).
#define BLOCK_BYTES 8192
#define STAGE_BYTES ((MT + NT) / 64 * BLOCK_BYTES)
#define C_PITCH (NT + 8)

INLINE void fetch_slab(uint to, Matrix m, const bool across, global const half* data, int top,
                       const int rows, int front) {
  const uint thread = get_local_id(0), piece = thread % 8, own_line = thread / 8;
  const int line = (across ? front : top) + own_line, position = (across ? top : front) + 8 * piece;
  to += own_line * 128 + (piece ^ own_line % 8) * 16;
  data += m.offset + (long)line * m.ld + position;
  UNROLLED for (int block = 0; block < rows / 64; block++) {
    const int down = across ? 0 : 64 * block, along = across ? 64 * block : 0;
    const int bytes = 2 * clamp(m.length - position - along, 0, 8);
    UNROLLED for (int i = 0; i < 64; i += THREADS / 8) {
      asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to + block * BLOCK_BYTES + i * 128),
                   "l"(data + (long)(down + i) * m.ld + along), "r"(line + down + i < m.lines ? bytes : 0));
    }
  }
}

// Where 16 terms lie: the address, the bytes between blocks and between 8 lines, and the swizzle.
INLINE ulong descriptor(uint slab, const bool across, int step) {
  const uint address = slab + step * (across ? 16 * 128 : 32);
  return (address & 0x3FFFF) >> 4 | (ulong)(across ? BLOCK_BYTES >> 4 : 1) << 16 | (1024UL >> 4) << 32 | 1UL << 62;
}

INLINE void write_eight(global result* c, Member m, int row, int column, float8 sum) {
  global result* target = c + line_start(m.c, row) + column;
  const Span span = held(m.c, row);
  if (m.c_step == 1 && column >= span.from && column + 8 <= span.to && (size_t)target % (8 * sizeof(result)) == 0) {
    const vec value = m.alpha * sum;
    store_results(target, m.beta == 0 ? value : value + m.beta * load_results(target));
    return;
  }
  const Lanes lanes = {sum};
  UNROLLED for (int l = 0; l < 8; l++) write_element(c, m, row, column + l, lanes.at[l]);
}

kernel GROUP(THREADS, 1) void gemm_wgmma(FUSED_ARGUMENTS) {
  const Member m = MEMBER(get_group_id(2) / p.splits);
  const int2 corner = tile_corner();
  const int top = corner.y, left = corner.x, thread = get_local_id(0);
  if (!is_written(m.c, top, MT, left, NT)) return;
  const Span depth = tile_depth(p, m, top, left, get_group_id(2) % p.splits);
  const int slabs = max(depth.to - depth.from + KT - 1, 0) / KT;
  local float pool[4096] __attribute__((aligned(1024)));
  const uint stages = (uint)(size_t)pool;
  float sums[SUMS];
  UNROLLED for (int i = 0; i < SUMS; i++) sums[i] = 0;

#define FETCH_STAGE(slab, side)                                                                    \
  if ((slab) < slabs) {                                                                            \
    const int front = depth.from + (slab) * KT;                                                    \
    fetch_slab(stages + (side) * STAGE_BYTES, m.a, A_ACROSS, a, top, MT, front);                   \
    fetch_slab(stages + (side) * STAGE_BYTES + MT * 128, m.b, B_ACROSS, b, left, NT, front);       \
  }                                                                                                \
  asm volatile("cp.async.commit_group;");
  // Two stages are in use at a time: one is multiplied while the next is queued behind it.
  UNROLLED for (int slab = 0; slab < STAGES - 2; slab++) { FETCH_STAGE(slab, slab) }
  ROLLED for (int slab = 0, side = 0, spare = STAGES - 2; slab < slabs; slab++) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 3) : "memory");
    asm volatile(HOPPER("fence.proxy.async.shared::cta;") ::: "memory");
    BARRIER;
    const uint a_slab = stages + side * STAGE_BYTES + thread / 128 * BLOCK_BYTES;
    const uint b_slab = stages + side * STAGE_BYTES + MT * 128;
    asm volatile(HOPPER("wgmma.fence.sync.aligned;") ::: "memory");
    UNROLLED for (int step = 0; step < KT / 16; step++) {
      asm volatile(HOPPER(WGMMA) : WGMMA_SUMS
                   : "l"(descriptor(a_slab, A_ACROSS, step)), "l"(descriptor(b_slab, B_ACROSS, step)));
    }
    asm volatile(HOPPER("wgmma.commit_group.sync.aligned;") ::: "memory");
    FETCH_STAGE(slab + STAGES - 2, spare)
    asm volatile(HOPPER("wgmma.wait_group.sync.aligned 1;") ::: "memory");
    side = side + 1 == STAGES ? 0 : side + 1;
    spare = spare + 1 == STAGES ? 0 : spare + 1;
  }
  asm volatile(HOPPER("wgmma.wait_group.sync.aligned 0;") : WGMMA_SUMS :: "memory");
  BARRIER;

  // Through local memory, so that each work-item writes eight neighbours.
  local float* own = pool + (thread / 32 * 16 + thread % 32 / 4) * C_PITCH + thread % 4 * 2;
  UNROLLED for (int i = 0; i < SUMS; i += 2)
    *(local float2*)(own + i / 2 % 2 * 8 * C_PITCH + i / 4 * 8) = (float2)(sums[i], sums[i + 1]);
  BARRIER;
  const int column = thread % (NT / 8) * 8, rows = min(MT, m.c.lines - top);
  if (left + column >= m.c.length) return;
  _Pragma("unroll 2") for (int row = thread / (NT / 8); row < rows; row += THREADS / (NT / 8)) {
    local const float4* at = (local const float4*)(pool + row * C_PITCH + column);
    const float8 sum = (float8)(at[0], at[1]);
    if (p.splits > 1) *(global float8*)(OWN_PARTIALS + (long)(top + row) * PARTIAL_PITCH(p) + left + column) = sum;
    else write_eight(c, m, top + row, left + column, sum);
  }
}
