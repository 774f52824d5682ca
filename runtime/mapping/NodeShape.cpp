#include "runtime/mapping/NodeShape.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

namespace penumbra::runtime {
namespace {

std::vector<int> divisorsOf(int number) {
  std::vector<int> divisors;
  for (int divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0)
      continue;
    divisors.push_back(divisor);
    if (divisor != number / divisor)
      divisors.push_back(number / divisor);
  }
  std::sort(divisors.begin(), divisors.end());
  return divisors;
}

/// Searches the ways to write a product as a list of factors.
struct FactorSearch {
  std::size_t count;
  /// Whether a factor may follow those chosen so far.
  std::function<bool(const std::vector<int> &chosen, int factor)> allows;
  std::function<Index(const std::vector<int> &factors)> cost;

  /// On a tie, the lexicographically first.
  std::vector<int> cheapest(int product) const {
    std::vector<int> chosen;
    std::vector<int> best;
    extend(product, chosen, best);
    return best;
  }

private:
  void extend(int remaining, std::vector<int> &chosen, std::vector<int> &best) const {
    if (chosen.size() == count) {
      if (best.empty() || cost(chosen) < cost(best))
        best = chosen;
      return;
    }
    const bool isLast = chosen.size() + 1 == count;
    for (const int factor : isLast ? std::vector<int>{remaining} : divisorsOf(remaining)) {
      if (!allows(chosen, factor))
        continue;
      chosen.push_back(factor);
      extend(remaining / factor, chosen, best);
      chosen.pop_back();
    }
  }
};

NodeGrid tileOf(const NodeGrid &grid, int elements) {
  const auto divides = [&](const std::vector<int> &chosen, int side) {
    return grid.sizes[chosen.size()] % side == 0;
  };
  const auto surface = [&](const std::vector<int> &sides) {
    Index faces = 0;
    for (int d = 0; d < grid.rank; ++d)
      faces += Index{grid.sizes[d] / sides[d] - 1} * (grid.size() / grid.sizes[d]);
    return faces;
  };
  const std::vector<int> sides =
      FactorSearch{static_cast<std::size_t>(grid.rank), divides, surface}.cheapest(elements);
  NodeGrid tile{grid.rank, {}};
  std::copy(sides.begin(), sides.end(), tile.sizes.begin());
  return tile;
}

} // namespace

std::vector<int> nearSquare(int product, int count) {
  if (count == 1)
    return {product};
  const auto descends = [](const std::vector<int> &chosen, int factor) {
    return chosen.empty() || factor <= chosen.back();
  };
  const auto sum = [](const std::vector<int> &factors) {
    return std::accumulate(factors.begin(), factors.end(), Index{0});
  };
  return FactorSearch{static_cast<std::size_t>(count), descends, sum}.cheapest(product);
}

NodeSet placeInTiles(const NodeGrid &grid, const std::vector<int> &hostOfRank) {
  std::vector<int> ranksByHost(hostOfRank.size());
  std::iota(ranksByHost.begin(), ranksByHost.end(), 0);
  std::sort(ranksByHost.begin(), ranksByHost.end(), [&](int a, int b) {
    return std::pair(hostOfRank[a], a) < std::pair(hostOfRank[b], b);
  });
  int tileSize = grid.size();
  for (int i = 1; i < grid.size(); ++i)
    if (hostOfRank[ranksByHost[i]] != hostOfRank[ranksByHost[i - 1]])
      tileSize = std::gcd(tileSize, i);

  const NodeGrid tile = tileOf(grid, tileSize);
  NodeGrid tiles = grid;
  for (int d = 0; d < grid.rank; ++d)
    tiles.sizes[d] /= tile.sizes[d];

  std::vector<int> ranks(grid.size());
  for (int node = 0; node < grid.size(); ++node) {
    PerDimension<int> whichTile = grid.coordinatesOf(node);
    PerDimension<int> withinTile{};
    for (int d = 0; d < grid.rank; ++d) {
      withinTile[d] = whichTile[d] % tile.sizes[d];
      whichTile[d] /= tile.sizes[d];
    }
    ranks[node] = ranksByHost[tiles.nodeAt(whichTile) * tileSize + tile.nodeAt(withinTile)];
  }
  return NodeSet(std::move(ranks));
}

} // namespace penumbra::runtime
