// B[j][i] = alpha A[i][j] in terms of lines, through a tile so that both sides stream.

kernel GROUP(LANES, LINES) void transpose(SCALAR_BUFFERS
    global const stored* restrict a, global stored* restrict b, Matrix am, Matrix bm, SCALAR(alpha)) {
  READ(alpha);
  const int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
  const int height = min(am.lines - top, TILE), width = min(am.length - left, TILE);
  const int lane = get_local_id(0), slice = get_local_id(1);
  a += line_start(am, top) + left;
  b += line_start(bm, left) + top;
  local number tile[TILE][TILE + 1];
  if (height == TILE && width == TILE) {
    // Fixed trip counts let the compiler put all of a work-item's loads in flight.
    for (int i = 0; i < TILE; i += LINES) {
      for (int j = 0; j < TILE; j += LANES)
        tile[i + slice][j + lane] = load(a + (i + slice) * am.ld + j + lane);
    }
  } else {
    for (int i = slice; i < height; i += LINES) {
      for (int j = lane; j < width; j += LANES) tile[i][j] = load(a + i * am.ld + j);
    }
  }
  BARRIER;
  for (int j = slice; j < width; j += LINES) {
    for (int i = lane; i < height; i += LANES)
      store(b + j * bm.ld + i, scaled(alpha, conjugate_if(am.conjugate, tile[i][j])));
  }
}
