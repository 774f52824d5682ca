#include "runtime/transform/DistributedArray.h"

#include "runtime/arrays/Binding.h"
#include "runtime/base/World.h"
#include "runtime/copy/ElementTypes.h"
#include "runtime/gmove/Mover.h"

namespace penumbra::runtime {
namespace {

DistributedArray bound(void *descriptor, int (ArraySection::*outsiderOf)(const NodeSet &) const) {
  DistributedArray array = DistributedArray::of(descriptor);
  if (const int rank = (array.whole().*outsiderOf)(executingSet()); rank != NodeSet::absent)
    fail(nullptr, "rank {} owns part of '{}' but is outside the executing node set ({})", rank,
         array.name, executingSet().describe());
  return array;
}

DistributedArray allocated(const Layout &layout, std::vector<NodeSet> slices,
                           xmprt_element element) {
  DistributedArray array{"a working copy", layout, std::move(slices), element, nullptr, {}};
  array.storage = Scratch(array.share().size * element.size);
  array.data = array.storage.data();
  return array;
}

int dimensionToSplit(const std::vector<Index> &extents, int nodeCount) {
  auto choice = std::find_if(extents.begin(), extents.end(),
                             [&](Index extent) { return extent >= nodeCount; });
  if (choice == extents.end())
    choice = std::max_element(extents.begin(), extents.end());
  return static_cast<int>(choice - extents.begin());
}

Layout slabLayout(const std::vector<Index> &extents, int split, int nodeCount) {
  std::vector<Alignment> alignments;
  for (const Index extent : extents)
    alignments.push_back({extent, noAxis, 0, {}});
  alignments[split].templateAxis = 0;
  return {{1, {nodeCount}}, {Distribution::block({0, extents[split]}, nodeCount)}, alignments};
}

} // namespace

DistributedArray DistributedArray::of(void *descriptor) {
  const BoundArray operand = bindDescriptor(currentSite(), descriptor);
  return {operand.name,
          operand.layout,
          operand.slices,
          operand.element,
          static_cast<std::byte *>(operand.data),
          {}};
}

DistributedArray DistributedArray::input(void *descriptor) {
  return bound(descriptor, &ArraySection::soleOwnerOutside);
}

DistributedArray DistributedArray::result(void *descriptor) {
  return bound(descriptor, &ArraySection::ownerOutside);
}

DistributedArray DistributedArray::companion(const Layout &mapping) const {
  return allocated(mapping, slices, element);
}

DistributedArray DistributedArray::onExecutingNodes(const Layout &mapping, xmprt_element element) {
  return allocated(mapping, {executingSet()}, element);
}

LocalSection DistributedArray::share() const {
  return layout.sectionOf(whole().nodeOf(world().rank));
}

void DistributedArray::assign(const ArraySection &mine, const DistributedArray &source,
                              const ArraySection &theirs) const {
  if (mine.size() == 0)
    return;
  const ElementOperation operation =
      element.type == source.element.type
          ? ElementOperation::assign(element.size)
          : ElementOperation::convert(source.element.type, element.type);
  runMove(currentSite(), {theirs, mine, executingSet(), false}, {data, source.data, operation});
}

Slabs::Slabs(const std::vector<Index> &extents)
    : Slabs(extents, dimensionToSplit(extents, executingSet().size())) {}

Slabs::Slabs(const std::vector<Index> &extents, int dimension)
    : dimension(dimension), layout(slabLayout(extents, dimension, executingSet().size())) {}

DistributedArray Slabs::load(const DistributedArray &source, xmprt_element element) const {
  DistributedArray copy = DistributedArray::onExecutingNodes(layout, element);
  copy.assign(source);
  return copy;
}

xmprt_element elementOfType(xmprt_type type) { return {type, sizeOf(type), 1}; }

void requireRank(const char *procedure, const DistributedArray &array, int rank) {
  if (array.rank() != rank)
    fail(nullptr, "{}: '{}' has rank {}, but must have rank {}", procedure, array.name,
         array.rank(), rank);
}

void requireExtents(const char *procedure, const DistributedArray &array,
                    const std::vector<Index> &extents) {
  if (array.layout.extents() != extents)
    fail(nullptr, "{}: '{}' has shape {}, but must have shape {}", procedure, array.name,
         describeExtents(array.layout.extents()), describeExtents(extents));
}

void requireSameType(const char *procedure, const DistributedArray &a, const DistributedArray &b) {
  if (a.element.type != b.element.type || a.element.size != b.element.size)
    fail(nullptr, "{}: '{}' and '{}' have different element types", procedure, a.name, b.name);
}

} // namespace penumbra::runtime
