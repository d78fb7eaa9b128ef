// A product with TMA and wgmma. Each block stays and takes tile after tile. One thread keeps the
// stages full, and each warpgroup multiplies 64 rows. The blocks of a cluster take tiles below each
// other, and each fetches a share of B for all.
//
// Types: A, B. Constants: kRows, kColumns, kDepth (128 bytes), kStages, kCluster; for each operand
// whether it is k-major; kBSpan, the columns in one box of a B that is not; kSpace, not zero if A
// is patches; kPromotes; and those of the epilogue. WGMMA is the instruction with its operands.
#include "gemm/epilogue.cuh"
#include "gemm/tma.cuh"

// wgmma transposes only elements of 16 bits.
constexpr bool kAIsInRegisters = !kAIsKMajor && sizeof(A) == 4;
constexpr int kWarps = kRows / 16;                    // that multiply
constexpr int kChunk = kColumns % 32 == 0 ? 32 : 16;  // the columns that a warp writes at a time

struct Stage {
  u8 a[kRows * kLineBytes];
  u8 b[kColumns * kLineBytes];
};

struct Shared {
  Stage stages[kStages];
  SumTile<16, kChunk> sums[kWarps];
  Barrier full[kStages];
  Barrier empty[kStages];
};

// A place in the ring of stages.
struct Turn {
  u32 stage = 0;
  u32 parity = 0;

  void advance() {
    if (++stage != kStages) return;
    stage = 0;
    parity ^= 1;
  }
};

inline int first_row_of(const Piece& piece) {
  return (piece.row_tile * kCluster + blockIdx.x % kCluster) * kRows;
}

inline void fill(const GemmArguments& args, const Piece& piece, int step, Stage& stage,
                 Barrier& full) {
  const int row = first_row_of(piece);
  const int column = piece.column_tile * kColumns;
  const u32 to_a = shared_address(stage.a);
  const int first_channel = piece.batch * args.patches.channels.value;
  int k = step * kDepth;
  full.arrive_expecting(sizeof(Stage));

  if (kAIsKMajor && kSpace != 0) {
    // A tap's last step may be short of channels, for which A has zeros.
    int tap = step;
    const int channel = divide(tap, args.steps_per_tap) * kDepth;
    k = tap * args.patches.channels.value + channel;
    load_patches(to_a, args.a_map, args.patches, row, tap, first_channel + channel, full);
  } else if (kAIsKMajor) {
    load_box<1>(to_a, args.a_map, k, row, args.a.batch_stride != 0 ? piece.batch : 0, full);
  } else {
#pragma unroll
    for (int done = 0; done < kRows; done += kLineBytes / sizeof(A)) {
      if (kSpace != 0) {
        int tap = row + done < args.rows ? row + done : 0;
        const int channel = divide(tap, args.patches.channels);
        load_patches(to_a + done * kLineBytes, args.a_map, args.patches, k, tap,
                     first_channel + channel, full);
      } else {
        load_box<1>(to_a + done * kLineBytes, args.a_map, row + done, k,
                    args.a.batch_stride != 0 ? piece.batch : 0, full);
      }
    }
  }

  const u32 to_b = shared_address(stage.b);
  const int batch = args.b.batch_stride != 0 ? piece.batch : 0;
  const int share = blockIdx.x % kCluster * ((kBIsKMajor ? kColumns : kDepth) / kCluster);
  if (kBIsKMajor)
    return load_box<kCluster>(to_b + share * kLineBytes, args.b_map, k, column + share, batch,
                              full);
#pragma unroll
  for (int done = 0; done < kColumns; done += kBSpan)
    load_box<kCluster>(to_b + done * kLineBytes + share * kBSpan * sizeof(B), args.b_map,
                       column + done, k + share, batch, full);
}

// The descriptor of 32 bytes of k. The tile has lines of kBytes, swizzled over that length. `tile`
// is its address in the first stage, so that all but one sum can be found before the loop.
template <bool kIsKMajor, u32 kBytes>
u64 descriptor_of(u32 tile, u32 stage, int part) {
  constexpr u64 kSwizzle = kBytes == 128 ? 1 : kBytes == 64 ? 2 : 3;
  constexpr u32 kLead = kIsKMajor ? 1 : kDepth * kBytes / 16;
  const u32 first = (kLead << 16) + (tile & 0x3FFFF) / 16;
  return kSwizzle << 62 | u64{8 * kBytes / 16} << 32 |
         first + stage * u32{sizeof(Stage) / 16} + part * (kIsKMajor ? 2 : kBytes);
}

