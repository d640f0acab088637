// The register tile. Each of TM x TN work-items holds MR rows, in runs of VM, by NV vectors of VW.

#define THREADS (TM * TN)
// After a loop with a barrier that has no round, PoCL runs the rest twice for the first work-item.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define END_OF_ROUNDS if (THREADS > 1) BARRIER
#else
#define END_OF_ROUNDS
#endif

typedef JOIN(REAL, VM) a_vec;
typedef JOIN(REAL, VW) b_vec;
typedef b_vec Sums[PARTS][MR][NV];

#define OWN_ROW(r) ((((r) / VM) * TM + (int)get_local_id(1)) * VM + (r) % VM)
#define OWN_COLUMN(v) (((v) * TN + (int)get_local_id(0)) * VW)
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

// Writes the tile to C or, given `partial`, unscaled to rows of `pitch` numbers there.
INLINE void write_tile(global stored* c, Member m, int top, int left, Sums sums,
                       global number* partial, int pitch, bool split) {
  // Indexing a copy keeps the loops below rolled while the sums stay in registers.
  union { b_vec whole; real at[VW]; } copy[PARTS][MR][NV];
  EACH_SUM copy[part][r][v].whole = sums[part][r][v];
  ROLLED for (int r = 0; r < MR; r++) {
    const int row = top + OWN_ROW(r);
    if (row >= m.c.lines) return;
    const Span span = held(m.c, row);
    ROLLED for (int v = 0; v < NV; v++) {
      const int column = left + OWN_COLUMN(v);
#if !COMPLEX
      if (split) {
        *(global b_vec*)(partial + (long)row * pitch + column) = copy[0][r][v].whole;
        continue;
      }
      if (column >= span.from && column + VW <= span.to) {
        global stored* target = c + line_start(m.c, row) + column;
        const vec value = m.alpha * copy[0][r][v].whole;
        store_vec(target, m.beta == 0 ? value : value + m.beta * load_vec(target));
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
