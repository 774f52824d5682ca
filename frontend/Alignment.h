// Pairs the two lists of an `align`: dummies by name, colons in order.
#pragma once

#include "frontend/Parse.h"

namespace penumbra::frontend {

/// Both lists are in square order. The result has an entry for each source.
std::vector<AlignedDimension> pairDimensions(const Dimensions<Subscript> &sources,
                                             const Dimensions<Subscript> &targets,
                                             const std::vector<Token> &tokens);

} // namespace penumbra::frontend