template <int kPending>
void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Keeps the compiler from using the sums before the products that write them have ended.
template <class T>
void pin(T (&sums)[kColumns / 2]) {
#pragma unroll
  for (T& sum : sums) {
    if constexpr (kSame<T, f32>) {
      asm volatile("" : "+f"(sum)::"memory");
    } else {
      asm volatile("" : "+r"(sum)::"memory");
    }
  }
}

// A lane's four words of 16 rows and 8 of k, from boxes of 32 rows.
inline Vector<u32, 4> fragment_of(const Stage& stage, u32 warp, int part) {
  Vector<u32, 4> words;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const u32 row = 16 * warp + threadIdx.x % 32 / 4 + i % 2 * 8;
    const u32 k = threadIdx.x % 4 + i / 2 * 4;
    words[i] = *reinterpret_cast<const u32*>(
        stage.a + (row / 32 * kDepth + 8 * part + k) * kLineBytes + (row % 32 * 4 ^ k * 16));
  }
  return words;
}

// What `meanwhile` does overlaps with the products.
template <class Work>
void multiply(Sum (&sums)[kColumns / 2], const Stage* stages, u32 stage, u32 warp, bool keeps_sums,
              Work meanwhile) {
  constexpr int kParts = kLineBytes / 32;
  constexpr u32 kBLineBytes = kBIsKMajor ? kLineBytes : kBSpan * sizeof(B);
  Vector<u32, 4> fragments[kParts];
#pragma unroll
  for (int part = 0; kAIsInRegisters && part < kParts; ++part)
    fragments[part] = fragment_of(stages[stage], warp, part);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
    const u64 a = descriptor_of<kAIsKMajor, kLineBytes>(
        shared_address(stages->a) + warp / 4 * 64 * kLineBytes, stage, part);
    const u64 b = descriptor_of<kBIsKMajor, kBLineBytes>(shared_address(stages->b), stage, part);
    WGMMA(sums, a, fragments[part], b, u32{keeps_sums || part != 0});
    if (part == 1) meanwhile();
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Results of 16 bits halve the traffic of shared memory, which is what takes the time.
constexpr bool kNarrowsFirst =
    Epilogue::kIsSimple && sizeof(D) == 2 && sizeof(Sum) == 4 && kVector == 8 && !kAlongRows;

// The bias of a warp's 16 rows or of its columns, spread over the lanes. It is read before the
// products, which hide the latency.
struct WarpBias {
  WarpBias(const Epilogue& epilogue, int first_row, int first_column) {
#pragma unroll
    for (int i = 0; kNarrowsFirst && kHasBias && i < kHeld; ++i)
      held[i] =
          epilogue.bias_at(first_row + threadIdx.x % 16, first_column + 32 * i + threadIdx.x % 32);
  }

  // The column is `eight + inner`, where the former is a multiple of 8 that all lanes share.
  f32 at(int row, int eight, int inner) const {
    if (!kHasBias) return 0;
    return __shfl_sync(~0U, convert<f32>(held[kBiasIsVector ? eight / 32 : 0]),
                       kBiasIsVector ? eight % 32 + inner : row);
  }

  static constexpr int kHeld = kBiasIsVector ? (kColumns + 31) / 32 : 1;
  Bias held[kHeld];
};

// A warp's 16 rows, a chunk at a time.
template <class T>
void write_rows(const Epilogue& epilogue, const WarpBias& bias, const T* sums, int first_row,
                int first_column, SumTile<16, kChunk>& room) {
  const u32 lane = threadIdx.x % 32;
  if constexpr (kNarrowsFirst) {
    constexpr int kWidth = kColumns % 64 == 0 ? 64 : kChunk;
    auto& results = reinterpret_cast<D(&)[16][kWidth + 8]>(room);
#pragma unroll
    for (int column = 0; column < kColumns; column += kWidth) {
#pragma unroll
      for (int done = 0; done < kWidth; done += 16) {
        Vector<D, 8> own;
        f32 added[2];
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          // A lane's two rows share the bias of a column.
          if (!kBiasIsVector || i / 2 % 2 == 0)
            added[i % 2] =
                bias.at(lane / 4 + i / 2 % 2 * 8, column + done + i / 4 * 8, lane % 4 * 2 + i % 2);
          own[i] = epilogue.result_of(sums[(column + done) / 2 + i], added[i % 2]);
        }
        const auto words = load<4>(reinterpret_cast<const u32*>(&own));
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                         shared_address(&results[lane % 16][done + lane / 16 * 8])),
                     "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
                     : "memory");
      }
      __syncwarp();
#pragma unroll
      for (int turn = 0; turn < kWidth / 16; ++turn) {
        const u32 row = lane / (kWidth / 8) + turn * (256 / kWidth);
        const u32 inner = lane % (kWidth / 8) * 8;
        epilogue.write_results(first_row + row, first_column + column + inner,
                               load<kVector>(&results[row][inner]));
      }
      __syncwarp();
    }
  } else {
#pragma unroll
    for (int column = 0; column < kColumns; column += kChunk) {
#pragma unroll
      for (int done = 0; done < kChunk; done += 8)
        room.put_fragment(0, done, sums + (column + done) / 2);
      __syncwarp();
      room.write<32, 1>(epilogue, first_row, first_column + column, lane);
      __syncwarp();
    }
  }
}

