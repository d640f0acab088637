// What the kernels that solve a diagonal block share.

// The right-hand sides: a vector, or the columns of a matrix.
typedef struct { int offset, down, right, count; } Sides;
#define SOLVE_ARGUMENTS \
  SCALAR_BUFFERS global const stored* a, global stored* b, Matrix am, Sides bv, SCALAR(alpha), int forward

// Dividing is slow, and each row waits for the one before it. So a diagonal element is inverted
// beforehand, once `scale` has moved it to where its inverse neither overflows nor loses bits.
typedef struct { number inverse; real scale; } Divisor;

INLINE Divisor divisor_of(number value) {
#if COMPLEX
  const real size = fmax(fabs(value.x), fabs(value.y));
#else
  const real size = fabs(value);
#endif
  const real scale = size < 0x1p-60f ? 0x1p60f : size > 0x1p60f ? 0x1p-60f : 1;
  const Divisor divisor = {divide(ONE, value * scale), scale};
  return divisor;
}

#define quotient(value, divisor) (times(value, (divisor).inverse) * (divisor).scale)

INLINE number minus_product(number from, number a, number b) {
#if COMPLEX
  return from - a * b.x - (number)(-a.y, a.x) * b.y;
#else
  return from - a * b;
#endif
}
