#include "runtime/copy/Kernels.h"

#include <cstring>

namespace penumbra::runtime {
namespace {

/// A length known at compile time becomes a few vector moves.
template <Index Bytes>
struct FixedCell {
  static void copy(char *target, const char *source, Index /*bytes*/) {
    std::memcpy(target, source, Bytes);
  }
};

/// Any length from Half to twice that, as two moves that may overlap.
template <Index Half>
struct ShortCell {
  static void copy(char *target, const char *source, Index bytes) {
    std::memcpy(target, source, Half);
    std::memcpy(target + bytes - Half, source + bytes - Half, Half);
  }
};

struct LongCell {
  static void copy(char *target, const char *source, Index bytes) {
    std::memcpy(target, source, bytes);
  }
};

template <class Cell>
void assignRows(char *__restrict target, const char *__restrict source, const Tile &tile) {
  const auto [rows, columns, bytes] = tile;
  for (Index row = 0; row < rows.count; ++row) {
    char *to = target + row * rows.targetStride;
    const char *from = source + row * rows.sourceStride;
#pragma GCC unroll 4
    for (Index column = 0; column < columns.count; ++column)
      Cell::copy(to + column * columns.targetStride, from + column * columns.sourceStride, bytes);
  }
}

/// Walks square blocks, so that each cache line of either side is used up while it is near.
template <Index Bytes>
void assignBlocks(char *__restrict target, const char *__restrict source, const Tile &tile) {
  constexpr Index side = 16;
  const auto [rows, columns, bytes] = tile;
  for (Index row = 0; row < rows.count; row += side)
    for (Index column = 0; column < columns.count; column += side) {
      Tile block = tile;
      block.rows.count = std::min(side, rows.count - row);
      block.columns.count = std::min(side, columns.count - column);
      assignRows<FixedCell<Bytes>>(target + row * rows.targetStride + column * columns.targetStride,
                                   source + row * rows.sourceStride + column * columns.sourceStride,
                                   block);
    }
}

Kernel variableLengthKernel(Index bytes) {
  if (bytes > longestInlineCell)
    return assignRows<LongCell>;
  if (bytes >= 64)
    return assignRows<ShortCell<64>>;
  if (bytes >= 32)
    return assignRows<ShortCell<32>>;
  if (bytes >= 16)
    return assignRows<ShortCell<16>>;
  if (bytes >= 8)
    return assignRows<ShortCell<8>>;
  return bytes >= 4 ? assignRows<ShortCell<4>> : assignRows<ShortCell<2>>;
}

} // namespace

Kernel assignKernel(Index cellBytes) {
  switch (cellBytes) {
  case 1:
    return assignRows<FixedCell<1>>;
  case 2:
    return assignRows<FixedCell<2>>;
  case 4:
    return assignRows<FixedCell<4>>;
  case 8:
    return assignRows<FixedCell<8>>;
  case 16:
    return assignRows<FixedCell<16>>;
  case 24:
    return assignRows<FixedCell<24>>;
  case 32:
    return assignRows<FixedCell<32>>;
  case 64:
    return assignRows<FixedCell<64>>;
  default:
    return variableLengthKernel(cellBytes);
  }
}

Kernel transposeKernel(Index cellBytes) {
  switch (cellBytes) {
  case 1:
    return assignBlocks<1>;
  case 2:
    return assignBlocks<2>;
  case 4:
    return assignBlocks<4>;
  case 8:
    return assignBlocks<8>;
  case 16:
    return assignBlocks<16>;
  default:
    return nullptr;
  }
}

} // namespace penumbra::runtime
