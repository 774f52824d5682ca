// -fxmp-auto-reflect: the shadows and exchanges that a program's subscripts call for.
#pragma once

#include "translator/analysis/Distances.h"
#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// Cells of a shadow that an access needs to exist.
struct ShadowDemand {
  const ArrayAccess *access = nullptr;
  Halo halo;
};

using Shadows = std::map<const GlobalArray *, Halo>;

/// The shadow, if its widths are constant.
std::optional<Halo> constantShadow(const GlobalArray &array);

/// Returns the shadows to give the arrays that declare none. In the footprints, subscripts that
/// wrap round become those of the cells that will be touched.
Shadows inferHalos(FileAnalysis &analysis, Decisions &decisions, Diagnostics &diagnostics);

/// InferShadows.cpp. Arrays that may name one storage get one shadow.
Shadows inferShadows(const FileAnalysis &analysis, const std::vector<ShadowDemand> &demands,
                     Decisions &decisions, Diagnostics &diagnostics);

/// The same file. Whether nothing would notice a shadow along a dimension that needs none.
bool mayPadRows(const FileAnalysis &analysis, const GlobalArray &array);

} // namespace penumbra
