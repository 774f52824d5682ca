// What one stencil needs of the shadows that are left to the compiler.
#pragma once

#include "translator/analysis/Distances.h"
#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

struct Need {
  ArrayAccess *access = nullptr;
  Halo halo;                       // the cells that it may touch
  std::vector<Distance> distances; // by dimension; zero where none is measured
  bool isNeighbour = false; // it is off the iteration's own element, and not by `expand` alone
  bool isScatter = false;   // it is part of adding to a neighbour's element
  Halo sums = {};           // the cells of `halo` that it then adds to
};

struct StencilNeeds {
  Footprint *footprint = nullptr;
  std::vector<Need> needs; // one for each access of such an array
  Assumptions assumptions;
  std::optional<Pipeline> pipeline;
  std::vector<PlannedExchange::IndexRange> indexRanges; // as in PlannedExchange
  std::vector<const ArrayAccess *>
      unmeasuredSums; // left to the programmer, who has declared a shadow
};

/// For each array, whether the programmer or the compiler places its exchanges.
struct HaloManagement {
  explicit HaloManagement(const FileAnalysis &analysis);

  ArraySet inferred; // no `reflect` names their storage
  /// The reduce_shadow directives that may name each array's storage.
  std::multimap<const GlobalArray *, const Construct *> reductions;
};

/// The field whose name the access starts from.
inline Field fieldOf(const ArrayAccess &access) { return {access.name->array, access.name->name}; }

StencilNeeds needsOf(const FileAnalysis &analysis, const HaloManagement &management,
                     Footprint &footprint, Diagnostics &diagnostics);

} // namespace penumbra
