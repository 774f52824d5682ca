// The innermost two loops of every copy. Internal to the copy engine. No kernel assumes alignment.
#pragma once

#include "runtime/copy/Nest.h"

namespace penumbra::runtime {

/// Cells longer than this go to memcpy, whose kernel takes any length.
constexpr Index longestInlineCell = 128;

/// Assigns cells of that many bytes, row by row.
Kernel assignKernel(Index cellBytes);

/// As assignKernel, for a tile whose source is dense down the rows and whose target is dense along
/// the columns. Null if blocking does not pay for such cells.
Kernel transposeKernel(Index cellBytes);

Kernel addKernel(xmprt_type type);
Kernel convertKernel(xmprt_type from, xmprt_type to);

} // namespace penumbra::runtime
