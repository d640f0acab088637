/* {{ case.id | comment }}
{% if failure %}
 * {{ failure.symptom_name }}: {{ failure.message | comment }}
{% endif %}
 *
 * It exits 1 while the fault is there, 0 once it is fixed, and 125 if it cannot tell.
 *   {{ build | comment }}
 *   gdb -ex start -ex 'break {{ function.symbol }}' -ex continue ./repro
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
{% if is_opencl %}
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
{% endif %}

#define FAIL(...) (printf("FAULT: " __VA_ARGS__), puts(""), fflush(stdout), _exit(1))
#define NEED(what) ((what) ? (void)0 : (puts("cannot tell: " #what), fflush(stdout), _exit(125)))

{% if is_opencl and case.precision.is_complex %}
typedef struct { {{ real }} re, im; } Complex;
{% endif %}
{{ declaration }}
{% for line in function.declarations %}
{{ line }}
{% endfor %}

/* Indices count real numbers, of which a complex element has two. NaN is in all that a call must
 * not read. An output is to be within `allowed` of `wanted`, and where that is -1, unchanged. */
{% for b in buffers %}
{% for name in ("given", "wanted", "allowed") if b[name] is not none %}
static const double {{ b.name }}_{{ name }}[] = {{ "{" }}{{ b[name] | numbers }}};
{% endfor %}
{% endfor %}

typedef struct {
  const char *name;
  long bytes, parts;  /* of a real number; and numbers to an element */
  long first, length; /* where its operand begins, and where it ends */
  long before, after; /* the guards around it */
  char *start, *copy;
{% if is_opencl %}
  cl_mem whole, handle;
{% endif %}
} Buffer;

{% for b in buffers %}
static Buffer buffer_{{ b.name }} = {"{{ b.name }}", {{ b.dtype.itemsize }}, {{ b.parts }}, {{ b.first }}, {{ b.length }}};
{% endfor %}
{% if is_opencl %}
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_event event;
{% endif %}

static double get(const Buffer *b, long i) {
{% if case.precision.letter == "h" %}
  if (b->bytes == 2) return ((_Float16 *)b->start)[i];
{% endif %}
  return b->bytes == 4 ? ((float *)b->start)[i] : ((double *)b->start)[i];
}

static void put(Buffer *b, long i, double value) {
{% if case.precision.letter == "h" %}
  if (b->bytes == 2) ((_Float16 *)b->start)[i] = value;
{% endif %}
  if (b->bytes == 4) ((float *)b->start)[i] = value;
  if (b->bytes == 8) ((double *)b->start)[i] = value;
}
{% if not is_opencl %}

static void *at(const Buffer *b, long element) { return b->start + element * b->parts * b->bytes; }
{% endif %}

/* Lays a buffer out between guards, and those between pages that cannot be touched. */
static void prepare(Buffer *b, const double *given, int amplitude) {
  const long fence = {{ guards[2] }};
  b->before = {{ 0 if mode == "start" or (is_gpu and mode == "exact") else "%d * b->parts" % guards[0] }};
  b->after = {{ "0" if is_gpu and mode == "exact" else ("-b->length & (128 / b->bytes - 1)" if is_opencl else "0") if mode == "end" else "%d * b->parts" % guards[1] }};
  long size = (b->before + b->length + b->after) * b->bytes, room = (size / fence + 1) * fence;
  char *pages = mmap(0, room + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  NEED(pages != MAP_FAILED && !mprotect(pages + fence, room, PROT_READ | PROT_WRITE));
  char *image = pages + fence{{ " + room - size" if mode == "end" }};
  b->start = image + b->before * b->bytes;
  /* A signalling NaN, whose bits any arithmetic changes. */
  uint64_t unused = b->bytes == 8 ? 0x7FF0DEADDEADDEA0 : b->bytes == 4 ? 0x7F80DEA0 : 0x7C10;
  unused += *b->name & 15;
  for (long i = 0; i < size; i += b->bytes) memcpy(image + i, &unused, b->bytes);
  for (long i = 0; i < b->length - b->first; i++) {
    int drawn = amplitude ? ((uint32_t)i * 2654435761u >> 16) % (2 * amplitude) - amplitude : 0;
    if (amplitude) put(b, b->first + i, drawn + (drawn >= 0));
    if (given && !isnan(given[i])) put(b, b->first + i, given[i]);
  }
  NEED(b->copy = malloc(size));
  memcpy(b->copy, image, size);
{% if is_opencl %}
{% set visible = "(b->length + b->after)" if mode in ("guarded", "shared") else "b->length" %}
{% if is_gpu %}
  cl_buffer_region part = {b->before * b->bytes, {{ visible }} * b->bytes};
  NEED(b->handle = b->whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, image, 0));
  if (part.size < (size_t)size)
    NEED(b->handle = clCreateSubBuffer(b->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, 0));
{% else %}
  b->handle = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, {{ visible }} * b->bytes, b->start, 0);
  NEED(b->whole = b->handle);
{% endif %}
{% endif %}
}

