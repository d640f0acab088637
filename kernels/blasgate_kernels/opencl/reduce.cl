// Level 1 reductions. OPERATION picks what is folded; each group folds one share of the vector,
// and reduce_finish folds the groups' results when there are several.

#define DOT 0     // `negate` conjugates x
#define SUM 1     // `absolute` sums |re| + |im|
#define NORM 2
#define SEARCH 3  // the first largest; `absolute` as above, `negate` for the smallest

typedef JOIN(MASK, REALS) mask;
typedef struct { int absolute, negate, result_offset, narrow; } Options;

#if OPERATION == NORM
// Blue's three sums: large and small elements are scaled so that no square leaves the range.
typedef struct { vec small, medium, large; } Running;
typedef struct { real small, medium, large; } Partial;
#if DOUBLE
#define SMALL 0x1p-511
#define LARGE 0x1p486
#define MAGNIFY 0x1p537
#define SHRINK 0x1p-538
#else
#define SMALL 0x1p-63f
#define LARGE 0x1p44f
#define MAGNIFY 0x1p86f
#define SHRINK 0x1p-84f
#endif
INLINE Running start(void) { const Running none = {(vec)0, (vec)0, (vec)0}; return none; }
INLINE void take(Running* r, vec x, vec y, int i, int count, Options o) {
  const vec size = fabs(x);
  const vec small = (size < SMALL ? size : (vec)0) * MAGNIFY;
  const vec large = (size > LARGE ? size : (vec)0) * SHRINK;
  const vec medium = size < SMALL || size > LARGE ? (vec)0 : size;
  r->small += small * small;
  r->medium += medium * medium;
  r->large += large * large;
}
INLINE real total(vec v) {
  const number sum = sum_lanes(v);
  return dot(sum, (number)1);
}
INLINE Partial settle(Running r) {
  const Partial p = {total(r.small), total(r.medium), total(r.large)};
  return p;
}
INLINE Partial merge(Partial a, Partial b) {
  const Partial p = {a.small + b.small, a.medium + b.medium, a.large + b.large};
  return p;
}
INLINE real conclude(Partial p) {
  if (p.large > 0) return sqrt(p.large + p.medium * SHRINK * SHRINK) / SHRINK;
  if (p.small > 0) return hypot(sqrt(p.medium), sqrt(p.small) / MAGNIFY);
  return sqrt(p.medium);
}

#elif OPERATION == SEARCH
typedef struct { vec key; mask index; } Running;
typedef struct { real key; int index; } Partial;
#define NOWHERE 0x7fff0000
constant MASK COUNTING[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
INLINE Running start(void) { const Running none = {(vec)-INFINITY, (mask)NOWHERE}; return none; }
INLINE void take(Running* r, vec x, vec y, int i, int count, Options o) {
  vec key = o.absolute ? fabs(x) : x;
#if COMPLEX
  key.even = o.absolute ? key.even + key.odd : key.even;
#endif
  if (o.negate) key = -key;
  const mask better = key > r->key && VLOAD(0, COUNTING) < (mask)(min(count, WIDTH) * PARTS);
  r->key = better ? key : r->key;
  r->index = better ? (mask)i : r->index;
}
INLINE Partial merge(Partial a, Partial b) {
  return b.key > a.key || (b.key == a.key && b.index < a.index) ? b : a;
}
INLINE Partial settle(Running r) {
  real keys[REALS];
  MASK indices[REALS];
  VSTORE(r.key, 0, keys);
  VSTORE(r.index, 0, indices);
  Partial best = {-INFINITY, NOWHERE};
  for (int l = 0; l < WIDTH; l++) {
    const Partial lane = {keys[l * PARTS], (int)indices[l * PARTS] + l};
    best = merge(best, lane);
  }
  return best;
}

#else
typedef vec Running;
typedef number Partial;
#define start() ((vec)0)
#define settle sum_lanes
#define merge PLUS
INLINE void take(Running* r, vec x, vec y, int i, int count, Options o) {
  if (OPERATION == DOT) *r += times_vec(conjugate_vec_if(o.negate, x), y);
  else *r += o.absolute ? fabs(x) : x;
}
#endif

INLINE void write_real(global uchar* result, Options o, real value) {
#if HALF
  vstore_half(value, o.result_offset, (global half*)result);
#else
  if (o.narrow) ((global float*)result)[o.result_offset] = value;
  else ((global real*)result)[o.result_offset] = value;
#endif
}

INLINE void write_result(global uchar* result, Options o, Partial p, real bias) {
#if OPERATION == SEARCH
  ((global uint*)result)[o.result_offset] = p.index >= NOWHERE ? 0 : p.index;
#elif OPERATION == NORM
  write_real(result, o, conclude(p));
#elif COMPLEX
  if (o.absolute) write_real(result, o, p.x + p.y);
  else ((global number*)result)[o.result_offset] = p;
#else
  write_real(result, o, p + bias);
#endif
}

#define AT(view, i) (view.offset + (WIDTH == 1 ? (i) * view.inc : (i)))
#define STEP (WGS * WIDTH)

kernel GROUP(WGS, 1) void FORM(reduce)(SCALAR_BUFFERS
    global const stored* x, global const stored* y, global uchar* result, global Partial* partials,
    int n, Vector xv, Vector yv, Options o, SCALAR(bias)) {
  READ(bias);
  const int lane = get_local_id(0);
  const Span all = {0, n}, own = share(all, get_group_id(0), get_num_groups(0), STEP);
  Running running[UNROLL];
  UNROLLED for (int u = 0; u < UNROLL; u++) running[u] = start();
  int i = own.from + lane * WIDTH;
  for (; i + (UNROLL - 1) * STEP + WIDTH <= own.to; i += UNROLL * STEP) {
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      const int at = i + u * STEP;
      const vec other = OPERATION == DOT ? load_vec(y + AT(yv, at)) : (vec)0;
      take(running + u, load_vec(x + AT(xv, at)), other, at, WIDTH, o);
    }
  }
  ROLLED for (; i < own.to; i += STEP) {
    const vec other = OPERATION == DOT ? load_lanes(y + AT(yv, i), 0, own.to - i) : (vec)0;
    take(running, load_lanes(x + AT(xv, i), 0, own.to - i), other, i, own.to - i, o);
  }
  Partial mine = settle(running[0]);
  UNROLLED for (int u = 1; u < UNROLL; u++) mine = merge(mine, settle(running[u]));

  local Partial folded[WGS];
  folded[lane] = mine;
  FOLD(merge, folded + lane, lane, WGS, 1)
  if (lane == 0) {
    if (get_num_groups(0) == 1) write_result(result, o, folded[0], real_part(bias));
    else partials[get_group_id(0)] = folded[0];
  }
}

kernel GROUP(WGS, 1) void reduce_finish(SCALAR_BUFFERS
    global uchar* result, global const Partial* partials, int count, Options o, SCALAR(bias)) {
  READ(bias);
  const int lane = get_local_id(0);
  Partial mine = settle(start());
  for (int i = lane; i < count; i += WGS) mine = merge(mine, partials[i]);
  local Partial folded[WGS];
  folded[lane] = mine;
  FOLD(merge, folded + lane, lane, WGS, 1)
  if (lane == 0) write_result(result, o, folded[0], real_part(bias));
}