inline void consume(const GemmArguments& args, const Piece& piece, Shared& shared, Turn& turn,
                    u32 warp) {
  const auto release = [&](u32 stage) {
    const u32 thread = threadIdx.x % 128;
    if (kCluster == 1 && thread == 0) shared.empty[stage].arrive();
    if (kCluster != 1 && thread % 32 == 0 && thread / 32 < kCluster)
      shared.empty[stage].arrive_in(thread / 32);
  };
  constexpr bool kWaitsAtOnce = kPromotes || kAIsInRegisters;  // for its registers
  Sum sums[kColumns / 2];
  Sum totals[kColumns / 2] = {};
  const int first_row = first_row_of(piece) + 16 * warp;
  const int first_column = piece.column_tile * kColumns;
  const Epilogue epilogue(args, piece.output);
  const WarpBias bias(epilogue, first_row, first_column);
  u32 before = 0;
  bool is_full = false;
#pragma unroll 1
  for (int step = 0; step < piece.steps; ++step) {
    const u32 stage = turn.stage;
    if (!is_full) shared.full[stage].wait(turn.parity);
    multiply(sums, shared.stages, stage, warp, !kPromotes && step != 0, [&] {
      // The tensor cores would idle if the next step had to wait for this answer.
      turn.advance();
      is_full = shared.full[turn.stage].is_done(turn.parity);
    });
    if (kWaitsAtOnce) {
      wait_for_products<0>();
      pin(sums);
      release(stage);
// The tensor core keeps too few digits of a long sum of 8-bit floats.
#pragma unroll
      for (int i = 0; kPromotes && i < kColumns / 2; ++i) totals[i] += sums[i];
    } else {
      wait_for_products<1>();
      if (step != 0) release(before);
      before = stage;
    }
  }
  wait_for_products<0>();
  pin(sums);
  if (!kWaitsAtOnce) release(before);

  write_rows(epilogue, bias, kPromotes ? totals : sums, first_row, first_column, shared.sums[warp]);
}

KERNEL(GemmArguments args) {
  Shared& shared = *reinterpret_cast<Shared*>(shared_memory);
  // The shuffle tells the compiler that all lanes agree.
  const u32 warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  const bool is_producer = threadIdx.x == 32 * kWarps;
  if (is_producer) {
    prefetch(args.a_map);
    prefetch(args.b_map);
  }
  if (threadIdx.x < kStages) {
    shared.full[threadIdx.x].initialise(1);
    shared.empty[threadIdx.x].initialise(kWarps / 4 * kCluster);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  const u32 first = blockIdx.x / kCluster;
  Piece piece(args, first);
  __syncthreads();
  if (kCluster != 1) synchronise_cluster();
  wait_for_earlier_kernels();
  let_next_kernel_start();

  Turn turn;
  const auto for_own_pieces = [&](auto work) {
#pragma unroll 1
    for (u32 index = first;; piece = Piece(args, index)) {
      work();
      index += gridDim.x / kCluster;
      if (index >= args.pieces) break;
    }
  };
  if (warp < kWarps) {
    for_own_pieces([&] { consume(args, piece, shared, turn, warp); });
  } else if (is_producer) {
    for_own_pieces([&] {
#pragma unroll 1
      for (int step = 0; step < piece.steps; ++step, turn.advance()) {
        shared.empty[turn.stage].wait(turn.parity ^ 1);
        fill(args, piece, piece.first_step + step, shared.stages[turn.stage],
             shared.full[turn.stage]);
      }
    });
    // The block must outlast the arrivals of the others at its barriers.
#pragma unroll 1
    for (int stage = 0; kCluster != 1 && stage < kStages; ++stage, turn.advance())
      shared.empty[turn.stage].wait(turn.parity ^ 1);
  }
}