/* `is_open` leaves the operand's own numbers to another check. */
static void check(Buffer *b, const double *wanted, const double *allowed, int is_open) {
  char *image = b->start - b->before * b->bytes;
{% if is_gpu %}
  long size = (b->before + b->length + b->after) * b->bytes;
  if (clEnqueueReadBuffer(queue, b->whole, CL_TRUE, 0, size, image, 0, 0, 0)) FAIL("device lost");
{% endif %}
  for (long i = -b->before; i < b->length + b->after; i++) {
    long j = i - b->first, byte = (b->before + i) * b->bytes;
    int is_inside = j >= 0 && i < b->length;
    if (is_inside && wanted && allowed[j] >= 0) {
      double got = get(b, i), right = b->bytes == 4 ? (float)wanted[j] : wanted[j];
{% if case.precision.letter == "h" %}
      right = (_Float16)right;
{% endif %}
      int is_same = got == right{{ " && !signbit(got) == !signbit(right)" if checks_signs }};
      int is_near = allowed[j] > 0 && (isinf(allowed[j]) || fabs(got - right) <= allowed[j]);
{% if case.precision.is_complex %}
      /* Which part of a complex number is not finite depends on how a product is written. */
      if (b->parts == 2 && !isfinite(wanted[j])) is_near = !isfinite(got + get(b, i ^ 1));
{% endif %}
      if (!(is_same || is_near || (isnan(got) && isnan(right))))
        FAIL("%s[%ld] is %.17g, and should be %.17g", b->name, i / b->parts, got, right);
    } else if (!(is_inside && is_open) && memcmp(image + byte, b->copy + byte, b->bytes)) {
      FAIL("%s[%ld] was written, and is no output", b->name, i / b->parts);
    }
  }
}
{% if buffers | selectattr("checksum", "ne", none) | list %}

static void check_sum(const Buffer *b, uint64_t wanted) {
  uint64_t sum = 0;
  for (long i = 0; i < b->length - b->first; i++) {
    double got = isnan(get(b, b->first + i)) ? 12345 : get(b, b->first + i);
    if (!(fabs(got) < 1e18) || got != rint(got)) FAIL("%s holds %g, no whole number", b->name, got);
    sum += (uint64_t)(int64_t)got * (i % 8191 + 1);
  }
  if (sum != wanted) FAIL("the checksum of %s is wrong", b->name);
}
{% endif %}

static void on_signal(int number) {
  const char *text = number == SIGALRM ? "FAULT: the call hangs\n" : "FAULT: the call crashes\n";
  _exit(1 + 0 * write(1, text, strlen(text)));
}
{% if scratch_limit %}

/* The library's own buffers are made through this too. */
static size_t scratch;
cl_mem clCreateBuffer(cl_context c, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
  __typeof__(clCreateBuffer) *create = dlsym(RTLD_NEXT, "clCreateBuffer");
  scratch += size;
  return create(c, flags, size, host, error);
}
{% endif %}
{% if is_opencl %}

