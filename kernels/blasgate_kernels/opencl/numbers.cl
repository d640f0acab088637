// Element types, so that every kernel is written once for all precisions.
//   real, number   what arithmetic uses: float or double, and the same or a complex pair
//   stored         what buffers hold; half, and float under WIDEN, are widened on loading
//   vec            WIDTH consecutive numbers as one OpenCL vector of REALS reals

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INLINE static inline __attribute__((always_inline))
#define GROUP(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
// One work-item alone needs no barrier, and PoCL 5's compiler crashes on some that it has.
#define SYNCHRONISE(work_items) if ((work_items) > 1) BARRIER
// After a loop with a barrier that has no round, PoCL runs the rest twice for the first work-item.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define END_OF_ROUNDS SYNCHRONISE(THREADS)
#else
#define END_OF_ROUNDS
#endif

// Only CPUs gain from it. OpenCL's own prefetch() does nothing on them.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(p) __builtin_prefetch((const void*)(size_t)(p))
#else
#define PREFETCH(p)
#endif
#define STREAM_AHEAD (2048 / sizeof(stored))  // how far a loop over consecutive elements prefetches

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define MASK long
#else
#define REAL float
#define MASK int
#endif

// Spellings for vectors of one, which OpenCL lacks.
typedef REAL JOIN(REAL, 1);
typedef MASK JOIN(MASK, 1);
#if REALS == 1
#define VLOAD(i, p) ((p)[i])
#define VSTORE(v, i, p) ((p)[i] = (v))
#define VLOAD_HALF vload_half
#define VSTORE_HALF vstore_half
#define TO_DOUBLE convert_double
#else
#define VLOAD JOIN(vload, REALS)
#define VSTORE JOIN(vstore, REALS)
#define VLOAD_HALF JOIN(vload_half, REALS)
#define VSTORE_HALF JOIN(vstore_half, REALS)
#define TO_DOUBLE JOIN(convert_double, REALS)
#endif

typedef REAL real;
#if COMPLEX
#define PARTS 2
typedef JOIN(REAL, 2) number;
#else
#define PARTS 1
typedef real number;
#endif

#if HALF
#define stored half
#elif WIDEN
#define stored float
#else
#define stored number
#endif

#define WIDTH (REALS / PARTS)
#if WIDTH == 1 || UNALIGNED
#define FORM(name) name##_scalar
#else
#define FORM(name) name##_vector
#endif
#if !defined(ALIGN) || UNALIGNED
#undef ALIGN
#define ALIGN 0
#endif
typedef JOIN(REAL, REALS) vec;

INLINE number load(global const stored* p) {
#if HALF
  return vload_half(0, p);
#else
  return *p;
#endif
}

INLINE void store(global stored* p, number value) {
#if HALF
  vstore_half(value, 0, p);
#else
  *p = value;
#endif
}

// Under ALIGN the dispatcher has proved alignment: GPUs only issue wide accesses when told so.
INLINE vec load_vec(global const stored* p) {
#if HALF && ALIGN && REALS > 1
  const JOIN(ushort, REALS) bits = *(global const JOIN(ushort, REALS)*)p;
  return VLOAD_HALF(0, (const half*)&bits);
#elif HALF
  return VLOAD_HALF(0, p);
#elif WIDEN
  return TO_DOUBLE(VLOAD(0, p));
#elif ALIGN
  return *(global const vec*)p;
#else
  return VLOAD(0, (global const real*)p);
#endif
}

INLINE void store_vec(global stored* p, vec value) {
#if HALF && ALIGN && REALS > 1
  JOIN(ushort, REALS) bits;
  VSTORE_HALF(value, 0, (half*)&bits);
  *(global JOIN(ushort, REALS)*)p = bits;
#elif HALF
  VSTORE_HALF(value, 0, p);
#elif ALIGN && !WIDEN
  *(global vec*)p = value;
#elif !WIDEN
  VSTORE(value, 0, (global real*)p);
#endif
}

typedef union { vec whole; number at[WIDTH]; } Lanes;

// The lanes from..to-1 of a vector; the others are zero, and their memory is not touched.
INLINE vec load_lanes(global const stored* p, int from, int to) {
  if (WIDTH == 1 || (from <= 0 && to >= WIDTH)) return load_vec(p);
  Lanes lanes = {(vec)0};
  ROLLED for (int l = max(from, 0); l < min(to, WIDTH); l++) lanes.at[l] = load(p + l);
  return lanes.whole;
}

INLINE void store_lanes(global stored* p, vec value, int from, int to) {
  if (WIDTH == 1 || (from <= 0 && to >= WIDTH)) {
    store_vec(p, value);
  } else {
    const Lanes lanes = {value};
    ROLLED for (int l = max(from, 0); l < min(to, WIDTH); l++) store(p + l, lanes.at[l]);
  }
}

INLINE number sum_lanes(vec value) {
  const Lanes lanes = {value};
  number sum = 0;
  UNROLLED for (int l = 0; l < WIDTH; l++) sum += lanes.at[l];
  return sum;
}

#if COMPLEX
INLINE vec interleave(JOIN(REAL, HALF_REALS) re, JOIN(REAL, HALF_REALS) im) {
  vec both = 0;
  both.even = re;
  both.odd = im;
  return both;
}
#define ONE ((number)(1, 0))
INLINE real real_part(number a) { return a.x; }
INLINE bool equal(number a, number b) { return a.x == b.x && a.y == b.y; }
INLINE number conjugate_if(bool flip, number a) { return (number)(a.x, flip ? -a.y : a.y); }
INLINE number times(number a, number b) { return a * b.x + (number)(-a.y, a.x) * b.y; }
INLINE vec conjugate_vec_if(bool flip, vec a) { return flip ? interleave(a.even, -a.odd) : a; }
INLINE vec scale_vec(vec a, number b) { return a * b.x + interleave(-a.odd, a.even) * b.y; }
INLINE vec times_vec(vec a, vec b) {
  return a * interleave(b.even, b.even) + interleave(-a.odd, a.even) * interleave(b.odd, b.odd);
}
// Smith's division: |b|^2 would overflow long before the quotient does.
INLINE number divide(number a, number b) {
  if (fabs(b.x) < fabs(b.y)) {
    a = (number)(a.y, -a.x);
    b = (number)(b.y, -b.x);
  }
  const real ratio = b.y / b.x;
  return (number)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}
#else
#define ONE ((number)1)
#define real_part(a) (a)
#define equal(a, b) ((a) == (b))
#define conjugate_if(flip, a) (a)
#define conjugate_vec_if(flip, a) (a)
#define times(a, b) ((a) * (b))
#define scale_vec(a, b) ((a) * (b))
#define times_vec(a, b) ((a) * (b))
#define divide(a, b) ((a) / (b))
#endif
#define ZERO ((number)0)

INLINE number without_imaginary(number a) {
#if COMPLEX
  a.y = 0;
#endif
  return a;
}

// factor * value. A complex factor of 1 is left out, since its zero part would make NaN of infinity.
INLINE number scaled(number factor, number value) {
#if COMPLEX
  if (equal(factor, ONE)) return value;
#endif
  return times(factor, value);
}

// value + beta * *p, where beta = 0 means that *p is not read.
INLINE number plus_scaled(number value, number beta, global const stored* p) {
  return equal(beta, ZERO) ? value : value + scaled(beta, load(p));
}
