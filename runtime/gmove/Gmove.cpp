// The `gmove` directive: checks the two operands and turns them into a Move. Local data is an array
// that is replicated over the executing nodes, so the language's four cases need no code of their
// own.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Reference.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/gmove/Mover.h"

#include <string>

namespace penumbra::runtime {
namespace {

struct Side {
  const char *name;
  ArraySection section;
  std::byte *data;
  const ArrayRecord *record = nullptr;
};

/// Everything of a section but its layout and ranks.
struct Subscripts {
  PerDimension<Triplet> triplets{};
  PerDimension<int> shape{};
  int shapeRank = 0;

  Subscripts(const Site *site, const xmprt_operand &operand, const std::vector<Index> &extents) {
    static constexpr xmprt_subscript everything = XMPRT_ALL;
    for (int d = 0; d < static_cast<int>(extents.size()); ++d) {
      const xmprt_subscript &subscript = operand.subscripts ? operand.subscripts[d] : everything;
      triplets[d] = resolveSubscript(site, operand.name, d, subscript, extents[d]);
      if (subscript.kind == XMPRT_SUBSCRIPT_TRIPLET)
        shape[shapeRank++] = d;
    }
  }

  ArraySection of(const Layout &layout, std::vector<NodeSet> slices) const {
    return {layout, std::move(slices), triplets, shape, shapeRank};
  }
};

Side globalSide(const Site *site, const xmprt_operand &operand) {
  const BoundArray array = bind(site, operand);
  return {operand.name,
          Subscripts(site, operand, array.layout.extents()).of(array.layout, array.slices),
          static_cast<std::byte *>(array.data), array.record};
}

Side localSide(const Site *site, const xmprt_operand &operand) {
  if (operand.rank > maxRank)
    fail(site, "'{}' has {} dimensions, and gmove takes at most {}", operand.name, operand.rank,
         maxRank);
  std::vector<Index> extents(operand.extents, operand.extents + operand.rank);
  Subscripts subscripts(site, operand, extents);
  auto *data = static_cast<std::byte *>(const_cast<void *>(operand.data));

  // Behind a pointer, the array is taken to be just the rows that the section spans.
  if (operand.rank > 0 && extents[0] == XMPRT_NONE) {
    const Interval rows = subscripts.triplets[0].hull();
    Index rowBytes = operand.element_size;
    for (int d = 1; d < operand.rank; ++d)
      rowBytes = checkedProduct(rowBytes, extents[d]);
    if (data)
      data += checkedProduct(rows.begin, rowBytes);
    subscripts.triplets[0].first -= rows.begin;
    extents[0] = rows.size();
  }
  const NodeSet &executing = executingSet();
  return {operand.name, subscripts.of(Layout::replicated(extents, executing.size()), {executing}),
          data};
}

Side sideOf(const Site *site, const xmprt_operand &operand) {
  return reportingErrors(site, "the section of", operand.name, [&] {
    return operand.array ? globalSide(site, operand) : localSide(site, operand);
  });
}

std::string describeShape(const ArraySection &section) {
  return section.shapeRank == 0 ? "one value" : describeExtents(section.lengths());
}

/// A right side of one element loses its shape, and so fills the left.
void conform(const Site *site, const Side &left, Side &right) {
  bool equal = left.section.shapeRank == right.section.shapeRank;
  for (int axis = 0; equal && axis < left.section.shapeRank; ++axis)
    equal = left.section.length(axis) == right.section.length(axis);
  if (equal)
    return;
  if (right.section.size() != 1)
    fail(site, "the shapes differ: the section of '{}' is {}, but that of '{}' is {}", left.name,
         describeShape(left.section), right.name, describeShape(right.section));
  right.section.shape = {};
  right.section.shapeRank = 0;
}

void checkOwners(const Site *site, const Side &left, const Side &right, xmprt_gmove_mode mode) {
  const auto require = [&](const Side &side, int outsider, const char *cure) {
    if (outsider != NodeSet::absent)
      fail(site,
           "rank {} owns part of the section of '{}' but is outside the executing node set "
           "({}); only 'gmove {}' allows that",
           outsider, side.name, executingSet().describe(), cure);
  };
  if (mode != XMPRT_GMOVE_OUT)
    require(left, left.section.ownerOutside(executingSet()), "out");
  if (mode != XMPRT_GMOVE_IN)
    require(right, right.section.soleOwnerOutside(executingSet()), "in");
}

ElementOperation assignment(const Site *site, const xmprt_operand &left,
                            const xmprt_operand &right) {
  if (left.type != XMPRT_OPAQUE && right.type != XMPRT_OPAQUE)
    return ElementOperation::convert(right.type, left.type);
  if (left.type != right.type || left.element_size != right.element_size)
    fail(site, "the elements of '{}' cannot be assigned to those of '{}'", right.name, left.name);
  return ElementOperation::assign(left.element_size);
}

void gmove(const Site *site, const xmprt_operand &left, const xmprt_operand &right,
           xmprt_gmove_mode mode, Index async, MoveDevices devices) {
  const bool writesOutside = mode == XMPRT_GMOVE_OUT;
  if (writesOutside && !left.array)
    fail(site, "the left side of 'gmove out' must be a global array, and '{}' is not", left.name);
  Side target = sideOf(site, left), source = sideOf(site, right);
  conform(site, target, source);
  if (target.section.size() == 0)
    return;
  checkOwners(site, target, source, mode);
  if (target.record && !writesOutside)
    target.record->shadow.noteWrite();

  // From local data to executing nodes, the language promises that nothing is communicated.
  const bool synchronises = async == XMPRT_NONE && (right.array || writesOutside);
  const Side &remote = writesOutside ? target : source;
  const MoveData data{target.data,
                      source.data,
                      assignment(site, left, right),
                      synchronises && mode == XMPRT_GMOVE_COLLECTIVE,
                      remote.record ? remote.record->remoteKey : 0,
                      remote.name,
                      async != XMPRT_NONE && !(left.array && right.array),
                      devices,
                      left.name,
                      right.name};
  runMove(site,
          {std::move(source.section), std::move(target.section), executingSet(), writesOutside},
          data, async);
  if (synchronises)
    barrier(site, executingSet());
}

} // namespace
} // namespace penumbra::runtime

void xmprt_gmove(xmprt_site *site, const xmprt_operand *left, const xmprt_operand *right,
                 xmprt_gmove_mode mode, xmprt_index async) {
  const penumbra::runtime::AtSite at(site);
  penumbra::runtime::gmove(site, *left, *right, mode, async, {});
}

void xmprt_device_gmove(xmprt_site *site, const xmprt_operand *left, const xmprt_operand *right,
                        xmprt_gmove_mode mode, xmprt_index async, const xmprt_device *left_device,
                        const xmprt_device *right_device) {
  const penumbra::runtime::AtSite at(site);
  penumbra::runtime::gmove(site, *left, *right, mode, async, {left_device, right_device});
}
