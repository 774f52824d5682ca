#include "runtime/collectives/Operand.h"

#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Reference.h"

namespace penumbra::runtime {
namespace {

/// A row-major block of memory, and the positions selected along each of its dimensions.
struct Section {
  PerDimension<Index> extents{};
  PerDimension<Triplet> positions;
};

Section localSection(const Site *site, const xmprt_operand &operand) {
  Section section;
  for (int d = 0; d < operand.rank; ++d) {
    const bool behindPointer = operand.extents[d] == XMPRT_NONE;
    section.extents[d] = behindPointer ? 1 : operand.extents[d];
    section.positions[d] = {0, section.extents[d], 1};
    if (operand.subscripts)
      section.positions[d] =
          resolveSubscript(site, operand.name, d, operand.subscripts[d], operand.extents[d]);
  }
  return section;
}

/// The node of `rank` in whichever slice has it.
int nodeOf(const BoundArray &array, int rank) {
  for (const NodeSet &slice : array.slices)
    if (const int node = slice.positionOf(rank); node != NodeSet::absent)
      return node;
  return outside;
}

void requireReplicated(const Site *site, const BoundArray &array, const NodeSet &set) {
  const Layout &layout = array.layout;
  const PerDimension<int> own = layout.grid().coordinatesOf(std::max(array.node, 0));
  const auto holdsTheSame = [&](int node) {
    if (!layout.holdsCopy(node) || !layout.holdsCopy(array.node))
      return layout.holdsCopy(node) == layout.holdsCopy(array.node);
    const PerDimension<int> theirs = layout.grid().coordinatesOf(node);
    return std::all_of(layout.dimensions().begin(), layout.dimensions().end(),
                       [&](const Dimension &dimension) {
                         const int axis = dimension.nodeAxis;
                         return axis == noAxis || theirs[axis] == own[axis];
                       });
  };
  for (int position = 0; position < set.size(); ++position)
    if (!holdsTheSame(nodeOf(array, set[position])))
      fail(site,
           "the global array '{}' is not replicated over the nodes: rank {} holds another "
           "part of it",
           array.name, set[position]);
}

Section globalSection(const Site *site, const xmprt_operand &operand, const NodeSet &set) {
  const BoundArray array = bind(site, operand);
  const LocalSection local = array.layout.sectionOf(array.node);
  if (!operand.subscripts)
    requireReplicated(site, array, set);
  Section section;
  for (int d = 0; d < operand.rank; ++d) {
    const Stripes &stored = local.stored[d];
    section.extents[d] = stored.size();
    section.positions[d] = {0, stored.size(), 1};
    if (!operand.subscripts)
      continue;
    const Triplet indices = resolveSubscript(site, array.name, d, operand.subscripts[d],
                                             array.layout.dimension(d).extent);
    if (stored.clippedTo(indices.hull()).size() != indices.hull().size())
      fail(site, "this node does not store all of indices {} to {} of the global array '{}'",
           indices.hull().begin, indices.hull().end - 1, array.name);
    section.positions[d] = {stored.countBelow(indices.first), indices.count, indices.step};
  }
  return section;
}

} // namespace

Bytes bytesOfArray(const Site *site, const xmprt_operand &operand, const NodeSet &set) {
  const Section section =
      operand.array ? globalSection(site, operand, set) : localSection(site, operand);
  Index offset = 0;
  Index bytes = operand.element_size;
  Index stride = operand.element_size;
  bool contiguous = true;
  for (int d = operand.rank - 1; d >= 0; --d) {
    const Triplet &positions = section.positions[d];
    contiguous = contiguous && (positions.count <= 1 || (positions.step == 1 && bytes == stride));
    offset += positions.first * stride;
    if (__builtin_mul_overflow(bytes, positions.count, &bytes))
      fail(site, "the size of the section of '{}' overflows", operand.name);
    stride *= section.extents[d];
  }
  if (bytes == 0)
    return {};
  if (!contiguous)
    fail(site, "the section of '{}' is not contiguous", operand.name);
  if (!operand.data)
    fail(site, "'{}' is a null pointer", operand.name);
  return {static_cast<std::byte *>(const_cast<void *>(operand.data)) + offset,
          static_cast<std::size_t>(bytes)};
}

} // namespace penumbra::runtime
