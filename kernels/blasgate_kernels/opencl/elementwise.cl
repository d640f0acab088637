// Level 1 without reductions. The vector forms need increments of 1.

#define EACH_VECTOR(i, n)                                                       \
  for (int i = (get_group_id(0) * WPT * WGS + get_local_id(0)) * WIDTH,         \
           stop = min(n, (int)(get_group_id(0) + 1) * WPT * WGS * WIDTH);       \
       i < stop; i += WGS * WIDTH)
#define AT(view, i) (WIDTH == 1 ? (i) * view.inc : (i))

#define COPY 0     // z = x
#define SCALE 1    // z = alpha x, even for alpha = 0
#define STRETCH 2  // the same for a real alpha, which keeps the two parts apart
#define ADD 3      // z = alpha x + beta z
#define PRODUCT 4  // z = alpha x y + beta z

// All loads come first, so that they are in flight together.
INLINE void combine_one(global const stored* x, global const stored* y, global stored* z,
                        number alpha, number beta, int mode, int count) {
  if (WIDTH > 1) {
    PREFETCH(x + STREAM_AHEAD);
    PREFETCH(z + STREAM_AHEAD);
  }
  const bool reads = mode < ADD || !equal(alpha, ZERO);
  vec value = reads ? load_lanes(x, 0, count) : (vec)0;
  const vec other = reads && mode == PRODUCT ? load_lanes(y, 0, count) : (vec)0;
  const vec old = equal(beta, ZERO) ? (vec)0 : load_lanes(z, 0, count);
  if (mode == PRODUCT) value = times_vec(value, other);
  const bool copies = mode == COPY || (COMPLEX && mode == SCALE && equal(alpha, ONE));
  if (mode == STRETCH) value *= real_part(alpha);
  else if (!copies) value = scale_vec(value, alpha);
  if (!equal(beta, ZERO)) value += equal(beta, ONE) ? old : scale_vec(old, beta);
  store_lanes(z, value, 0, count);
}

// The second dimension of the grid runs over a batch, or over the lines of a matrix.
kernel GROUP(WGS, 1) void FORM(combine)(SCALAR_BUFFERS
    global const stored* x, global const stored* y, global stored* z, global const Item* items,
    int n, Vector xv, Vector yv, Vector zv, SCALAR(alpha), SCALAR(beta), int mode, int listed) {
  READ(alpha); READ(beta);
  const int member = get_group_id(1);
  if (listed) alpha = items[member].alpha;
  x += listed ? items[member].offset[0] : xv.offset + member * xv.stride;
  z += listed ? items[member].offset[1] : zv.offset + member * zv.stride;
  y += yv.offset;
  EACH_VECTOR(i, n) {
    if (n - i >= WIDTH) combine_one(x + AT(xv, i), y + AT(yv, i), z + AT(zv, i), alpha, beta, mode, WIDTH);
    else combine_one(x + i, y + i, z + i, alpha, beta, mode, n - i);
  }
}

#define SWAP 0
#define GIVENS 1    // by cosine and sine
#define MODIFIED 2  // by the five values of rotmg

kernel GROUP(WGS, 1) void FORM(rotate)(SCALAR_BUFFERS
    global stored* x, global stored* y, global const stored* param,
    int n, Vector xv, Vector yv, int param_offset, SCALAR(cosine), SCALAR(sine), int mode) {
  READ(cosine); READ(sine);
  real xx = real_part(cosine), xy = real_part(sine), yx = -xy, yy = xx;
  if (mode == MODIFIED) {
    param += param_offset;
    const real flag = real_part(load(param));
    if (flag == -2) return;
    xx = flag == 0 ? 1 : real_part(load(param + 1));
    yx = flag > 0 ? -1 : real_part(load(param + 2));
    xy = flag > 0 ? 1 : real_part(load(param + 3));
    yy = flag == 0 ? 1 : real_part(load(param + 4));
  }
  x += xv.offset;
  y += yv.offset;
  EACH_VECTOR(i, n) {
    const vec u = load_lanes(x + AT(xv, i), 0, n - i), v = load_lanes(y + AT(yv, i), 0, n - i);
    store_lanes(x + AT(xv, i), mode == SWAP ? v : xx * u + xy * v, 0, n - i);
    store_lanes(y + AT(yv, i), mode == SWAP ? u : yx * u + yy * v, 0, n - i);
  }
}
