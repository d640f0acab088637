// Where an operand's elements lie. The structs mirror those of views.py.

typedef struct { int offset, inc, stride; } Vector;

// Every storage is a run of lines, each contiguous in memory. Line i holds the positions from
// i - below to i + above. Band storage only changes ld; packed lines grow or shrink by `taper`.
typedef struct {
  int offset, ld, taper, stride;
  int lines, length, below, above;
  int across;  // lines are columns, not rows
  int conjugate, mirror, unit;
} Matrix;
#define HERMITIAN 2

// One member of a batch that lists its own scalars and offsets.
typedef struct { number alpha, beta; int offset[4]; } Item;

typedef struct { int from, to; } Span;

INLINE int round_up(int value, int step) { return (value + step - 1) / step * step; }

INLINE long line_start(Matrix m, int line) {
  return m.offset + (long)line * m.ld + m.taper * ((long)line * (line - 1) / 2);
}

INLINE Span held(Matrix m, int line) {
  const Span span = {max(line - m.below, 0), min(line + m.above + 1, m.length)};
  return span;
}

INLINE bool holds(Matrix m, int line, int position) {
  return position - line <= m.above && line - position <= m.below;
}

INLINE bool holds_all(Matrix m) {
  return !m.unit && !m.mirror && m.below >= m.lines - 1 && m.above >= m.length - 1;
}

// The view through which an element off the diagonal is read: its mirror image, if it is not held.
INLINE Matrix facing(Matrix m, int row, int column) {
  if (m.mirror && !holds(m, m.across ? column : row, m.across ? row : column)) {
    m.across = !m.across;
    m.conjugate ^= m.mirror == HERMITIAN;
  }
  return m;
}

// This part's share of a span, cut at multiples of `step`.
INLINE Span share(Span all, int part, int parts, int step) {
  const int base = all.from / step * step;
  const int size = round_up((max(all.to - base, 0) + parts - 1) / parts, step);
  const Span span = {max(base + part * size, all.from), min(base + (part + 1) * size, all.to)};
  return span;
}

// Any element of the matrix that the storage stands for; zero beyond its edges.
INLINE number element(Matrix m, global const stored* data, int row, int column) {
  int line = m.across ? column : row, position = m.across ? row : column;
  if (line >= m.lines || position >= m.length) return ZERO;
  if (m.unit && line == position) return ONE;
  bool flip = m.conjugate;
  if (m.mirror && !holds(m, line, position)) {
    const int other = line;
    line = position;
    position = other;
    flip ^= m.mirror == HERMITIAN;
  }
  if (!holds(m, line, position)) return ZERO;
  const number value = load(data + line_start(m, line) + position);
  if (m.mirror == HERMITIAN && line == position) return without_imaginary(value);
  return conjugate_if(flip, value);
}

// Folds `count` (a power of two) values that lie `step` apart in local memory into the first.
// `own` points at this work-item's value, which is number `index` among them.
#define FOLD(merge, own, index, count, step)                             \
  for (int reach = (count) / 2; reach > 0; reach /= 2) {                 \
    BARRIER;                                                             \
    if ((index) < reach) *(own) = merge(*(own), (own)[reach * (step)]);  \
  }
#define PLUS(a, b) ((a) + (b))
