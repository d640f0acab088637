// One work-item copies a block of a matrix into panels in local memory, each [k][part][row], with
// vector moves. Rows beyond the matrix get any finite or repeated value, and must not be used.

typedef JOIN(REAL, 8) real8;
typedef struct { int rows, pitch, depth; } Panels;  // `pitch` is `rows`, rounded up to 8
#define RUN (8 / PARTS)  // the elements in a real8

INLINE real8 load_run(global const stored* p) {
#if HALF
  return vload_half8(0, p);
#else
  return vload8(0, (global const real*)p);
#endif
}

INLINE void transpose_8x8(real8 v[8]) {
  UNROLLED for (int round = 0; round < 3; round++) {
    real8 next[8];
    UNROLLED for (int i = 0; i < 4; i++) {
      next[i] = (real8)(v[2 * i].even, v[2 * i + 1].even);
      next[i + 4] = (real8)(v[2 * i].odd, v[2 * i + 1].odd);
    }
    UNROLLED for (int i = 0; i < 8; i++) v[i] = next[i];
  }
}

// Eight rows by RUN terms, where a line has the terms of one row. The last row stands for the rest.
INLINE void copy_from_rows(real8 v[8], global const stored* corner, long ld, int rows) {
  UNROLLED for (int r = 0; r < 8; r++) {
    global const stored* line = corner + min(r, rows - 1) * ld;
    v[r] = load_run(line);
    PREFETCH(line + 8 * ld);
  }
  transpose_8x8(v);
}

// The same, where a line has one term of all rows.
INLINE void copy_from_terms(real8 v[8], global const stored* corner, long ld) {
  UNROLLED for (int k = 0; k < RUN; k++) {
    global const stored* line = corner + k * ld;
    PREFETCH(line + 8 * ld);
#if COMPLEX
    const real8 low = load_run(line), high = load_run(line + RUN);
    v[2 * k] = (real8)(low.even, high.even);
    v[2 * k + 1] = (real8)(low.odd, high.odd);
#else
    v[k] = load_run(line);
#endif
  }
}

// Up to eight rows by RUN terms, of any matrix. `inside` rows exist, of which `rows` are wanted.
INLINE void copy_square(local real* target, int pitch, Matrix m, global const stored* data,
                        bool is_general, int top, int rows, int inside, int front, int terms) {
  bool is_plain = is_general;
  if (!is_general && (top >= front + RUN || front >= top + 8)) {
    m = facing(m, top, front);
    is_plain = m.across ? holds(m, front, top) : holds(m, top, front);
  }
  global const stored* corner = data + (m.across ? line_start(m, front) + top : line_start(m, top) + front);
  if (is_plain && terms == RUN && (inside >= 8 || !m.across)) {
    real8 v[8];
    if (m.across) copy_from_terms(v, corner, m.ld);
    else copy_from_rows(v, corner, m.ld, inside);
    const real sign = COMPLEX && m.conjugate ? -1 : 1;
    UNROLLED for (int i = 0; i < 8; i++) *(local real8*)(target + i * pitch) = COMPLEX && i % 2 ? sign * v[i] : v[i];
    return;
  }
  const long down = m.across ? 1 : m.ld, right = m.across ? m.ld : 1;
  ROLLED for (int k = 0; k < terms; k++, target += PARTS * pitch) {
    UNROLLED for (int part = 0; part < PARTS; part++) *(local real8*)(target + part * pitch) = 0;
    if (is_plain) {
      ROLLED for (int r = 0; r < rows; r++)
        put(target + r, pitch, conjugate_if(m.conjugate, load(corner + r * down + k * right)));
    } else {
      ROLLED for (int r = 0; r < rows; r++) put(target + r, pitch, element(m, data, top + r, front + k));
    }
  }
}

// These rows of m, over `count` terms from `front` on. It reads along the lines of m.
INLINE void fill_panels(local real* panels, Panels shape, Matrix m, global const stored* data,
                        Span rows, int front, int count) {
  const bool is_general = holds_all(m);
  const int all_rows = m.across ? m.length : m.lines;
  const int terms_at_once = facing(m, rows.from, front).across ? RUN : count;
  ROLLED for (int first = 0; first < count; first += terms_at_once) {
    local real* panel = panels;
    ROLLED for (int top = rows.from; top < rows.to; top += shape.rows) {
      ROLLED for (int r = 0; r < shape.rows; r += 8) {
        const int inside = all_rows - top - r, wanted = min(min(shape.rows - r, 8), inside);
        ROLLED for (int k = first; k < min(first + terms_at_once, count); k += RUN) {
          local real* target = panel + k * PARTS * shape.pitch + r;
          if (inside > 0) {
            copy_square(target, shape.pitch, m, data, is_general, top + r, wanted, inside, front + k,
                        min(count - k, RUN));
          } else {
            UNROLLED for (int i = 0; i < 8; i++) *(local real8*)(target + i * shape.pitch) = 0;
          }
        }
      }
      panel += shape.depth * PARTS * shape.pitch;
    }
  }
}
