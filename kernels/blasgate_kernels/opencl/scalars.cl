// Scalars as a kernel's arguments. A kernel declares SCALAR_BUFFERS first and SCALAR(alpha) among
// its values, and says READ(alpha) before it uses alpha, or else uses VALUE(alpha).

#if WIDEN
typedef float scalar;
#else
typedef number scalar;
#endif

#if DEVICE_SCALARS
// With a `buffer` of 1 or 2 the scalar lies in that one, and with 0 it is `value`.
typedef struct { scalar value; int buffer, offset, is_real, conjugate; } Scalar;

INLINE number read_scalar(Scalar s, global const stored* first, global const stored* second) {
  if (s.buffer == 0) return s.value;
  global const stored* data = s.buffer == 1 ? first : second;
#if COMPLEX
  if (s.is_real) return (number)(((global const real*)data)[s.offset], 0);
#endif
  return conjugate_if(s.conjugate, load(data + s.offset));
}

#define SCALAR_BUFFERS global const stored* first_scalars, global const stored* second_scalars,
#define SCALAR(name) Scalar given_##name
#define VALUE(name) read_scalar(given_##name, first_scalars, second_scalars)
#define READ(name) number name = VALUE(name)
#else
#define SCALAR_BUFFERS
#define SCALAR(name) scalar name
#define VALUE(name) name
#define READ(name)
#endif
