// Puts a chain, the nests and exchanges of the queue, in an order that reuses the cache or hides an
// exchange. Pure.
//
// Each nest has a box of iterations on up to three axes. Its *interior* is the part that does not
// depend on an exchange which has yet to arrive, and the rest is its *rim*:
//
//   1. the exchanges that come before all nests
//   2. the interiors, tile by tile, each nest lagging the earlier ones by what they reach
//   3. the other exchanges and the rims, in the program's order
//
// Any two touches of one cell, of which one writes, keep their order. So do all the exchanges.
#pragma once

#include "runtime/mapping/Index.h"

#include <array>
#include <vector>

namespace penumbra::runtime {

constexpr int tileAxes = 3;
constexpr int noTileAxis = -1;
constexpr Index farAway = Index{1} << 58U;
constexpr Interval everywhere{-farAway, farAway};

using Box = std::array<Interval, tileAxes>;

/// Accesses of one `memory` may overlap. Their indices compare only if their `view` is the same.
struct StorageId {
  int memory = 0, view = 0;

  bool operator==(const StorageId &other) const {
    return memory == other.memory && view == other.view;
  }
};

struct NestAccess {
  /// An iteration touches the cells at its own coordinate plus `offsets`. Without an axis, or a
  /// loop along it, that coordinate is 0.
  struct Dimension {
    int axis = noTileAxis;
    Interval offsets;

    bool operator==(const Dimension &other) const {
      return axis == other.axis && offsets == other.offsets;
    }
  };

  StorageId storage;
  bool writes = false;
  int rank = 0;
  PerDimension<Dimension> dimensions{};

  bool operator==(const NestAccess &other) const {
    return storage == other.storage && writes == other.writes && dimensions == other.dimensions;
  }
};

/// The cells of one array that do not care whether an exchange has happened.
struct UnaffectedCells {
  StorageId storage;
  PerDimension<Interval> toRead{}, toWrite{};

  bool operator==(const UnaffectedCells &other) const {
    return storage == other.storage && toRead == other.toRead && toWrite == other.toWrite;
  }
};

struct Step {
  enum class Kind { Nest, Reflect };

  Kind kind = Kind::Nest;
  Box box{{{0, 1}, {0, 1}, {0, 1}}};
  std::vector<NestAccess> accesses;
  bool leadsWithFirstAxis = false;         ///< it runs axis 0 outermost and upwards
  bool accumulates = false;                ///< all its iterations keep their order
  std::vector<UnaffectedCells> unaffected; ///< of an exchange

  /// Keeps the memory of its lists.
  void reset(Kind newKind) {
    kind = newKind;
    box.fill({0, 1});
    accesses.clear();
    leadsWithFirstAxis = accumulates = false;
    unaffected.clear();
  }

  bool operator==(const Step &other) const {
    return kind == other.kind && box == other.box && accesses == other.accesses &&
           leadsWithFirstAxis == other.leadsWithFirstAxis && accumulates == other.accumulates &&
           unaffected == other.unaffected;
  }
};

struct Action {
  enum class Kind { Run, Reflect, Start, Wait };

  Kind kind = Kind::Run;
  int step = 0;
  Box box{}; ///< to run
};

struct Tiling {
  /// Of a tile, along axes 0 and 1. A height of 0 turns tiling off.
  Index height = 0, width = farAway;
  /// Exchanges are started and waited for, with an interior in between where there is one.
  bool overlaps = false;

  bool operator==(const Tiling &other) const {
    return height == other.height && width == other.width && overlaps == other.overlaps;
  }
};

std::vector<Action> orderChain(const std::vector<Step> &steps, const Tiling &tiling);

} // namespace penumbra::runtime
