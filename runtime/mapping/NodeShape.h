// Choosing the shape of a node array, and where its elements run. Pure.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/mapping/Layout.h"

#include <vector>

namespace penumbra::runtime {

/// `count` factors of `product` with the least sum, largest first: 12 gives 4 x 3, or 3 x 2 x 2.
std::vector<int> nearSquare(int product, int count);

/// Ranks for the elements of `grid`, such that each host gets compact tiles: those with the least
/// surface towards other tiles. A tile has as many elements as divide every host's rank count.
NodeSet placeInTiles(const NodeGrid &grid, const std::vector<int> &hostOfRank);

} // namespace penumbra::runtime
