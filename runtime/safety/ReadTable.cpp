#include "runtime/safety/ReadTable.h"

#include <algorithm>

namespace penumbra::runtime {

/// No index is as large, and no form of smaller numbers overflows.
constexpr Index hugeValue = Index{1} << 42;

ReadTable::ReadTable(const int *table, const xmprt_index *values)
    : table(table), values(values, values + (table ? table[1] : 0)) {}

std::vector<ReadTable::Read> ReadTable::readsOf(int array) const {
  std::vector<Read> reads;
  for (Index n = 0; table && n < lengthOf(table[0]); ++n) {
    const auto part = [&](Index position) { return itemOf(itemOf(table[0], n), position); };
    if (part(0) == array)
      reads.push_back(
          {array, static_cast<xmprt_type>(part(1)), part(2), part(3), part(4), part(5), part(6)});
  }
  return reads;
}

std::optional<Index> ReadTable::valueOfForm(int form, int leftOut) const {
  Index sum = itemOf(form, 0);
  for (Index term = 1; term < lengthOf(form); term += 2) {
    const int symbol = itemOf(form, term);
    const std::optional<Index> value = symbol == leftOut ? 0 : valueOfSymbol(symbol);
    if (!value || *value <= -hugeValue || *value >= hugeValue)
      return std::nullopt;
    sum += *value * itemOf(form, term + 1);
  }
  return sum;
}

std::optional<Index> ReadTable::valueOfSymbol(int symbol) const {
  switch (itemOf(symbol, 0)) {
  case XMPRT_SYMBOL_VALUE:
    return values[itemOf(symbol, 1)];
  case XMPRT_SYMBOL_COUNTER:
    for (const auto &[counter, value] : counters)
      if (counter == symbol)
        return value;
    return std::nullopt;
  case XMPRT_SYMBOL_REMAINDER: {
    // `%` and `&` differ on a negative dividend.
    const Index dividend = valueOfForm(itemOf(symbol, 1)).value_or(-1);
    const Index modulus = valueOfForm(itemOf(symbol, 2)).value_or(0);
    return dividend >= 0 && modulus > 0 ? std::optional(dividend % modulus) : std::nullopt;
  }
  default:
    for (Index choice = 1; choice < lengthOf(symbol); choice += 2)
      if (allHold(itemOf(symbol, choice + 1)))
        return valueOfForm(itemOf(symbol, choice));
    return std::nullopt;
  }
}

bool ReadTable::allHold(int facts) const {
  for (Index n = 0; n < lengthOf(facts); ++n)
    if (valueOfForm(itemOf(facts, n)).value_or(-1) < 0)
      return false;
  return true;
}

bool ReadTable::reaches(const Read &read, const PerDimension<Index> &element) {
  std::vector<Inequality> system;
  for (int d = 0; d < lengthOf(read.indices); ++d)
    for (const int sign : {1, -1})
      system.push_back({itemOf(read.indices, d), sign, element[d]});
  for (Index n = 0; n < lengthOf(read.facts); ++n)
    system.push_back({itemOf(read.facts, n), 1, 0});
  counters.clear();
  return isSolvable(read, system);
}

// Tries each value of the next counter that the inequalities leave. A subscript such as `i + 1`
// leaves one.
bool ReadTable::isSolvable(const Read &read, const std::vector<Inequality> &system) {
  const auto depth = static_cast<Index>(counters.size());
  const int counter = depth < lengthOf(read.counters) ? itemOf(read.counters, depth) : 0;
  Index least = -hugeValue, most = hugeValue;
  for (const auto &[form, sign, target] : system) {
    const std::optional<Index> rest = valueOfForm(form, counter);
    if (!rest && counter == 0)
      return false;
    if (!rest)
      continue;
    Index factor = 0;
    for (Index term = 1; term < lengthOf(form); term += 2)
      factor += itemOf(form, term) == counter ? sign * itemOf(form, term + 1) : 0;
    // factor * counter + slack >= 0. Division may round a bound outward, which costs one more try.
    const Index slack = sign * (*rest - target);
    if (factor == 0 && slack < 0)
      return false;
    if (factor > 0)
      least = std::max(least, -slack / factor);
    if (factor < 0)
      most = std::min(most, slack / -factor);
  }
  if (counter == 0)
    return true;
  if (least == -hugeValue || most == hugeValue)
    return false;
  for (Index value = least; value <= most && --stepsLeft > 0; ++value) {
    counters.emplace_back(counter, value);
    if (isSolvable(read, system))
      return true;
    counters.pop_back();
  }
  return false;
}

} // namespace penumbra::runtime
