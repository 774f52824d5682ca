#include "runtime/io/SectionTransfer.h"

namespace penumbra::runtime {
namespace {

constexpr Index slabBytes = Index{16} << 20;
constexpr Index longRunBytes = Index{256} << 10;

/// A part of a section that is one run in the file.
struct Batch {
  ArraySection section;
  Index offset; ///< of its first byte
  int split;    ///< the dimensions before this one have one index, and those after it are whole
};

void forEachBatch(const ArraySection &section, Index elementSize, int slabCount,
                  const std::function<void(const Batch &)> &visit) {
  if (section.size() == 0)
    return;
  int split = section.shapeRank - 1;
  Index rowBytes = elementSize;
  while (split > 0 && rowBytes * section.length(split) <= slabBytes)
    rowBytes *= section.length(split--);
  const Index rows = std::max<Index>(slabBytes / rowBytes, 1) * slabCount;
  for (Batch batch{section, 0, split}; batch.offset < section.size() * elementSize;
       batch.offset += batch.section.size() * elementSize) {
    Index row = batch.offset / rowBytes;
    for (int d = split; d >= 0; --d) {
      const Triplet all = section.triplets[d];
      const Index k = std::exchange(row, row / all.count) % all.count;
      batch.section.triplets[d] = {all[k], d == split ? std::min(rows, all.count - k) : 1,
                                   all.step};
    }
    visit(batch);
  }
}

void transferShare(Flow flow, const DistributedArray &array, const ArraySection &part, Index offset,
                   const RunTransfer &transfer) {
  const FileShare share(part, array.element.size);
  share.withPacked(flow, array.data, [&](std::byte *packed) {
    share.forEachRun(packed, {0, share.ownBytes()},
                     [&](std::byte *data, Interval run) { transfer(data, run.shifted(offset)); });
  });
}

/// A program may use a file in another task than the one that opened it.
struct ExecutingScope {
  explicit ExecutingScope(const NodeSet &nodes) { pushExecutingSet(nodes); }
  ExecutingScope(const ExecutingScope &) = delete;
  ExecutingScope &operator=(const ExecutingScope &) = delete;
  ~ExecutingScope() { popExecutingSet(); }
};

} // namespace

bool movesItsShare(Flow flow, const ArraySection &section, const NodeSet &nodes) {
  const int node = section.nodeOf(world().rank);
  return node != outside &&
         (flow == Flow::Read || section.supplier(node, nodes[0], nodes) == world().rank);
}

void transferSectionAll(const NodeSet &nodes, Flow flow, const DistributedArray &array,
                        const ArraySection &section, const RunTransfer &transfer) {
  const FileShare share(section, array.element.size);
  if (allAgree(currentSite(), nodes, share.runCount() <= 1 + share.ownBytes() / longRunBytes))
    return together(nodes, [&] {
      if (movesItsShare(flow, section, nodes))
        forEachBatch(section, array.element.size, 1, [&](const Batch &batch) {
          transferShare(flow, array, batch.section, batch.offset, transfer);
        });
    });

  const ExecutingScope scope(nodes);
  forEachBatch(section, array.element.size, nodes.size(), [&](const Batch &batch) {
    const auto slabs = DistributedArray::onExecutingNodes(
        Slabs(batch.section.lengths(), batch.split).layout, array.element);
    if (flow == Flow::Write)
      slabs.assign(slabs.whole(), array, batch.section);
    together(nodes, [&] { transferShare(flow, slabs, slabs.whole(), batch.offset, transfer); });
    if (flow == Flow::Read)
      array.assign(batch.section, slabs, slabs.whole());
  });
}

} // namespace penumbra::runtime
