// Between an image (planes, height, width) and its patches (planes, taps, out height, out width).
// The grid's first dimension runs along a row, and its second over the rows of all planes.

#define LEFT ((int)(get_group_id(0) * LANES * WPT + get_local_id(0)))

typedef struct { int size, taps, pad, stride, dilation, out; } Axis;

#define IMAGE_ARGUMENTS                                                                  \
  global stored* restrict image, global stored* restrict patches, int image_offset,      \
  int patches_offset, int planes, Axis h, Axis w, int flip

INLINE int patch_row(Axis h, Axis w, int flip, int plane, int tap_y, int tap_x, int out_y) {
  const int taps = h.taps * w.taps, tap = tap_y * w.taps + tap_x;
  return ((plane * taps + (flip ? taps - 1 - tap : tap)) * h.out + out_y) * w.out;
}

kernel GROUP(LANES, LINES) void im2col(IMAGE_ARGUMENTS) {
  const int plane = (int)get_global_id(1) / h.out, out_y = (int)get_global_id(1) % h.out;
  if (plane >= planes) return;
  for (int tap_y = 0; tap_y < h.taps; tap_y++) {
    const int y = out_y * h.stride + tap_y * h.dilation - h.pad;
    global const stored* source = image + image_offset + (long)(plane * h.size + y) * w.size;
    const uint width = y >= 0 && y < h.size ? w.size : 0;
    for (int tap_x = 0; tap_x < w.taps; tap_x++) {
      global stored* target =
          patches + patches_offset + patch_row(h, w, flip, plane, tap_y, tap_x, out_y);
      for (int out_x = LEFT; out_x < min(w.out, LEFT + LANES * WPT); out_x += LANES) {
        const int x = out_x * w.stride + tap_x * w.dilation - w.pad;
        store(target + out_x, (uint)x < width ? load(source + x) : ZERO);
      }
    }
  }
}

// The output position whose tap reads this pixel, or -1.
INLINE int reader(Axis axis, int pixel, int tap) {
  const int reach = pixel + axis.pad - tap * axis.dilation;
  const int out = axis.stride == 1 ? reach : reach / axis.stride;
  return reach >= 0 && out * axis.stride == reach && out < axis.out ? out : -1;
}

// Each pixel gathers its terms, so no two work-items write to one place.
kernel GROUP(LANES, LINES) void col2im(IMAGE_ARGUMENTS) {
  const int plane = (int)get_global_id(1) / h.size, y = (int)get_global_id(1) % h.size;
  if (plane >= planes) return;
  image += image_offset + (plane * h.size + y) * w.size;
  number sums[WPT];
  for (int p = 0; p < WPT; p++) sums[p] = ZERO;
  for (int tap_y = 0; tap_y < h.taps; tap_y++) {
    const int out_y = reader(h, y, tap_y);
    if (out_y < 0) continue;
    for (int tap_x = 0; tap_x < w.taps; tap_x++) {
      global const stored* source =
          patches + patches_offset + patch_row(h, w, flip, plane, tap_y, tap_x, out_y);
      for (int p = 0; p < WPT; p++) {
        const int out_x = reader(w, LEFT + p * LANES, tap_x);
        sums[p] += out_x >= 0 ? load(source + out_x) : ZERO;
      }
    }
  }
  for (int p = 0, x = LEFT; p < WPT && x < w.size; p++, x += LANES)
    store(image + x, load(image + x) + sums[p]);
}
