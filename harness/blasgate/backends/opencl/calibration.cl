// Frozen: stored baselines hold these kernels' times. To change one, add it under a new name.

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void launch(global float* out, int unused) { out[get_global_id(0)] = 0; }

// Each group reads one run of memory, in eight streams.
kernel void stream(global float* out, int vectors, global const LOAD* data) {
  const int size = get_local_size(0), part = size * vectors / 8;
  data += get_group_id(0) * size * vectors + get_local_id(0);
  LOAD a = 0, b = 0;
  for (int i = 0; i < part; i += size) {
    a += (data[i] + data[i + part]) + (data[i + 2 * part] + data[i + 3 * part]);
    b += (data[i + 4 * part] + data[i + 5 * part]) + (data[i + 6 * part] + data[i + 7 * part]);
  }
  const LOAD sum = a + b;
  if (any(sum == (LOAD)-1)) out[0] = 1;
}

#define CHAINS 12
kernel void compute(global float* out, int rounds) {
  NUMBER x[CHAINS];
  const NUMBER factor = out[1] + 0.5f;
#pragma unroll
  for (int c = 0; c < CHAINS; c++) x[c] = c + get_global_id(0);
#pragma unroll 8
  for (int r = 0; r < rounds; r++) {
#pragma unroll
    for (int c = 0; c < CHAINS; c++) x[c] = x[c] * factor + factor;
  }
#pragma unroll
  for (int c = 1; c < CHAINS; c++) x[0] += x[c];
  if (ANY(x[0] == (NUMBER)-1)) out[0] = 1;
}

// A CPU's matrix product of SIDE by SIDE, which feels other tenants of the caches as a library's does.
#define SIDE 384
#define PITCH (SIDE / vec_step(NUMBER))
#define ACROSS (vec_step(NUMBER) == 16 ? 4 : 2)
kernel void pack(global float* out, int unused, global const NUMBER* b, global NUMBER* panels) {
  for (int j = get_global_id(0); j < PITCH / ACROSS; j += get_global_size(0))
    for (int k = 0; k < SIDE; k++)
      for (int v = 0; v < ACROSS; v++)
        panels[(j * SIDE + k) * ACROSS + v] = b[k * PITCH + j * ACROSS + v];
}

kernel void multiply(global float* out, int unused, global const float* a,
                     global const NUMBER* panels, global NUMBER* c) {
  for (int job = get_global_id(0); job < SIDE / 48 * PITCH / ACROSS; job += get_global_size(0)) {
    const int j = job % (PITCH / ACROSS), top = job / (PITCH / ACROSS) * 48;
    for (int i = top; i < top + 48; i += 6) {
      NUMBER sums[6 * ACROSS] = {0};
      for (int k = 0; k < SIDE; k++) {
#pragma unroll
        for (int s = 0; s < 6 * ACROSS; s++)
          sums[s] += a[(i + s / ACROSS) * SIDE + k] * panels[(j * SIDE + k) * ACROSS + s % ACROSS];
      }
#pragma unroll
      for (int s = 0; s < 6 * ACROSS; s++)
        c[(i + s / ACROSS) * PITCH + j * ACROSS + s % ACROSS] = sums[s];
    }
  }
}
