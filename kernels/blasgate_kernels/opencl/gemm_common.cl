// What all matrix products share: C = alpha A B' + beta C, with A m by k, B n by k and C's rows
// contiguous. A group computes an MT by NT tile. The grid's third dimension runs over the batch.

// The elements of one of C's rows lie `c_step` apart, which is 1 unless C is seen transposed.
typedef struct { Matrix a, b, c; int k, listed, splits, first_item, c_step; } Product;
typedef struct { number alpha, beta; Matrix a, b, c; int c_step; } Member;

// What C holds.
#if WIDE_OUTPUT
#define result float
#define load_result(p) (*(p))
#define store_result(p, value) (*(p) = (value))
#define load_results(p) VLOAD(0, p)
#define store_results(p, value) VSTORE(value, 0, p)
#else
#define result stored
#define load_result load
#define store_result store
#define load_results load_vec
#define store_results store_vec
#endif

#define PRODUCT global const Item* items, Product p, SCALAR(alpha), SCALAR(beta)
#define MEMBER(index) batch_member(items, p, VALUE(alpha), VALUE(beta), index)

// When there are too few tiles to fill the device, k is split too, and gemm_unpack adds the parts.
#define PARTIAL_PITCH(p) round_up(p.c.length, PARTIAL_STEP)
#define OWN_PARTIALS (partials + partials_offset + get_group_id(2) * p.c.lines * PARTIAL_PITCH(p))
#define FUSED_ARGUMENTS                                                                  \
  SCALAR_BUFFERS global const stored* a, global const stored* b, global result* c,       \
  global number* partials, PRODUCT, int partials_offset

INLINE Member batch_member(global const Item* items, Product p, number alpha, number beta, int index) {
  Member m = {alpha, beta, p.a, p.b, p.c, p.c_step};
#ifdef LIST_IN_PIECES  // only then, since this line makes gemm_local 55% slower on an H200
  items += p.first_item;
#endif
  if (p.listed) {
    m.alpha = items[index].alpha;
    m.beta = items[index].beta;
  }
  m.a.offset += p.listed ? items[index].offset[0] : index * p.a.stride;
  m.b.offset += p.listed ? items[index].offset[1] : index * p.b.stride;
  m.c.offset += p.listed ? items[index].offset[2] : index * p.c.stride;
  return m;
}

// The first column and row of a tile. Successive ones stay within a band of rows, so that those
// which run together share much of both factors.
INLINE int2 corner_in_bands(uint turn, uint down, uint across) {
  const uint band = 16, within = turn % (band * across);
  const uint first = turn / (band * across) * band, height = min(down - first, band);
  return (int2)(within / height * NT, (first + within % height) * MT);
}

INLINE bool is_written(Matrix c, int top, int rows, int left, int columns) {
  return left - (top + rows - 1) <= c.above && top - (left + columns - 1) <= c.below;
}

// Narrows a span of k to where these rows of a triangular factor are not zero.
INLINE Span nonzero_depth(Span depth, Matrix m, int top, int rows) {
  if (!m.mirror) {
    depth.from = max(depth.from, top - (m.across ? m.above : m.below));
    depth.to = min(depth.to, top + rows + (m.across ? m.below : m.above));
  }
  return depth;
}

// The part of k that a block of C sums.
INLINE Span block_depth(Product p, Member m, int top, int rows, int left, int columns) {
  const Span all = {0, equal(m.alpha, ZERO) || !is_written(m.c, top, rows, left, columns) ? 0 : p.k};
  return nonzero_depth(nonzero_depth(all, m.a, top, rows), m.b, left, columns);
}

// The share of that for one of a tile's groups, from a multiple of KT on.
INLINE Span tile_depth(Product p, Member m, int top, int left, int split) {
  Span depth = block_depth(p, m, top, MT, left, NT);
  depth.from = depth.from / KT * KT;
  return share(depth, split, p.splits, KT);
}

#ifdef MESA  // llvmpipe 22.3 leaves the outer one of the nested loops below after its first turn
#define NESTED false
#else
#define NESTED true
#endif

// One work-item alone gets nested loops, which a CPU compiler vectorises.
#define EACH(outer, OUTER, inner, INNER, body)                              \
  if (NESTED && threads == 1) {                                             \
    ROLLED for (int outer = 0; outer < OUTER; outer++)                      \
      for (int inner = 0; inner < INNER; inner++) { body; }                 \
  } else {                                                                  \
    for (int turn = 0; turn < (OUTER * INNER + threads - 1) / threads; turn++) { \
      const uint e = turn * threads + thread;                               \
      const int outer = e / INNER, inner = e % INNER;                       \
      if (OUTER * INNER % threads == 0 || outer < OUTER) { body; }          \
    }                                                                       \
  }

INLINE void put(local real* at, int pitch, number value) {
#if COMPLEX
  at[pitch] = value.y;
#endif
  at[0] = real_part(value);
}

#ifdef POCL_5  // its compiler crashes if a group branches among the loops below
#define QUICKLY (threads == 1)
#else
#define QUICKLY true
#endif

// Copies rows x depth elements into tile[k][part][row], zero-padded. Real and imaginary parts
// lie apart so that the product runs on real vectors alone.
INLINE void stage(local real* tile, const int pitch, Matrix m, global const stored* data, int top,
                  int front, const int rows, const int depth, int thread, const int threads) {
#define PUT(value) put(tile + k * PARTS * pitch + row, pitch, value)
  const bool off_diagonal = top >= front + depth || front >= top + rows;
  if (off_diagonal) m = facing(m, top, front);
  const int line = m.across ? front : top, lines = m.across ? depth : rows;
  const int position = m.across ? top : front, positions = m.across ? rows : depth;
  const bool plain = (off_diagonal || !(m.mirror || m.unit)) &&
                     holds(m, line, position + positions - 1) && holds(m, line + lines - 1, position);
  const int lines_left = m.lines - line, positions_left = m.length - position;
  global const stored* corner = data + line_start(m, line) + position;
#define FETCH(i, j) conjugate_if(m.conjugate, load(corner + (i) * m.ld + (j)))
#define FETCH_INSIDE(i, j) ((i) < lines_left && (j) < positions_left ? FETCH(i, j) : ZERO)
  if (QUICKLY && plain && lines <= lines_left && positions <= positions_left) {
    if (m.across) { EACH(k, depth, row, rows, PUT(FETCH(k, row))) }
    else { EACH(row, rows, k, depth, PUT(FETCH(row, k))) }
  } else if (QUICKLY && holds_all(m)) {
    if (m.across) { EACH(k, depth, row, rows, PUT(FETCH_INSIDE(k, row))) }
    else { EACH(row, rows, k, depth, PUT(FETCH_INSIDE(row, k))) }
  } else {
    ROLLED for (uint e = thread; e < rows * depth; e += threads) {
      const int k = e / rows, row = e % rows;
      PUT(element(m, data, top + row, front + k));
    }
  }
}

INLINE void write_element(global result* c, Member m, int row, int column, number sum) {
  if (row >= m.c.lines || column >= m.c.length || !holds(m.c, row, column)) return;
  c += line_start(m.c, row) + (long)column * m.c_step;
  const bool real_only = m.c.mirror == HERMITIAN && row == column;
  number value = equal(m.alpha, ZERO) ? ZERO : times(m.alpha, sum);
  if (!equal(m.beta, ZERO)) value += scaled(m.beta, real_only ? without_imaginary(load_result(c)) : load_result(c));
  store_result(c, real_only ? without_imaginary(value) : value);
}
