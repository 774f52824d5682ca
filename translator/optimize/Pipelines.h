// Nests that update an array in place and read its neighbours, as Gauss-Seidel and line solves do.
//
// The nodes' blocks tile the iterations, and to cut one more loop into blocks makes smaller tiles.
// If no dependence leads backwards along any of those loops, a tile needs only the tiles before it.
// So a shadow cell on the side of the later iterations must keep the value that the exchange before
// the nest gave it, and one on the other side must get its owner's last value, block by block.
#pragma once

#include "translator/optimize/Needs.h"

namespace penumbra {

/// A read of a neighbour's element, and a write that may touch that element.
struct UpdateInPlace {
  const ArrayAccess *write = nullptr;
  const Need *read = nullptr;
};

/// Whether the run tests that the two touch different elements.
using AreSeparated = llvm::function_ref<bool(const ArrayAccess &write, const ArrayAccess &read)>;

/// Absent if only old values cross between nodes. Throws a Mistake that says what is in the way.
std::optional<Pipeline> pipelineOf(const FileAnalysis &analysis, const StencilNeeds &stencil,
                                   llvm::ArrayRef<UpdateInPlace> updates,
                                   AreSeparated areSeparated);

} // namespace penumbra
