#include "runtime/serial/Objects.h"

namespace penumbra::runtime::serial {

Objects::Objects(Index heapBytes) : heap(heapBytes) {
  const Interval bytes = Interval{0, heap.size()}.shifted(addressOf(heap.base()));
  byNumber.push_back(bytes);
  byAddress[bytes.begin] = {bytes, 0};
}

Interval Objects::add(Interval bytes) {
  if (bytes.empty() || !overlapping(bytes).empty() || byAddress.size() >= mostObjects)
    return {};
  if (vacantNumbers.empty()) {
    vacantNumbers.insert(static_cast<int>(byNumber.size()));
    byNumber.emplace_back();
  }
  const int number = vacantNumbers.extract(vacantNumbers.begin()).value();
  byNumber[number] = bytes;
  ++generation;
  return bytes.shifted((byAddress[bytes.begin] = {bytes, number}).shift());
}

Interval Objects::remove(Index start) {
  const auto entry = byAddress.extract(start);
  if (!entry)
    return {};
  vacantNumbers.insert(entry.mapped().number);
  ++generation;
  return entry.mapped().bytes.shifted(entry.mapped().shift());
}

std::vector<Objects::Object> Objects::overlapping(Interval bytes) const {
  std::vector<Object> found;
  auto entry = byAddress.upper_bound(bytes.begin);
  for (entry = entry == byAddress.begin() ? entry : std::prev(entry);
       entry != byAddress.end() && entry->first < bytes.end; ++entry)
    if (!entry->second.bytes.clippedTo(bytes).empty())
      found.push_back(entry->second);
  std::sort(found.begin(), found.end(),
            [](const Object &a, const Object &b) { return a.number < b.number; });
  return found;
}

const Objects::Object *Objects::at(Index address) const {
  const auto next = byAddress.upper_bound(address);
  return next != byAddress.begin() && std::prev(next)->second.bytes.contains(address)
             ? &std::prev(next)->second
             : nullptr;
}

Interval Objects::gapAround(Index address) const {
  const auto next = byAddress.upper_bound(address);
  return {next == byAddress.begin() ? 0 : std::prev(next)->second.bytes.end,
          next == byAddress.end() ? INT64_MAX : next->first};
}

std::byte *Objects::pointerTo(Index common) const {
  const int number = numberAt(common);
  return reinterpret_cast<std::byte *>(byNumber[number].begin + common -
                                       startOf(number)); // NOLINT(performance-no-int-to-ptr)
}

Interval Objects::allocationAt(Index common) const {
  const int number = numberAt(common);
  if (number < 0 || number >= static_cast<int>(byNumber.size()))
    return {};
  const Interval offsets =
      number == 0 ? heap.blockAt(common - startOf(0)) : Interval{0, byNumber[number].size()};
  return offsets.contains(common - startOf(number)) ? offsets.shifted(startOf(number)) : Interval{};
}

} // namespace penumbra::runtime::serial
