// The register tile. Each of TM x TN work-items holds MR rows, in runs of VM, by NV vectors of VW.

#if SERIAL
#define THREADS 1
#else
#define THREADS (TM * TN)
#endif

typedef JOIN(REAL, VM) a_vec;
typedef JOIN(REAL, VW) b_vec;
typedef b_vec Sums[PARTS][MR][NV];

// The work-item's place among the tiles. On tensor cores a warp is 8 x 4 of them.
#if SERIAL
#define OWN_ROW(r) (r)
#define OWN_COLUMN(v) ((v) * VW)
#else
#if TENSOR
#define TILE_Y ((int)(get_local_id(0) / 32 / (TN / 4) * 8 + get_local_id(0) % 32 / 4))
#define TILE_X ((int)(get_local_id(0) / 32 % (TN / 4) * 4 + get_local_id(0) % 4))
#else
#define TILE_Y ((int)get_local_id(1))
#define TILE_X ((int)get_local_id(0))
#endif
#define OWN_ROW(r) ((((r) / VM) * TM + TILE_Y) * VM + (r) % VM)
#define OWN_COLUMN(v) (((v) * TN + TILE_X) * VW)
#endif
#define EACH_SUM \
  UNROLLED for (int part = 0; part < PARTS; part++) \
  UNROLLED for (int r = 0; r < MR; r++) UNROLLED for (int v = 0; v < NV; v++)

#if COMPLEX
#define ACCUMULATE(r, v)                    \
  sums[0][r][v] += as[0].at[r] * bs[0][v];  \
  sums[1][r][v] += as[0].at[r] * bs[1][v];  \
  sums[0][r][v] -= as[1].at[r] * bs[1][v];  \
  sums[1][r][v] += as[1].at[r] * bs[0][v];
#else
#define ACCUMULATE(r, v) sums[0][r][v] += as[0].at[r] * bs[0][v];
#endif

// One step of k, from a[part][row] and b[part][column] in either address space.
#define MULTIPLY(space, a, a_pitch, b, b_pitch) {                                       \
  union { a_vec runs[MR / VM]; real at[MR]; } as[PARTS];                                \
  b_vec bs[PARTS][NV];                                                                  \
  UNROLLED for (int part = 0; part < PARTS; part++) {                                   \
    UNROLLED for (int r = 0; r < MR; r += VM)                                           \
      as[part].runs[r / VM] = *(space const a_vec*)((a) + part * (a_pitch) + OWN_ROW(r)); \
    UNROLLED for (int v = 0; v < NV; v++)                                               \
      bs[part][v] = *(space const b_vec*)((b) + part * (b_pitch) + OWN_COLUMN(v));      \
  }                                                                                     \
  UNROLLED for (int r = 0; r < MR; r++) UNROLLED for (int v = 0; v < NV; v++) { ACCUMULATE(r, v) } \
}

// VW of C's reals at a time. GPUs only issue wide accesses where they are told of the alignment.
#if HALF && !WIDE_OUTPUT
#define load_reals(p, is_aligned) load_vec(p)
#define store_reals(p, value, is_aligned) store_vec(p, value)
#elif VW == 1
#define load_reals(p, is_aligned) (*(p))
#define store_reals(p, value, is_aligned) (*(p) = (value))
#else
#define load_reals(p, is_aligned) (is_aligned ? *(global const b_vec*)(p) : JOIN(vload, VW)(0, p))
#define store_reals(p, value, is_aligned) \
  if (is_aligned) *(global b_vec*)(p) = (value); else JOIN(vstore, VW)(value, 0, p)
#endif

#if COMPLEX
INLINE void load_parts(global const result* from, b_vec* re, b_vec* im, const bool is_aligned) {
  global const real* reals = (global const real*)from;
  const b_vec low = load_reals(reals, is_aligned), high = load_reals(reals + VW, is_aligned);
#if VW == 1
  *re = low, *im = high;
#else
  *re = (b_vec)(low.even, high.even), *im = (b_vec)(low.odd, high.odd);
#endif
}

INLINE void store_parts(global result* to, b_vec re, b_vec im, const bool is_aligned) {
  b_vec low = re, high = im;
#if VW > 1
  low.even = re.lo, low.odd = im.lo, high.even = re.hi, high.odd = im.hi;
#endif
  store_reals((global real*)to, low, is_aligned);
  store_reals((global real*)to + VW, high, is_aligned);
}
#endif

