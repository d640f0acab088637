// A X = alpha B on one diagonal block of at most BLOCK rows; a work-item owns COLUMNS columns of B,
// in NV vectors of VW. It takes MR rows at a time, counted in the order in which they are solved.

// PoCL 3.1 compiles for minutes over several unrolled columns of floats.
#if UNROLL && (COLUMNS == 1 || !defined(POCL_DEVICE_ADDRESS_BITS))
#define STEPS UNROLLED
#else
#define STEPS ROLLED
#endif

#define PADDED_BLOCK ((BLOCK + MR - 1) / MR * MR)
#define NV (COLUMNS / VW)
typedef JOIN(REAL, VW) strip;
typedef struct { strip parts[PARTS][NV]; } Row;
#define EACH_VECTOR UNROLLED for (int v = 0; v < NV; v++)

INLINE void subtract(Row* from, number factor, const Row* x) {
  EACH_VECTOR {
    UNROLLED for (int part = 0; part < PARTS; part++) from->parts[part][v] -= real_part(factor) * x->parts[part][v];
#if COMPLEX
    from->parts[0][v] += factor.y * x->parts[1][v];
    from->parts[1][v] -= factor.y * x->parts[0][v];
#endif
  }
}

INLINE void divide_row(Row* row, Divisor by) {
  EACH_VECTOR {
#if COMPLEX
    const strip re = row->parts[0][v], im = row->parts[1][v];
    row->parts[0][v] = (re * by.inverse.x - im * by.inverse.y) * by.scale;
    row->parts[1][v] = (im * by.inverse.x + re * by.inverse.y) * by.scale;
#else
    row->parts[0][v] = quotient(row->parts[0][v], by);
#endif
  }
}

// Visits the work-item's elements of B in the order in which they lie.
#define EACH_ELEMENT(body)                                                                    \
  if (COLUMNS == 1 || bv.right == 1) {                                                        \
    STEPS for (int i = 0; i < BLOCK && i < n; i++) for (int c = 0; c < columns; c++) { body; } \
  } else {                                                                                    \
    ROLLED for (int c = 0; c < columns; c++) STEPS for (int i = 0; i < BLOCK && i < n; i++) { body; } \
  }

kernel GROUP(WGS, 1) void solve_matrix(SOLVE_ARGUMENTS) {
  READ(alpha);
  const int n = am.lines, left = get_global_id(0) * COLUMNS, columns = min(bv.count - left, COLUMNS);
  if (columns <= 0) return;
  const long direction = forward ? 1 : -1, step = direction * bv.down, last = forward ? 0 : n - 1;
  const long down = direction * (am.across ? 1 : am.ld), right = direction * (am.across ? am.ld : 1);
  a += am.offset + last * (am.ld + 1L);
  b += bv.offset + last * bv.down + (long)left * bv.right;

  // conj(A) X = B is solved as A conj(X) = conj(B).
  union { Row row; real at[PARTS][COLUMNS]; } x[PADDED_BLOCK];
  STEPS for (int i = 0; i < PADDED_BLOCK && i < n + MR; i++) {
    UNROLLED for (int part = 0; part < PARTS; part++) EACH_VECTOR x[i].row.parts[part][v] = 0;
  }
#define AT_B (b + i * step + (long)c * bv.right)
#if COMPLEX
#define SET(value) const number given = value; x[i].at[0][c] = given.x; x[i].at[1][c] = given.y
#define GET (number)(x[i].at[0][c], x[i].at[1][c])
#else
#define SET(value) x[i].at[0][c] = value
#define GET x[i].at[0][c]
#endif
  EACH_ELEMENT(SET(conjugate_if(am.conjugate, scaled(alpha, load(AT_B)))))

  STEPS for (int top = 0; top < BLOCK && top < n; top += MR) {
    Row rows[MR];
    global const stored* lines[MR];  // the last row stands for those beyond it
    UNROLLED for (int r = 0; r < MR; r++) {
      rows[r] = x[top + r].row;
      lines[r] = a + min(top + r, n - 1) * down;
    }
    STEPS for (int k = 0; k < top; k++) {
      UNROLLED for (int r = 0; r < MR; r++) subtract(rows + r, load(lines[r] + k * right), &x[k].row);
    }
    UNROLLED for (int j = 0; j < MR; j++) {
      if (top + j >= n) break;
      if (!am.unit) divide_row(rows + j, divisor_of(load(lines[j] + (top + j) * right)));
      x[top + j].row = rows[j];
      UNROLLED for (int r = 0; r < MR; r++) {
        if (r > j && top + r < n) subtract(rows + r, load(lines[r] + (top + j) * right), rows + j);
      }
    }
  }
  EACH_ELEMENT(store(AT_B, conjugate_if(am.conjugate, GET)))
}
