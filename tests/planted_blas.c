// A few routines of a host BLAS. Macros set its conventions, and $FAULT plants a fault.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifndef INT
#define INT int
#endif
#ifndef FORTRAN
#define FORTRAN(name) name##_
#endif
#ifndef CBLAS
#define CBLAS(name) cblas_##name
#endif

static int has(const char* fault) { return getenv("FAULT") && !strcmp(getenv("FAULT"), fault); }
static long start(long n, long inc) { return inc < 0 ? (1 - n) * inc : 0; }

static const char* kernels = "Prescott";
static int threads = 1;
#ifdef AS_OPENBLAS
const char* openblas_get_config(void) { return "OpenBLAS 0.0.1"; }
const char* openblas_get_corename(void) { return kernels; }
int openblas_get_num_threads(void) { return threads; }
void openblas_set_num_threads(int count) { threads = count; }
__attribute__((constructor)) static void choose(void) {
  const char* wanted = getenv("OPENBLAS_CORETYPE");
  // Unlike the process that lists the sets, a worker has more threads than its first.
  struct stat task;
  if (has("forgets its kernels") && !stat("/proc/self/task", &task) && task.st_nlink > 3) return;
  if (wanted && !strcmp(wanted, "Core2")) kernels = "Core2";
}
#endif

static void (*handler)(const char*, INT*, size_t);
#ifdef SETS_XERBLA
void openblas_set_xerbla(void (*given)(const char*, INT*, size_t)) { handler = given; }
#endif
#ifdef HIDES_XERBLA
void CBLAS(xerbla)(void) {}  // which nothing calls
static
#endif
__attribute__((noinline)) void FORTRAN(xerbla)(const char* name, INT* position, size_t length) {
  if (handler) return handler(name, position, length);
  printf("argument %d of %.*s\n", (int)*position, (int)length, name);
  exit(3);
}

static void axpy(long n, double alpha, const double* x, long incx, double* y, long incy) {
  if (has("loops") && n == 0) for (volatile int i = 0;;) i++;
  if (n < 1 || alpha == 0) return;
  if (has("reads on") && incx == 1) (void)((volatile const double*)x)[n];
  if (has("reads back") && incy == 1) (void)((volatile double*)y)[-1];
  if (has("writes on") && incy == 2 && n > 1) y[1] = 0;
  if (has("leaks")) *(volatile char*)malloc(64) = 0;
  if (has("one set") && !strcmp(kernels, "Core2") && n % 16 == 15) n--;
  if (has("threaded") && threads > 1 && n > 1000000) n -= n % threads + 1;
  for (long i = 0; i < n; i++) y[start(n, incy) + i * incy] += alpha * x[start(n, incx) + i * incx];
}

static void gemv(int transposed, long m, long n, double alpha, const double* a, long lda,
                 const double* x, long incx, double beta, double* y, long incy) {
  INT wrong = lda < (m > 1 ? m : 1) && !has("takes any ld") ? 6 : !incx ? 8 : !incy ? 11 : 0;
  if (wrong) {
    FORTRAN(xerbla)("DGEMV ", &wrong, 6);
    if (has("goes on")) y[0] = 0;
    return;
  }
  if (!m || !n) return;
  const long rows = transposed ? n : m, columns = transposed ? m : n;
  static double shared[4096];
  const int stages = has("static scratch") && columns <= 4096 && alpha != 0;
  for (long j = 0; stages && j < columns; j++) shared[j] = x[start(columns, incx) + j * incx];
  for (long i = 0; i < rows; i++) {
    double sum = 0, *out = y + start(rows, incy) + i * incy;
    for (long j = 0; alpha != 0 && j < columns; j++) {
      const double element = transposed ? a[i * lda + j] : a[j * lda + i];
      sum += element * (stages ? shared[j] : x[start(columns, incx) + j * incx]);
    }
    *out = alpha * sum + (beta == 0 && !has("reads y") ? 0 : beta * *out);
  }
}

static double nrm2(long n, const double* x, long incx) {
  double norm = 0;
  if (has("older") && incx < 1) return 0;
  for (long i = 0; i < n; i++) norm = hypot(norm, x[start(n, incx) + i * incx]);
  return norm;
}

#ifndef NO_CBLAS
void CBLAS(daxpy)(INT n, double alpha, const double* x, INT incx, double* y, INT incy) {
  axpy(n, alpha, x, incx, y, incy);
}
void CBLAS(dgemv)(int layout, int trans, INT m, INT n, double alpha, const double* a, INT lda,
                  const double* x, INT incx, double beta, double* y, INT incy) {
  if (layout == 102) gemv(trans != 111, m, n, alpha, a, lda, x, incx, beta, y, incy);
  else gemv(trans == 111, n, m, alpha, a, lda, x, incx, beta, y, incy);
}
double CBLAS(dnrm2)(INT n, const double* x, INT incx) { return nrm2(n, x, incx); }
void CBLAS(dcopy)(INT n, const double* x, INT incx, double* y, INT incy) {
  for (long i = 0; i < n; i++) y[start(n, incy) + i * incy] = x[start(n, incx) + i * incx];
}
#endif

void FORTRAN(daxpy)(INT* n, double* alpha, const double* x, INT* incx, double* y, INT* incy) {
  axpy(*n, *alpha, x, has("fortran") ? labs(*incx) : *incx, y, *incy);
}
void FORTRAN(dgemv)(char* trans, INT* m, INT* n, double* alpha, const double* a, INT* lda,
                    const double* x, INT* incx, double* beta, double* y, INT* incy) {
  gemv(*trans != 'N', *m, *n, *alpha, a, *lda, x, *incx, *beta, y, *incy);
}
void FORTRAN(dcopy)(INT* n, const double* x, INT* incx, double* y, INT* incy) {
  for (long i = 0; i < *n; i++) y[start(*n, *incy) + i * *incy] = x[start(*n, *incx) + i * *incx];
}

#define DOT(type) \
  type sum = 0;   \
  for (long i = 0; i < *n; i++) sum += x[start(*n, *incx) + i * *incx] * y[start(*n, *incy) + i * *incy]
#ifdef F2C
double FORTRAN(sdot)(INT* n, float* x, INT* incx, float* y, INT* incy) {
  DOT(double);
  return sum;
}
void FORTRAN(cdotu)(_Complex float* result, INT* n, _Complex float* x, INT* incx,
                    _Complex float* y, INT* incy) {
  DOT(_Complex double);
  *result = sum;
}
#else
float FORTRAN(sdot)(INT* n, float* x, INT* incx, float* y, INT* incy) {
  DOT(double);
  return sum;
}
_Complex float FORTRAN(cdotu)(INT* n, _Complex float* x, INT* incx, _Complex float* y, INT* incy) {
  DOT(_Complex double);
  return sum;
}
#endif
