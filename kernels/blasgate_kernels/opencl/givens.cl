// The routines that set up a rotation: a few scalars, so one work-item.

// c a + s b = r and -conj(s) a + c b = 0. Real precisions leave Netlib's z in b.
kernel GROUP(1, 1) void givens(global stored* a, global stored* b, global real* c, global stored* s,
                               int a_offset, int b_offset, int c_offset, int s_offset) {
  const number f = a[a_offset], g = b[b_offset];
#if COMPLEX
  const real size = hypot(f.x, f.y), norm = hypot(size, hypot(g.x, g.y));
  const number phase = size == 0 ? ONE : f / size;
  const bool done = equal(g, ZERO);
  c[c_offset] = done ? 1 : size / norm;
  s[s_offset] = done ? ZERO : times(phase, conjugate_if(true, g) / norm);
  a[a_offset] = done ? f : phase * norm;
#else
  const bool f_leads = fabs(f) > fabs(g);
  const real r = copysign(hypot(f, g), f_leads ? f : g);
  const real cosine = g == 0 ? 1 : f / r, sine = g == 0 ? 0 : g / r;
  c[c_offset] = cosine;
  s[s_offset] = sine;
  a[a_offset] = r;
  b[b_offset] = f_leads || g == 0 ? sine : cosine == 0 ? 1 : 1 / cosine;
#endif
}

#if !COMPLEX
#define GAMMA 4096
typedef JOIN(REAL, 4) real4;

// Brings a weight into (1/GAMMA^2, GAMMA^2), and returns what its row of H is to be scaled by.
INLINE real rescale(real* weight) {
  real factor = 1;
  while (*weight != 0 && isfinite(*weight)) {
    const real size = fabs(*weight);
    if (size > (real)1 / (GAMMA * GAMMA) && size < GAMMA * GAMMA) break;
    const real step = size < 1 ? (real)1 / GAMMA : GAMMA;
    *weight /= step * step;
    factor *= step;
  }
  return factor;
}

kernel GROUP(1, 1) void modified_givens(
    global real* d1_data, global real* d2_data, global real* x1_data, global const real* y1_data,
    global real* param, int d1_offset, int d2_offset, int x1_offset, int y1_offset, int offset) {
  real d1 = d1_data[d1_offset], d2 = d2_data[d2_offset], x1 = x1_data[x1_offset];
  const real y1 = y1_data[y1_offset], p1 = d1 * x1, p2 = d2 * y1, q1 = p1 * x1, q2 = p2 * y1;
  param += offset;
  if (d1 >= 0 && p2 == 0) {
    param[0] = -2;
    return;
  }
  real flag = -1, u = 0;
  real4 h = 0;  // h11, h21, h12, h22
  if (d1 >= 0 && fabs(q1) > fabs(q2)) {
    flag = 0;
    h = (real4)(1, -y1 / x1, p2 / p1, 1);
    u = 1 - h.z * h.y;
  } else if (d1 >= 0 && q2 >= 0) {
    flag = 1;
    h = (real4)(p1 / p2, -1, 1, x1 / y1);
    u = 1 + h.x * h.w;
  }
  if (u > 0) {
    const real first = flag == 0 ? d1 : d2, second = flag == 0 ? d2 : d1;
    d1 = first / u;
    d2 = second / u;
    const real top = rescale(&d1), bottom = rescale(&d2);
    x1 = (flag == 0 ? x1 : y1) * u * top;
    h *= (real4)(top, bottom, top, bottom);
    if (top != 1 || bottom != 1) flag = -1;
  } else {
    flag = -1;
    h = d1 = d2 = x1 = 0;
  }
  d1_data[d1_offset] = d1;
  d2_data[d2_offset] = d2;
  x1_data[x1_offset] = x1;
  param[0] = flag;
  if (flag != 0) { param[1] = h.x; param[4] = h.w; }
  if (flag != 1) { param[2] = h.y; param[3] = h.z; }
}
#endif
