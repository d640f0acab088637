// Instructions of NVIDIA's Hopper. OpenCL's compiler cannot target all of them, so those are
// comments here, which hopper.py brings to life. Local memory is addressed by its byte.

#define HOPPER(instruction) "// hopper: " instruction "\n"
#define SYNC_WARP asm volatile("bar.warp.sync -1;" ::: "memory")

// The same as get_local_id(0) / 32, but the compiler sees that a warp agrees on it.
INLINE int own_warp(void) {
  int warp;
  asm volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"((int)get_local_id(0) / 32));
  return warp;
}

// A barrier in memory ends a phase when `count` have arrived, and all bytes that it expects.
INLINE void start_barrier(uint barrier, int count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(count) : "memory");
}

INLINE void arrive(uint barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
}

INLINE void arrive_expecting(uint barrier, int bytes) {
  asm volatile(HOPPER("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;")::"r"(barrier), "r"(bytes) : "memory");
}

INLINE void await_phase(uint barrier, int parity) {
  int done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.s32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(barrier), "r"(parity) : "memory");
  } while (!done);
}

// A whole warp describes a batch of matrices to the copy engine, in 128 bytes at `map`. The engine
// then fetches boxes of `box_lines` lines by 64 halves, with zeros beyond the edges.
INLINE void write_map(global uchar* map, local uint* draft, global const half* data, Matrix m, int members,
                      int box_lines) {
  const uint at = (uint)(size_t)draft;
  draft[get_local_id(0) % 32] = 0;
  SYNC_WARP;
#define REPLACE(field, operands) HOPPER("tensormap.replace.tile." field " [%0], " operands ";")
#define WORD ".shared::cta.b1024.b32"
#define LONG ".shared::cta.b1024.b64"
  if (get_local_id(0) % 32 == 0) {
    asm volatile(REPLACE("global_address" LONG, "%1") REPLACE("rank" WORD, "2")
                 REPLACE("box_dim" WORD, "0, 64") REPLACE("box_dim" WORD, "1, %2") REPLACE("box_dim" WORD, "2, 1")
                 REPLACE("global_dim" WORD, "0, %3") REPLACE("global_dim" WORD, "1, %4")
                 REPLACE("global_dim" WORD, "2, %5")
                 REPLACE("global_stride" LONG, "0, %6") REPLACE("global_stride" LONG, "1, %7")
                 REPLACE("element_stride" WORD, "0, 1") REPLACE("element_stride" WORD, "1, 1")
                 REPLACE("element_stride" WORD, "2, 1")
                 REPLACE("elemtype" WORD, "6")      // half
                 REPLACE("swizzle_mode" WORD, "3")  // over 128 bytes
                 REPLACE("interleave_layout" WORD, "0") REPLACE("fill_mode" WORD, "0")
                 ::"r"(at), "l"(data + m.offset), "r"(box_lines), "r"(m.length), "r"(m.lines),
                 "r"(m.stride ? members : 1), "l"(2L * m.ld), "l"(2L * (m.stride ? m.stride : m.ld)) : "memory");
  }
  SYNC_WARP;
  asm volatile(HOPPER("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
                      " [%0], [%1], 128;")
               HOPPER("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;")
               HOPPER("cp.async.bulk.commit_group;") HOPPER("cp.async.bulk.wait_group.read 0;")
               ::"l"(map), "r"(at) : "memory");
}

INLINE void fetch_box(uint to, global const uchar* map, int position, int line, int member, uint barrier) {
  asm volatile(HOPPER("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                      " [%0], [%1, {%2, %3, %4}], [%5];")
               ::"r"(to), "l"(map), "r"(position), "r"(line), "r"(member), "r"(barrier) : "memory");
}
