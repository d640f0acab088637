// The panel format for NVIDIA's tensor cores: blocks of 16 rows by KF of k, in which each of a
// warp's 32 lanes finds the 16 bytes that mma.sync wants from it, so one load fetches a fragment.

#define KF (HALF ? 16 : 4)

INLINE void write_fragments(local const real* tile, int pitch, const int rows, bool of_a,
                            global packed* target) {
  for (uint e = get_local_id(0); e < KP / KF * rows / 16 * 32; e += PACK_WGS) {
    const int lane = e % 32, block = e / 32;
    // B's rows are shuffled so that each lane ends up with four adjacent columns of C.
    const int row = of_a ? lane / 4 : lane / 8 * 4 + lane / 4 % 2, twin = of_a ? 8 : 2;
    local const real* at = tile + block / (rows / 16) * KF * pitch + block % (rows / 16) * 16 + row;
#if HALF
    at += lane % 4 * 2 * pitch;
    const float8 values = (float8)(at[0], at[pitch], at[twin], at[pitch + twin], at[8 * pitch],
                                   at[9 * pitch], at[8 * pitch + twin], at[9 * pitch + twin]);
    uint4 bits;
    vstore_half8(values, 0, (half*)&bits);
    ((global uint4*)target)[e] = of_a ? bits : bits.xzyw;  // B is two blocks of 8 columns
#else
    at += lane % 4 * pitch;
    ((global double2*)target)[e] = (double2)(at[0], at[twin]);
#endif
  }
}
