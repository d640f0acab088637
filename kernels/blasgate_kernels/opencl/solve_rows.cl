// A X = alpha B on one diagonal block of at most BLOCK rows, with a work-item for each row. A group
// has COLUMNS columns of B. Rows are counted in the order in which they are solved.

// Between two barriers, one work-item for each column solves so many rows.
#define STEP (AHEAD % 16 == 0 ? 16 : AHEAD)

// Element `turn` of this work-item's share of a panel. Neighbours get neighbours in memory.
INLINE int2 in_panel(Matrix am, int turn) {
  const uint own = get_local_id(0);
  return am.across ? (int2)(turn, own) : (int2)(own % AHEAD, own / AHEAD + turn * (BLOCK / AHEAD));
}

// The work-item's share of the AHEAD columns from `base` on. Only what lies below the diagonal is
// used, so a whole block with no band is loaded without a thought, which keeps each step short.
INLINE void fetch_panel(number share[AHEAD], Matrix am, global const stored* a, bool forward, int base) {
  const int n = am.lines, band = max(am.below, am.above);
  const int2 at = in_panel(am, 0) + (int2)(base, 0), step = in_panel(am, 1) - in_panel(am, 0);
  const int2 first = forward ? at : n - 1 - at;
  const int line = am.across ? first.x : first.y, position = am.across ? first.y : first.x;
  const int lines_on = (forward ? 1 : -1) * (step.x + step.y);
  uint index = line_start(am, line) + position, distance = line_start(am, line + lines_on) - line_start(am, line);
#define EACH_TURN \
  UNROLLED for (int turn = 0; turn < AHEAD; turn++, index += distance, distance += am.taper * lines_on * lines_on)
  if (n == BLOCK && band >= n - 1) {
    if (base < n) EACH_TURN share[turn] = load(a + (int)index);
  } else {
    EACH_TURN {
      const int2 own = at + turn * step;
      share[turn] = (uint)(own.y - own.x - 1) < band && own.y < n ? load(a + (int)index) : ZERO;
    }
  }
}

kernel GROUP(BLOCK, 1) void solve_rows(SOLVE_ARGUMENTS) {
  READ(alpha);
  const int n = am.lines, own = get_local_id(0), left = get_group_id(0) * COLUMNS;
  const int row = forward ? own : n - 1 - own, columns = own < n ? min(bv.count - left, COLUMNS) : 0;
  b += bv.offset + (long)row * bv.down + (long)left * bv.right;
  number rest[COLUMNS];
  UNROLLED for (int c = 0; c < COLUMNS; c++) rest[c] = c < columns ? load(b + (long)c * bv.right) : ZERO;
  const number diagonal = own < n ? element(am, a, row, row) : ONE;

  local number panel[AHEAD][BLOCK + 16 / sizeof(number)] __attribute__((aligned(16)));  // AHEAD columns of A
  local number unsolved[STEP][COLUMNS], solved[STEP][COLUMNS] __attribute__((aligned(16)));
  local Divisor divisors[BLOCK];
  number next[AHEAD];
  // Loading a panel ahead keeps memory latency out of the chain of dependent steps.
  fetch_panel(next, am, a, forward, 0);
  divisors[own] = divisor_of(diagonal);
  UNROLLED for (int c = 0; c < COLUMNS; c++) rest[c] = scaled(alpha, rest[c]);
  int base = 0;
  do {
    UNROLLED for (int turn = 0; turn < AHEAD; turn++) {
      const int2 at = in_panel(am, turn);
      panel[at.x][at.y] = conjugate_if(am.conjugate, next[turn]);
    }
    fetch_panel(next, am, a, forward, base + AHEAD);
    ROLLED for (int s = 0; s < AHEAD; s += STEP) {
      const int first = base + s, place = own - first;
      if (place >= 0 && place < STEP) UNROLLED for (int c = 0; c < COLUMNS; c++) unsolved[place][c] = rest[c];
      BARRIER;
      if (own < COLUMNS) {
        const int c = own;
        number x[STEP];
        UNROLLED for (int i = 0; i < STEP; i++) x[i] = unsolved[i][c];
        UNROLLED for (int j = 0; j < STEP; j++) {
          x[j] = COMPLEX && am.unit ? x[j] : quotient(x[j], divisors[first + j]);
          // With a bound that depends on j, compilers leave this rolled, and x in memory.
          UNROLLED for (int i = 0; i < STEP; i++)
            x[i] = i > j ? minus_product(x[i], panel[s + j][first + i], x[j]) : x[i];
        }
        UNROLLED for (int i = 0; i < STEP; i++) solved[i][c] = x[i];
      }
      number factors[STEP];
      UNROLLED for (int j = 0; j < STEP; j++) factors[j] = panel[s + j][own];
      BARRIER;
      if (place >= STEP) {
        UNROLLED for (int j = 0; j < STEP; j++) {
          UNROLLED for (int c = 0; c < COLUMNS; c++) rest[c] = minus_product(rest[c], factors[j], solved[j][c]);
        }
      } else if (place >= 0) {
        UNROLLED for (int c = 0; c < COLUMNS; c++) rest[c] = solved[place][c];
      }
    }
    base += AHEAD;
  } while (base < n);
  UNROLLED for (int c = 0; c < COLUMNS; c++) {
    if (c < columns) store(b + (long)c * bv.right, rest[c]);
  }
}
