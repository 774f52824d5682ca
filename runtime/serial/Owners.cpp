#include "runtime/serial/Owners.h"

#include <tuple>

namespace penumbra::runtime::serial {

static auto ranksOf(const Holding &holding) {
  return std::tie(holding.owner, holding.first, holding.count);
}

std::pair<const Holding *, const Holding *> Owners::within(Interval bytes) const {
  const Holding *end = holdings.data() + holdings.size();
  const Holding *first = std::partition_point(
      holdings.data(), end, [&](const Holding &h) { return h.bytes.end <= bytes.begin; });
  return {first, std::partition_point(first, end,
                                      [&](const Holding &h) { return h.bytes.begin < bytes.end; })};
}

bool Owners::hasStale(Interval bytes) const {
  const auto [first, end] = within(bytes);
  return std::any_of(first, end, [&](const Holding &holding) { return isStale(holding); });
}

Interval Owners::evenSpanAround(Index address) const {
  const auto [first, end] = within({address, address + 1});
  if (first != end)
    return first->bytes;
  return {first == holdings.data() ? INT64_MIN : first[-1].bytes.end,
          end == holdings.data() + holdings.size() ? INT64_MAX : end->bytes.begin};
}

std::size_t Owners::hash() const {
  std::size_t hash = 0;
  for (const auto &[bytes, owner, first, count] : holdings)
    for (const Index number : {bytes.begin, bytes.end, Index{owner}, Index{first}, Index{count}})
      hash = hashCombine(hash, number);
  return hash;
}

bool Owners::operator==(const Owners &other) const {
  return std::equal(holdings.begin(), holdings.end(), other.holdings.begin(), other.holdings.end(),
                    [](const Holding &a, const Holding &b) {
                      return a.bytes == b.bytes && ranksOf(a) == ranksOf(b);
                    });
}

OwnersEditor::OwnersEditor(const Owners &owners) : ranks(owners.ranks) {
  for (const Holding &holding : owners.holdings)
    holdings.emplace_hint(holdings.end(), holding.bytes.begin, holding);
}

std::pair<OwnersEditor::Map::iterator, OwnersEditor::Map::iterator>
OwnersEditor::cutOut(Interval bytes) {
  const auto cutAt = [&](Index address) {
    const auto next = holdings.lower_bound(address);
    if (next == holdings.begin() || std::prev(next)->second.bytes.end <= address)
      return next;
    Holding upper = std::prev(next)->second;
    upper.bytes.begin = std::prev(next)->second.bytes.end = address;
    return holdings.emplace_hint(next, address, upper);
  };
  const auto end = cutAt(bytes.end);
  return {bytes.empty() ? end : cutAt(bytes.begin), end};
}

void OwnersEditor::forget(Interval bytes) {
  const auto [first, end] = cutOut(bytes);
  holdings.erase(first, end);
}

void OwnersEditor::assign(Interval bytes, int rank) {
  forget(bytes);
  holdings[bytes.begin] = {bytes, rank, rank, 1};
}

void OwnersEditor::addHolder(Interval bytes, int rank) {
  for (auto [entry, end] = cutOut(bytes); entry != end; ++entry) {
    Holding &holding = entry->second;
    const int position = (rank - holding.first + ranks) % ranks;
    if (position < holding.count || (position != holding.count && position != ranks - 1))
      continue;
    holding.first = position == holding.count ? holding.first : rank;
    holding.first = ++holding.count == ranks ? 0 : holding.first;
  }
}

void OwnersEditor::shareWithAll(Interval bytes) {
  for (auto [entry, end] = cutOut(bytes); entry != end; ++entry)
    entry->second = {entry->second.bytes, entry->second.owner, 0, ranks};
}

void OwnersEditor::withdraw(Interval bytes, int rank) {
  Runs gaps{bytes};
  for (auto [entry, end] = cutOut(bytes); entry != end; ++entry) {
    Holding &holding = entry->second;
    holding = {holding.bytes, holding.owner, holding.owner, 1};
    gaps.back().end = holding.bytes.begin;
    gaps.push_back({holding.bytes.end, bytes.end});
  }
  for (const Interval gap : gaps)
    if (!gap.empty())
      assign(gap, rank);
}

Owners OwnersEditor::finish() const {
  Owners owners(ranks);
  std::vector<Holding> &joined = owners.holdings;
  for (const auto &[begin, holding] : holdings)
    if (!joined.empty() && joined.back().bytes.end == begin &&
        ranksOf(joined.back()) == ranksOf(holding)) {
      joined.back().bytes.end = holding.bytes.end;
    } else {
      joined.push_back(holding);
      owners.staleCount += owners.isStale(holding) ? 1 : 0;
    }
  return owners;
}

} // namespace penumbra::runtime::serial
