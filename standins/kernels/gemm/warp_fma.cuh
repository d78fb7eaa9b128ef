// A warp's share of a tile with plain multiply-adds. Its lanes stand in 4 rows of 8.
#pragma once

#include "gemm/epilogue.cuh"

template <int kHeight, int kWidth>
class WarpProduct {
 public:
  // What one load of shared memory brings, along either axis.
  static constexpr int kStep = least(4, 16 / sizeof(A));

  template <class TileA, class TileB>
  void add(const TileA& tile_a, const TileB& tile_b, int first_row, int first_column, int k) {
    Sum a[kOwnRows][kStep];
    Sum b[kOwnColumns][kStep];
    read<4, kConjugatesA>(tile_a, first_row, row_lane(), k, a);
    read<8, kConjugatesB>(tile_b, first_column, column_lane(), k, b);
#pragma unroll
    for (int step = 0; step < kStep; ++step) {
#pragma unroll
      for (int i = 0; i < kOwnRows; ++i) {
#pragma unroll
        for (int j = 0; j < kOwnColumns; ++j)
          sums_[i][j] = multiply_add(a[i][step], b[j][step], sums_[i][j]);
      }
    }
  }

  template <class Tile>
  void put(Tile& tile, int first_row, int first_column) const {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
#pragma unroll
      for (int j = 0; j < kOwnColumns; ++j) {
        tile.at(first_row + line_of<4, kAIsKMajor, kOwnRows>(row_lane(), i),
                first_column + line_of<8, kBIsKMajor, kOwnColumns>(column_lane(), j)) = sums_[i][j];
      }
    }
  }

 private:
  static constexpr int kOwnRows = kHeight / 4;
  static constexpr int kOwnColumns = kWidth / 8;

  // Shared memory serves 16 bytes a lane twice as fast if pairs within each four lanes share them.
  static int row_lane() { return threadIdx.x % 2 + threadIdx.x % 32 / 16 * 2; }
  static int column_lane() { return threadIdx.x / 2 % 8; }

  // Neighbouring lanes take neighbouring lines or vectors, which are in different banks.
  template <int kLanes, bool kIsKMajor, int kOwn>
  static int line_of(int lane, int own) {
    constexpr int kRun = kIsKMajor ? 1 : least(kStep, kOwn);
    return (own / kRun * kLanes + lane) * kRun + own % kRun;
  }

  template <int kLanes, bool kConjugates, class Tile, int kOwn>
  static void read(const Tile& tile, int first, int lane, int k, Sum (&values)[kOwn][kStep]) {
    constexpr int kAlongK = Tile::kIsKMajor ? kStep : 1;
    constexpr int kAcross = Tile::kIsKMajor ? 1 : least(kStep, kOwn);
#pragma unroll
    for (int step = 0; step < kStep; step += kAlongK) {
#pragma unroll
      for (int own = 0; own < kOwn; own += kAcross) {
        const auto vector = load<kAlongK * kAcross>(
            tile.at(first + line_of<kLanes, Tile::kIsKMajor, kOwn>(lane, own), k + step));
#pragma unroll
        for (int i = 0; i < kAlongK * kAcross; ++i)
          values[own + i / kAlongK][step + i % kAlongK] =
              conjugate<kConjugates>(convert<Sum>(vector[i]));
      }
    }
  }

  Sum sums_[kOwnRows][kOwnColumns] = {};
};
