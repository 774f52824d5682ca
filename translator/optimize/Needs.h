// What one stencil needs of the shadows that are left to the compiler.
#pragma once

#include "translator/analysis/Distances.h"
#include "translator/analysis/Survey.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

struct Need {
  Touch *touch = nullptr;
  Halo halo;                       // the cells that it may touch
  std::vector<Distance> distances; // by dimension; zero where none is measured
  bool isNeighbour = false; // it is off the iteration's own element, and not by `expand` alone
  bool isScatter = false;   // it is part of adding to a neighbour's element
  Halo sums = {};           // the cells of `halo` that it then adds to
};

struct StencilNeeds {
  Footprint *footprint = nullptr;
  std::vector<Need> needs; // one for each touch of such an array
  Assumptions assumptions;
  std::vector<Exchange::Stretch> stretches;  // as in Exchange
  std::vector<const Touch *> unmeasuredSums; // left to the programmer, who has declared a shadow
};

/// Who looks after which arrays.
struct Custody {
  explicit Custody(const Survey &survey);

  ArraySet inferred; // no `reflect` names their storage
  /// The reduce_shadow directives that may name each array's storage.
  std::multimap<const GlobalArray *, const Construct *> reductions;
};

/// The field whose name the touch starts from.
inline Field fieldOf(const Touch &touch) { return {touch.name->array, touch.name->name}; }

StencilNeeds needsOf(const Survey &survey, const Custody &custody, Footprint &footprint,
                     Diagnostics &diagnostics);

} // namespace penumbra
