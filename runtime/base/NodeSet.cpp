#include "runtime/base/NodeSet.h"

#include <algorithm>
#include <numeric>

namespace penumbra::runtime {

struct NodeSet::List {
  std::vector<int> ranks;
  std::vector<int> positionsByRank;
  std::size_t hash = 0;
};

namespace {

std::size_t mix(std::size_t hash, int value) {
  return (hash ^ static_cast<unsigned>(value)) * 0x100000001b3ULL + 1;
}

bool evenlySpaced(const std::vector<int> &ranks) {
  for (std::size_t i = 2; i < ranks.size(); ++i)
    if (ranks[i] - ranks[i - 1] != ranks[1] - ranks[0])
      return false;
  return true;
}

} // namespace

NodeSet::NodeSet(std::vector<int> ranks) : count(static_cast<int>(ranks.size())) {
  if (evenlySpaced(ranks)) {
    first = count > 0 ? ranks[0] : 0;
    step = count > 1 ? ranks[1] - ranks[0] : 1;
    return;
  }
  auto made = std::make_shared<List>();
  made->positionsByRank.resize(ranks.size());
  std::iota(made->positionsByRank.begin(), made->positionsByRank.end(), 0);
  std::sort(made->positionsByRank.begin(), made->positionsByRank.end(),
            [&](int a, int b) { return ranks[a] < ranks[b]; });
  made->hash = std::accumulate(ranks.begin(), ranks.end(), std::size_t{0}, mix);
  made->ranks = std::move(ranks);
  list = std::move(made);
}

int NodeSet::listed(int position) const { return list->ranks[position]; }

int NodeSet::search(int rank) const {
  if (!list) {
    const int position = (rank - first) / step;
    return (rank - first) % step == 0 && position >= 0 && position < count ? position : absent;
  }
  const auto found =
      std::lower_bound(list->positionsByRank.begin(), list->positionsByRank.end(), rank,
                       [&](int position, int wanted) { return list->ranks[position] < wanted; });
  return found != list->positionsByRank.end() && list->ranks[*found] == rank ? *found : absent;
}

bool NodeSet::listEquals(const NodeSet &other) const {
  return list && other.list && list->hash == other.list->hash && list->ranks == other.list->ranks;
}

int NodeSet::firstOutside(const NodeSet &other) const {
  if (empty() || *this == other)
    return absent;
  if (!other.list && other.step == 1) {
    const int lowest = list ? listed(list->positionsByRank.front()) : first;
    const int highest = (*this)[list ? list->positionsByRank.back() : count - 1];
    if (other.contains(lowest) && other.contains(highest))
      return absent;
  }
  for (int position = 0; position < count; ++position)
    if (!other.contains((*this)[position]))
      return (*this)[position];
  return absent;
}

NodeSet NodeSet::select(const NodeSet &positions) const {
  if (!list && !positions.list)
    return strided((*this)[positions.first], positions.count, positions.step * step);
  if (positions == strided(0, count))
    return *this;
  std::vector<int> selected = positions.ranks();
  for (int &member : selected)
    member = (*this)[member];
  return NodeSet(std::move(selected));
}

NodeSet NodeSet::intersect(const NodeSet &other) const {
  if (firstOutside(other) == absent)
    return *this;
  std::vector<int> common;
  for (int position = 0; position < count; ++position)
    if (other.contains((*this)[position]))
      common.push_back((*this)[position]);
  return NodeSet(std::move(common));
}

std::vector<int> NodeSet::ranks() const {
  std::vector<int> all(count);
  for (int position = 0; position < count; ++position)
    all[position] = (*this)[position];
  return all;
}

std::size_t NodeSet::hash() const {
  return list ? list->hash : mix(mix(mix(0, first), count), step);
}

std::string NodeSet::describe() const {
  constexpr int mostShown = 8;
  if (empty())
    return "no ranks";
  std::string text = count == 1 ? "rank " : "ranks ";
  for (int position = 0; position < std::min(count, mostShown); ++position)
    text += (position > 0 ? ", " : "") + std::to_string((*this)[position]);
  if (count > mostShown)
    text += " and " + std::to_string(count - mostShown) + " more";
  return text;
}

} // namespace penumbra::runtime