// For a work-item whose elements all lie in C. Every load comes before the first store, so that
// they are in flight together.
INLINE void write_whole_tile(global result* c, Member m, Sums sums, const bool is_aligned) {
#define EACH_VECTOR UNROLLED for (int r = 0; r < MR; r++) UNROLLED for (int v = 0; v < NV; v++)
#define AT_C (c + (long)(OWN_ROW(r) - OWN_ROW(0)) * m.c.ld + (OWN_COLUMN(v) - OWN_COLUMN(0)))
#if COMPLEX
  EACH_VECTOR {
    const b_vec re = sums[0][r][v], im = sums[1][r][v];
    sums[0][r][v] = m.alpha.x * re - m.alpha.y * im;
    sums[1][r][v] = m.alpha.y * re + m.alpha.x * im;
  }
  if (!equal(m.beta, ZERO)) EACH_VECTOR {
    b_vec re, im;
    load_parts(AT_C, &re, &im, is_aligned);
    sums[0][r][v] += equal(m.beta, ONE) ? re : m.beta.x * re - m.beta.y * im;
    sums[1][r][v] += equal(m.beta, ONE) ? im : m.beta.y * re + m.beta.x * im;
  }
  EACH_VECTOR store_parts(AT_C, sums[0][r][v], sums[1][r][v], is_aligned);
#else
  EACH_VECTOR sums[0][r][v] *= m.alpha;
  if (m.beta != 0) EACH_VECTOR sums[0][r][v] += m.beta * load_reals(AT_C, is_aligned);
  EACH_VECTOR { store_reals(AT_C, sums[0][r][v], is_aligned); }
#endif
}

// Writes the tile to C or, given `partial`, unscaled to rows of `pitch` numbers there.
INLINE void write_tile(global result* c, Member m, int top, int left, Sums sums,
                       global number* partial, int pitch, bool split) {
#if FUSED  // with this, gemm_local is 10% slower on an H100
  const int first_row = top + OWN_ROW(0), last_row = top + OWN_ROW(MR - 1);
  const int first_column = left + OWN_COLUMN(0), last_column = left + OWN_COLUMN(NV - 1) + VW - 1;
  const int margin = m.c.mirror == HERMITIAN;  // whose diagonal has a rule of its own
  if (!split && m.c_step == 1 && last_row < m.c.lines && last_column < m.c.length &&
      holds(m.c, first_row, last_column + margin) && holds(m.c, last_row + margin, first_column)) {
    c += line_start(m.c, first_row) + first_column;
    const bool is_aligned = THREADS > 1 && ((size_t)c | m.c.ld * sizeof(result)) % sizeof(b_vec) == 0;
    if (is_aligned) write_whole_tile(c, m, sums, true);
    else write_whole_tile(c, m, sums, false);
    return;
  }
#endif
  // Indexing a copy keeps the loops below rolled while the sums stay in registers.
  union { b_vec whole; real at[VW]; } copy[PARTS][MR][NV];
  EACH_SUM copy[part][r][v].whole = sums[part][r][v];
  ROLLED for (int r = 0; r < MR; r++) {
    const int row = top + OWN_ROW(r);
    if (row >= m.c.lines) return;
    const Span span = held(m.c, row);
    ROLLED for (int v = 0; v < NV; v++) {
      const int column = left + OWN_COLUMN(v);
      if (column >= m.c.length) break;
#if !COMPLEX
      if (split) {
        *(global b_vec*)(partial + (long)row * pitch + column) = copy[0][r][v].whole;
        continue;
      }
      if (m.c_step == 1 && column >= span.from && column + VW <= span.to) {
        global result* target = c + line_start(m.c, row) + column;
        const vec value = m.alpha * copy[0][r][v].whole;
        store_results(target, m.beta == 0 ? value : value + m.beta * load_results(target));
        continue;
      }
#endif
      ROLLED for (int l = 0; l < min(VW, span.to - column); l++) {
#if COMPLEX
        const number sum = (number)(copy[0][r][v].at[l], copy[1][r][v].at[l]);
#else
        const number sum = copy[0][r][v].at[l];
#endif
        if (split) partial[(long)row * pitch + column + l] = sum;
        else write_element(c, m, row, column + l, sum);
      }
    }
  }
}
