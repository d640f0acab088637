// The fused path for half on NVIDIA's Hopper. A group stays for tile after tile. Its last warp has
// the copy engine fetch slabs into a ring of STAGES. Each four of the others hold 64 x NT sums, and
// their tensor cores read both factors from that ring, whichever way they lie.

#define WARPS (4 * WM)  // that multiply
#define SUMS (NT / 2)
#define BLOCK_BYTES 8192  // 64 lines of 64 halves
#define STAGE_BYTES ((MT + NT) / 64 * BLOCK_BYTES)
// Sums are staged in rows of 64, whose runs of eight are shuffled to spread them over the banks.
#define C_PITCH 64
#define SHUFFLED(row, column) ((row) * C_PITCH + ((column) ^ (row) % 4 * 8))

typedef struct { int index, top, left, front, slabs; Member m; } Tile;  // `index` is of its member and part
typedef struct { int side, phase; } Ring;

INLINE Ring next(Ring ring) {
  const Ring following = {ring.side + 1 == STAGES ? 0 : ring.side + 1, ring.phase ^ (ring.side + 1 == STAGES)};
  return following;
}

INLINE Tile tile_at(Product p, number alpha, number beta, int turn) {
  const int down = (p.c.lines + MT - 1) / MT, across = (p.c.length + NT - 1) / NT, index = turn / (down * across);
  const int2 corner = corner_in_bands(turn % (down * across), down, across);
  p.listed = false;
  const Member m = batch_member(0, p, alpha, beta, index / p.splits);
  const Span depth = tile_depth(p, m, corner.y, corner.x, index % p.splits);
  const Tile tile = {index, corner.y, corner.x, depth.from, max(depth.to - depth.from + KT - 1, 0) / KT, m};
  return tile;
}

INLINE void fetch_slab(uint to, global const uchar* map, const bool across, int top, const int rows, int front,
                       int member, uint barrier) {
  if (across) {
    UNROLLED for (int i = 0; i < rows / 64; i++)
      fetch_box(to + i * BLOCK_BYTES, map, top + 64 * i, front, member, barrier);
  } else {
    fetch_box(to, map, front, top, member, barrier);
  }
}

// Where 16 terms lie: the address, the bytes between blocks and between 8 lines, and the swizzle.
INLINE ulong descriptor(uint slab, const bool across, int step) {
  const uint address = slab + step * (across ? 16 * 128 : 32);
  return (address & 0x3FFFF) >> 4 | (ulong)(across ? BLOCK_BYTES >> 4 : 1) << 16 | (1024UL >> 4) << 32 | 1UL << 62;
}

// A warp writes its 16 x 64 sums in `staged`, each lane eight neighbours at a time.
INLINE void write_staged(global result* c, global number* partial, Product p, Member m, local const float* staged,
                         int top, int left, bool is_whole) {
  const int row = get_local_id(0) % 32 / 8, column = get_local_id(0) % 8 * 8;
  staged += SHUFFLED(row, column);
  top += row;
  left += column;
#define FOUR_AT(i) ((local const float4*)(staged + i * C_PITCH))
#define EIGHT_AT(i) (float8)(FOUR_AT(i)[0], FOUR_AT(i)[1])
  if (is_whole) {
    if (left >= m.c.length) return;
    c += line_start(m.c, top) + left;
    UNROLLED for (int i = 0; i < 16; i += 4) {
      global result* target = c + (long)i * m.c.ld;
      const vec value = m.alpha * EIGHT_AT(i);
      if (top + i < m.c.lines) store_results(target, m.beta == 0 ? value : value + m.beta * load_results(target));
    }
    return;
  }
  ROLLED for (int i = 0; i < min(16, m.c.lines - top) && left < m.c.length; i += 4) {
    if (p.splits > 1) *(global float8*)(partial + (long)(top + i) * PARTIAL_PITCH(p) + left) = EIGHT_AT(i);
    else ROLLED for (int l = 0; l < 8; l++) write_element(c, m, top + i, left + l, staged[i * C_PITCH + l]);
  }
}