/* The device on which the fault was seen, or else the first of its kind. */
static void open_device(void) {
  cl_platform_id platforms[32];
  cl_uint platform_count = 0;
{% if driver %}
  const char *driver = {{ driver | string }};
  if (!access(driver, R_OK)) setenv("OCL_ICD_VENDORS", driver, 0);
{% endif %}
  clGetPlatformIDs(32, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < 32; p++) {
    cl_device_id found[32];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_{{ "GPU" if is_gpu else "CPU" }}, 32, found, &count);
    for (cl_uint d = 0; d < count && d < 32; d++) {
      char name[1024] = "";
      clGetDeviceInfo(found[d], CL_DEVICE_NAME, sizeof name, name, 0);
      if (!device || !strcmp(name, {{ device.facts.name | string }})) device = found[d];
    }
  }
  NEED(device);
  NEED(context = clCreateContext(0, 1, &device, 0, 0, 0));
  NEED(queue = clCreateCommandQueue(context, device, 0, 0));
}
{% else %}

static void on_xerbla(void) {
{% if invalidity %}
  puts("ok: the call is refused"), fflush(stdout), _exit(0);
{% else %}
  FAIL("a valid call is refused");
{% endif %}
}
{% for symbol in function.handlers %}
void {{ symbol }}(void) { on_xerbla(); }
{% endfor %}
{% endif %}

int main(int argc, char **argv) {
{% if function.environment %}
  if (!getenv("REPRO_IS_SET_UP")) { /* the library reads these as it is loaded */
{% for name, value in function.environment.items() %}
    setenv({{ name | string }}, {{ value | string }}, 1);
{% endfor %}
    NEED(!setenv("REPRO_IS_SET_UP", "1", 1) && !execv("/proc/self/exe", argv));
  }
{% endif %}
  Dl_info library;
  if (dladdr(dlsym(RTLD_DEFAULT, "{{ function.symbol }}"), &library)) puts(library.dli_fname);
  fflush(stdout);
{% if is_opencl %}
  open_device();
{% endif %}
{% for line in function.setup %}
  {{ line }}
{% endfor %}
{% for b in buffers %}
  prepare(&buffer_{{ b.name }}, {{ b.name ~ "_given" if b.given is not none else 0 }}, {{ b.amplitude }});
{% endfor %}
  const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM};
  for (int i = 0; i < 6; i++) signal(fatal[i], on_signal);
  alarm({{ seconds }});
{% if scratch_limit %}
  scratch = 0;
{% endif %}

  {{ statement }}

{% if is_opencl %}
  if (clFinish(queue)) FAIL("the device fails");
{% if invalidity %}
  if (!status) FAIL("it accepts {{ invalidity }}");
{% else %}
  if (status) FAIL("a valid call is refused with status %d", status);
{% endif %}
{% if wants_event %}
  if (!event) FAIL("it succeeds, but returns no event");
{% endif %}
{% elif invalidity %}
  FAIL("it accepts {{ invalidity }}");
{% endif %}
{% if scratch_limit %}
  if (scratch > {{ scratch_limit }}) FAIL("it takes %zu bytes of scratch", scratch);
{% endif %}
{% for b in buffers %}
  check(&buffer_{{ b.name }}, {{ "%s_wanted, %s_allowed" % (b.name, b.name) if b.wanted is not none else "0, 0" }}, {{ 0 if b.checksum is none and b.answers is none else 1 }});
{% if b.checksum is not none %}
  check_sum(&buffer_{{ b.name }}, {{ b.checksum }}u);
{% endif %}
{% if b.answers is not none %}
  uint32_t index = ((uint32_t *)buffer_{{ b.name }}.start)[{{ b.first }}];
  if ({% for answer in b.answers %}{{ " && " if not loop.first }}index != {{ answer }}{% endfor %}) FAIL("the index is %u, and should be {{ b.answers[0] }}", index);
{% endif %}
{% endfor %}
  puts("ok"), fflush(stdout), _exit(0);
}
