// What all matrix products share: C = alpha A B' + beta C, with A m by k, B n by k and C's rows
// contiguous. A group computes an MT by NT tile. The grid's third dimension runs over the batch.

typedef struct { Matrix a, b, c; int k, listed, splits, first_item; } Product;
typedef struct { number alpha, beta; Matrix a, b, c; } Member;

#define SCALARS global const Item* items, Product p, number alpha, number beta

INLINE Member batch_member(SCALARS, int index) {
  Member m = {alpha, beta, p.a, p.b, p.c};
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

INLINE bool tile_is_written(Matrix c, int top, int left) {
  return left - (top + MT - 1) <= c.above && top - (left + NT - 1) <= c.below;
}

// Narrows a span of k to where these rows of a triangular factor are not zero.
INLINE Span nonzero_depth(Span depth, Matrix m, int top, int rows) {
  if (!m.mirror) {
    depth.from = max(depth.from, top - (m.across ? m.above : m.below));
    depth.to = min(depth.to, top + rows + (m.across ? m.below : m.above));
  }
  return depth;
}

// The part of k that this tile sums, from a multiple of KT on.
INLINE Span tile_depth(Product p, Member m, int top, int left, int split) {
  Span depth = {0, equal(m.alpha, ZERO) || !tile_is_written(m.c, top, left) ? 0 : p.k};
  depth = nonzero_depth(nonzero_depth(depth, m.a, top, MT), m.b, left, NT);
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
  if (m.mirror && off_diagonal && !holds(m, m.across ? front : top, m.across ? top : front)) {
    m.across = !m.across;
    m.conjugate ^= m.mirror == HERMITIAN;
  }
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
  } else if (QUICKLY && !(m.mirror || m.unit) && m.below >= m.lines - 1 && m.above >= m.length - 1) {
    if (m.across) { EACH(k, depth, row, rows, PUT(FETCH_INSIDE(k, row))) }
    else { EACH(row, rows, k, depth, PUT(FETCH_INSIDE(row, k))) }
  } else {
    ROLLED for (uint e = thread; e < rows * depth; e += threads) {
      const int k = e / rows, row = e % rows;
      PUT(element(m, data, top + row, front + k));
    }
  }
}

INLINE void write_element(global stored* c, Member m, int row, int column, number sum) {
  if (row >= m.c.lines || column >= m.c.length || !holds(m.c, row, column)) return;
  c += line_start(m.c, row) + column;
  const bool real_only = m.c.mirror == HERMITIAN && row == column;
  number value = equal(m.alpha, ZERO) ? ZERO : times(m.alpha, sum);
  if (!equal(m.beta, ZERO)) value += scaled(m.beta, real_only ? without_imaginary(load(c)) : load(c));
  store(c, real_only ? without_imaginary(value) : value);
}
