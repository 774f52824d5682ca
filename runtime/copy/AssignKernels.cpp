#include "runtime/copy/Kernels.h"

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

constexpr Index lineBytes = 64;

/// From these sizes on, a tile is written round the cache. A transposition gains sooner, because
/// the processor cannot prefetch its scattered lines.
constexpr Index smallestStreamedCopy = Index{8} << 20;
constexpr Index smallestStreamedTransposition = Index{4} << 20;

Index bytesToNextLine(const char *address) {
  return floorMod(-reinterpret_cast<std::intptr_t>(address), lineBytes);
}

struct CachedLine {
  static void store(char *target, const char *line) { std::memcpy(target, line, lineBytes); }
  static void finish() {}
};

#ifdef __SSE2__
/// Goes round the cache, and so does not first fetch the line, which must be aligned.
struct StreamedLine {
  static void store(char *target, const char *line) {
    for (Index i = 0; i < lineBytes; i += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i *>(target + i),
                       _mm_loadu_si128(reinterpret_cast<const __m128i *>(line + i)));
  }
  static void finish() { _mm_sfence(); }
};
#else
using StreamedLine = CachedLine;
#endif

/// Long cells of a tile that is too large for the cache. memcpy sees one cell, and cannot know
/// that.
struct StreamedCell {
  static void copy(char *target, const char *source, Index bytes) {
    Index done = std::min(bytesToNextLine(target), bytes);
    std::memcpy(target, source, done);
    for (; done + lineBytes <= bytes; done += lineBytes)
      StreamedLine::store(target + done, source + done);
    std::memcpy(target + done, source + done, bytes - done);
  }
};

void assignLongCells(char *target, const char *source, const Tile &tile) {
  constexpr Index shortestStreamedCell = 16 * lineBytes;
  const Index cellCount = tile.rows.count * tile.columns.count;
  if (cellCount == 1 || tile.cellBytes < shortestStreamedCell ||
      cellCount * tile.cellBytes < smallestStreamedCopy) {
    assignRows<LongCell>(target, source, tile);
    return;
  }
  assignRows<StreamedCell>(target, source, tile);
  StreamedLine::finish();
}

/// Transposes squares of one cache line a side. Each line is read and written in one go, so it does
/// not matter if all the lines of a square compete for one cache set, as they do at a stride of
/// 2^n.
template <Index Bytes, class Line>
void transposeSquares(char *__restrict target, const char *__restrict source, const Tile &tile) {
  constexpr Index side = lineBytes / Bytes;
  const Sweep rows = tile.rows, columns = tile.columns;
  for (Index column = 0; column < columns.count; column += side)
    for (Index row = 0; row < rows.count; row += side) {
      char square[side][lineBytes];
      for (Index j = 0; j < side; ++j)
        std::memcpy(square[j], source + (column + j) * columns.sourceStride + row * Bytes,
                    lineBytes);
      for (Index i = 0; i < side; ++i) {
        char line[lineBytes];
        for (Index j = 0; j < side; ++j)
          std::memcpy(line + j * Bytes, square[j] + i * Bytes, Bytes);
        Line::store(target + (row + i) * rows.targetStride + column * Bytes, line);
      }
    }
  Line::finish();
}

template <Index Bytes>
void transposeTile(char *target, const char *source, const Tile &tile) {
  constexpr Index side = lineBytes / Bytes;
  const auto runOn = [&](Kernel kernel, Interval rows, Interval columns) {
    Tile part = tile;
    part.rows.count = rows.size();
    part.columns.count = columns.size();
    kernel(target + rows.begin * tile.rows.targetStride + columns.begin * Bytes,
           source + rows.begin * Bytes + columns.begin * tile.columns.sourceStride, part);
  };

  const Index rowCount = tile.rows.count, columnCount = tile.columns.count;
  const Index toNextLine = bytesToNextLine(target);
  const bool streams = rowCount * columnCount * Bytes >= smallestStreamedTransposition &&
                       tile.rows.targetStride % lineBytes == 0 && toNextLine % Bytes == 0;
  const Index first = streams ? std::min(toNextLine / Bytes, columnCount) : 0;
  const Interval rows{0, rowCount / side * side};
  const Interval columns{first, first + (columnCount - first) / side * side};

  // Cached lines are written in bands of rows, so that a line that two squares share is still near.
  const Index band = streams ? rowCount : 256;
  for (Index row = 0; row < rows.end; row += band)
    runOn(streams ? transposeSquares<Bytes, StreamedLine> : transposeSquares<Bytes, CachedLine>,
          rows.clippedTo({row, row + band}), columns);
  runOn(assignRows<FixedCell<Bytes>>, rows, {0, columns.begin});
  runOn(assignRows<FixedCell<Bytes>>, rows, {columns.end, columnCount});
  runOn(assignRows<FixedCell<Bytes>>, {rows.end, rowCount}, {0, columnCount});
}

Kernel variableLengthKernel(Index bytes) {
  if (bytes > longestInlineCell)
    return assignLongCells;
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
    return transposeTile<1>;
  case 2:
    return transposeTile<2>;
  case 4:
    return transposeTile<4>;
  case 8:
    return transposeTile<8>;
  case 16:
    return transposeTile<16>;
  default:
    return nullptr;
  }
}

} // namespace penumbra::runtime
