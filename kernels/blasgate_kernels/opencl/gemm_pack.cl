// The first step of the indirect path: both factors become zero-padded panels, [k][part][row] for
// MT rows of A or NT rows of B, whatever their order, structure and precision were.

#define PANELS_OF_A(p) ((p.c.lines + MT - 1) / MT)
#define PANELS_OF_B(p) ((p.c.length + NT - 1) / NT)

// Where a panel starts, counted in its elements. B's panels come first, since they need alignment.
INLINE long panel_start(Product p, int member, int members, bool of_a, int panel) {
  const long depth = round_up(p.k, KP) * PARTS;
  const long all_of_b = depth * NT * PANELS_OF_B(p) * (p.b.stride || p.listed ? members : 1);
  if (of_a) return all_of_b + depth * MT * ((p.a.stride || p.listed ? member : 0) * PANELS_OF_A(p) + panel);
  return depth * NT * ((p.b.stride || p.listed ? member : 0) * PANELS_OF_B(p) + panel);
}

// Where the packed part of the factors begins, when a product is done in pieces.
typedef struct { int row_of_a, row_of_b, k; } Origin;

#define PITCH(rows) ((rows) + (PACK_WGS > 1))

INLINE void write_slab(local real* tile, const int rows, bool of_a, global packed* target) {
  const int thread = get_local_id(0), threads = PACK_WGS, pitch = PITCH(rows);
#if TENSOR
  write_fragments(tile, pitch, rows, of_a, target);
#else
  const int lines = KP * PARTS;
  EACH(line, lines, row, rows, target[line * rows + row] = tile[line * pitch + row])
#endif
}

kernel GROUP(PACK_WGS, 1) void gemm_pack(SCALAR_BUFFERS
    global const stored* a, global const stored* b, global packed* panels, PRODUCT,
    int panels_offset, Origin origin) {
  local real tile[KP * PARTS * ((MT > NT ? MT : NT) + 1)];
  const int member = get_group_id(2);
  const Member m = MEMBER(member);
  const bool of_a = get_group_id(1) < PANELS_OF_A(p);
  int panel = get_group_id(1) - (of_a ? 0 : PANELS_OF_A(p)), slab = get_group_id(0);
  if (of_a ? p.a.across : p.b.across) {  // so that successive groups read on along the same lines
    const int count = of_a ? PANELS_OF_A(p) : PANELS_OF_B(p), turn = panel * get_num_groups(0) + slab;
    panel = turn % count;
    slab = turn / count;
  }
  // A factor that the whole batch shares is packed once.
  if (member > 0 && !p.listed && (of_a ? p.a.stride : p.b.stride) == 0) return;
  panels += panels_offset + panel_start(p, member, get_num_groups(2), of_a, panel);
  panels += (long)slab * KP * PARTS * (of_a ? MT : NT);
  const int front = origin.k + slab * KP;
  const int top = of_a ? origin.row_of_a + panel * MT : origin.row_of_b + panel * NT;
  if (of_a) stage(tile, PITCH(MT), m.a, a, top, front, MT, KP, get_local_id(0), PACK_WGS);
  else stage(tile, PITCH(NT), m.b, b, top, front, NT, KP, get_local_id(0), PACK_WGS);
  BARRIER;  // with one in each branch, PoCL lets all work-items follow the first past a bound
  if (of_a) write_slab(tile, MT, true, panels);
  else write_slab(tile, NT, false, panels);
}
