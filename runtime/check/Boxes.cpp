#include "runtime/check/Boxes.h"

#include "runtime/check/Accesses.h"

#include <cstring>
#include <deque>

namespace penumbra::runtime {
namespace {

IndexBox boxOf(const xmprt_box_access &access, const xmprt_boxes &given) {
  IndexBox box{access.rank, {}};
  for (int d = 0; d < access.rank; ++d) {
    const auto [loop, factor, base] = access.indices[d];
    const xmprt_range range = factor == 0 ? xmprt_make_range(0, 1, 1) : given.ranges[loop];
    box.indices[d] = {given.bases[base] + factor * range.xmp_first, xmprt_length(range),
                      factor == 0 ? 1 : factor * range.xmp_step};
  }
  return box;
}

} // namespace

Boxes::Boxes(const xmprt_boxes &given, const std::vector<Watch *> &watches)
    : ranges(given.ranges, given.ranges + given.loop_count),
      bases(given.bases, given.bases + given.base_count), readsShadow(watches.size()) {
  for (const Watch *watch : watches)
    sections.push_back(watch ? std::optional(std::pair(watch->layout, watch->node)) : std::nullopt);
  for (int k = 0; k < given.count; ++k) {
    const xmprt_box_access &access = given.accesses[k];
    if (xmprt_is_empty(given.ranges[access.loop]))
      continue;
    const Watch *watch = watches[access.field];
    Entry &entry = entries.emplace_back(Entry{&access, boxOf(access, given), {}});
    if (watch)
      entry.edge = watch->edgeOf(entry.box, (access.flags & XMPRT_WRITES) != 0);
    if ((access.flags & XMPRT_READS) != 0 && !(entry.edge && entry.edge->shadow.empty()))
      readsShadow[access.field] = true;
  }
}

bool Boxes::areFor(const xmprt_boxes &given, const std::vector<Watch *> &watches) const {
  const auto isSection = [](const auto &section, const Watch *watch) {
    return section ? watch && section->first == watch->layout && section->second == watch->node
                   : !watch;
  };
  return std::memcmp(ranges.data(), given.ranges, ranges.size() * sizeof(xmprt_range)) == 0 &&
         std::equal(bases.begin(), bases.end(), given.bases) &&
         std::equal(sections.begin(), sections.end(), watches.begin(), watches.end(), isSection);
}

const Boxes &Boxes::of(const xmprt_boxes &given, const std::vector<Watch *> &watches) {
  constexpr std::size_t mostForOneNest = 16;
  thread_local std::unordered_map<const xmprt_box_access *, std::deque<Boxes>> known;
  std::deque<Boxes> &ofNest = known[given.accesses];
  for (const Boxes &boxes : ofNest)
    if (boxes.areFor(given, watches))
      return boxes;
  if (ofNest.size() == mostForOneNest)
    ofNest.pop_front();
  return ofNest.emplace_back(Boxes(given, watches));
}

void Boxes::check(const xmprt_nest_field *fields, const std::vector<Watch *> &watches,
                  const NestState &nest) const {
  const bool hasPendingOperands = !pendingOperands().empty();
  for (const auto &[described, box, edge] : entries) {
    const xmprt_access access{described->site, fields[described->field].field, described->flags,
                              described->offset, described->size};
    Watch *watch = watches[described->field];
    const Triplet &row = box.indices[box.rank - 1];
    if (!edge || hasPendingOperands || watch->hasPendingExchange())
      box.forEachRow([&, rank = box.rank, &access = access](const Watch::Indices &first) {
        checkRun(access, nest, first.data(), rank - 1, row.count, row.step);
      });
    else if (!edge->shadow.empty() || !edge->mirrored.empty())
      watch->accessEdge(access, nest, *edge);
  }
}

} // namespace penumbra::runtime