kernel GROUP(32 * WARPS + 32, 1) void gemm_wgmma(FUSED_ARGUMENTS, int maps_offset, int members, int tiles) {
  READ(alpha); READ(beta);
  local float pool[4096] __attribute__((aligned(1024)));  // hopper.py makes it POOL_BYTES
  const int warp = own_warp(), lane = get_local_id(0) % 32;
  local float* staged = pool + STAGES * STAGE_BYTES / 4 + warp * 16 * C_PITCH;
  const uint stages = (uint)(size_t)pool, full = stages + POOL_BYTES - 16 * STAGES, empty = full + 8 * STAGES;
  global uchar* maps = (global uchar*)(partials + maps_offset) + 256 * get_group_id(0);
  if (warp == WARPS) {
    write_map(maps, (local uint*)pool, a, p.a, members, A_ACROSS ? 64 : MT);
    write_map(maps + 128, (local uint*)pool + 32, b, p.b, members, B_ACROSS ? 64 : NT);
  } else if (get_local_id(0) < STAGES) {
    start_barrier(full + 8 * lane, 1);
    start_barrier(empty + 8 * lane, WARPS);
  }
  asm volatile(HOPPER("fence.proxy.async.shared::cta;") ::: "memory");
  BARRIER;

  Ring ring = {0, 0};
  if (warp == WARPS) {
    for (int turn = get_group_id(0); turn < tiles && lane == 0; turn += get_num_groups(0)) {
      const Tile tile = tile_at(p, alpha, beta, turn);
      const int member = tile.index / p.splits;
      ROLLED for (int slab = 0; slab < tile.slabs; slab++, ring = next(ring)) {
        const uint to = stages + ring.side * STAGE_BYTES, barrier = full + 8 * ring.side;
        const int front = tile.front + slab * KT;
        await_phase(empty + 8 * ring.side, ring.phase ^ 1);
        arrive_expecting(barrier, STAGE_BYTES);
        fetch_slab(to, maps, A_ACROSS, tile.top, MT, front, p.a.stride ? member : 0, barrier);
        fetch_slab(to + MT * 128, maps + 128, B_ACROSS, tile.left, NT, front, p.b.stride ? member : 0, barrier);
      }
    }
    return;
  }
  for (int turn = get_group_id(0); turn < tiles; turn += get_num_groups(0)) {
    const Tile tile = tile_at(p, alpha, beta, turn);
    const Member m = tile.m;
    if (!is_written(m.c, tile.top, MT, tile.left, NT)) continue;
    float sums[SUMS];
    UNROLLED for (int i = 0; i < SUMS; i++) sums[i] = 0;
    int previous = 0;
    ROLLED for (int slab = 0; slab < tile.slabs; slab++, ring = next(ring)) {
      const uint a_slab = stages + ring.side * STAGE_BYTES + warp / 4 * BLOCK_BYTES;
      const uint b_slab = stages + ring.side * STAGE_BYTES + MT * 128;
      await_phase(full + 8 * ring.side, ring.phase);
      asm volatile(HOPPER("wgmma.fence.sync.aligned;") ::: "memory");
      UNROLLED for (int step = 0; step < KT / 16; step++) {
        asm volatile(HOPPER(WGMMA) : WGMMA_SUMS
                     : "l"(descriptor(a_slab, A_ACROSS, step)), "l"(descriptor(b_slab, B_ACROSS, step)));
      }
      // This slab stays queued, so that the tensor cores never pause.
      asm volatile(HOPPER("wgmma.commit_group.sync.aligned;") HOPPER("wgmma.wait_group.sync.aligned 1;") ::: "memory");
      if (slab > 0 && lane == 0) arrive(empty + 8 * previous);
      previous = ring.side;
    }
    asm volatile(HOPPER("wgmma.wait_group.sync.aligned 0;") : WGMMA_SUMS :: "memory");
    if (tile.slabs > 0 && lane == 0) arrive(empty + 8 * previous);

    const int top = tile.top + 16 * warp;
    if (top >= m.c.lines) continue;
    global number* partial = partials + partials_offset + (long)tile.index * p.c.lines * PARTIAL_PITCH(p);
    const bool is_aligned = (size_t)(c + m.c.offset) % (8 * sizeof(result)) == 0 && (m.c.ld | m.c.length) % 8 == 0;
    UNROLLED for (int chunk = 0; chunk < NT / 64; chunk++) {
      const int left = tile.left + 64 * chunk;
      UNROLLED for (int i = 0; i < 32; i += 2) {
        local float* at = staged + SHUFFLED(lane / 4, i / 4 * 8) + i / 2 % 2 * 8 * C_PITCH + lane % 4 * 2;
        *(local float2*)at = (float2)(sums[32 * chunk + i], sums[32 * chunk + i + 1]);
      }
      SYNC_WARP;
      const bool is_held = holds(m.c, top, min(left + 64, m.c.length) - 1) &&
                           holds(m.c, min(top + 16, m.c.lines) - 1, left);
      write_staged(c, partial, p, m, staged, top, left, is_aligned && is_held && m.c_step == 1 && p.splits == 1);
      SYNC_WARP;
    }
  }
}
