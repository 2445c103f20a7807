// What each generation of matrix cores can multiply, and where the elements lie in a wave.
//
// One instruction adds A B' to a 16 by 16 tile. Lane L holds part L / 16 of row L % 16 of both A
// and B, as consecutive elements in one word, and four sums in column L % 16 of the tile.
#pragma once

#include "kernels/number_type.hpp"

namespace gpuqual::kernels {

// Numbered by generation.
enum class MatrixCores { kNone, kCdna1, kCdna2, kCdna3, kCdna4 };

constexpr unsigned kMfmaSide = 16;
constexpr unsigned kMfmaParts = 4;
constexpr unsigned kMfmaSumsPerLane = 4;

// 0 if the cores lack the type.
constexpr unsigned mfma_elements_per_lane(MatrixCores cores, NumberType type) {
  // FP64, FP32, FP16, BF16, INT8, FP8
  constexpr unsigned kElements[][6] = {
      {}, {0, 1, 4, 2, 4, 0}, {1, 1, 4, 4, 4, 0}, {1, 1, 4, 4, 8, 8}, {1, 1, 4, 4, 8, 8}};
  return kElements[static_cast<int>(cores)][static_cast<int>(type)];
}

// CDNA 3 has an FP8 of its own, FNUZ, in which the same bits are worth half as much.
constexpr NumberFormat mfma_format(MatrixCores cores, NumberType type) {
  NumberFormat format = standard_format(type);
  if (cores == MatrixCores::kCdna3 && type == NumberType::kFp8) ++format.bias;
  return format;
}

// The row of the tile to which a lane's `sum` belongs.
constexpr unsigned mfma_sum_row(NumberType type, unsigned lane, unsigned sum) {
  const unsigned part = lane / kMfmaSide;
  return type == NumberType::kFp64 ? sum * kMfmaParts + part : part * kMfmaSumsPerLane + sum;
}

}  // namespace gpuqual::kernels
