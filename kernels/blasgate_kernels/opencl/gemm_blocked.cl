// The fused path on a CPU. One work-item takes a block of up to TM x TN register tiles. It copies
// KT terms of both factors into its caches, multiplies them, and goes on to the next KT.

#define TILE_COLUMNS (NV * VW)
#define A_PITCH ((MR + 7) / 8 * 8)
#define B_PITCH ((TILE_COLUMNS + 7) / 8 * 8)

// The group's share of `size`, in whole tiles. All groups get about as much.
INLINE Span own_part(int dimension, int size, int tile) {
  const long tiles = (size + tile - 1) / tile, groups = get_num_groups(dimension);
  const int group = get_group_id(dimension);
  const Span span = {tiles * group / groups * tile, min((int)(tiles * (group + 1) / groups * tile), size)};
  return span;
}

INLINE void prefetch_tile(global const result* c, Member m, int top, int left) {
  c += line_start(m.c, top) + left;
  UNROLLED for (int r = 0; r < MR; r++) {
    UNROLLED for (int j = 0; j < TILE_COLUMNS; j += 64 / sizeof(number)) PREFETCH(c + (long)r * m.c.ld + j);
  }
}

kernel GROUP(1, 1) void gemm_blocked(FUSED_ARGUMENTS) {
  const Member m = MEMBER(get_group_id(2) / p.splits);
  const Span rows = own_part(0, m.c.lines, MR), columns = own_part(1, m.c.length, TILE_COLUMNS);
  const int height = rows.to - rows.from, width = columns.to - columns.from;
  if (!is_written(m.c, rows.from, height, columns.from, width)) return;
  const Span whole = block_depth(p, m, rows.from, height, columns.from, width);
  const Span depth = share(whole, get_group_id(2) % p.splits, p.splits, 8);

  local real8 a_slabs[TM][KT * PARTS * A_PITCH / 8];
  local JOIN(REAL, 16) b_slabs[TN][KT * PARTS * B_PITCH / 16];
  local Sums totals[TM][TN];
  int front = depth.from;
  do {
    const int count = clamp(depth.to - front, 0, KT);
    const bool is_first = front == depth.from, is_last = front + KT >= depth.to;
    ROLLED for (int is_b = 0; is_b < 2; is_b++) {
      const Panels panels = {is_b ? TILE_COLUMNS : MR, is_b ? B_PITCH : A_PITCH, KT};
      local real* target = is_b ? (local real*)b_slabs : (local real*)a_slabs;
      fill_panels(target, panels, is_b ? m.b : m.a, is_b ? b : a, is_b ? columns : rows, front, count);
    }
    ROLLED for (int i = 0, top = rows.from; top < rows.to; i++, top += MR) {
      ROLLED for (int j = 0, left = columns.from; left < columns.to; j++, left += TILE_COLUMNS) {
        if (!is_written(m.c, top, MR, left, TILE_COLUMNS)) continue;
        const Span slab = {front, front + count};
        const Span terms = nonzero_depth(nonzero_depth(slab, m.a, top, MR), m.b, left, TILE_COLUMNS);
        Sums sums;
        if (is_first) { EACH_SUM sums[part][r][v] = 0; }
        else { EACH_SUM sums[part][r][v] = totals[i][j][part][r][v]; }
        if (is_last && p.splits == 1 && p.c_step == 1) prefetch_tile(c, m, top, left);
        local const real* a_step = (local const real*)a_slabs[i] + (terms.from - front) * PARTS * A_PITCH;
        local const real* b_step = (local const real*)b_slabs[j] + (terms.from - front) * PARTS * B_PITCH;
        _Pragma("unroll 2") for (int k = terms.from; k < terms.to; k++) {
          MULTIPLY(local, a_step, A_PITCH, b_step, B_PITCH)
          a_step += PARTS * A_PITCH;
          b_step += PARTS * B_PITCH;
        }
        if (is_last) write_tile(c, m, top, left, sums, OWN_PARTIALS, PARTIAL_PITCH(p), p.splits > 1);
        else { EACH_SUM totals[i][j][part][r][v] = sums[part][r][v]; }
      }
    }
    front += KT;
  } while (front < depth.to);
}
