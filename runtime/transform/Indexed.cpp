// xmp_gather, xmp_scatter, xmp_pack and xmp_unpack. Each walks one array, in slabs, and pairs its
// elements with those of another: gather and scatter by index arrays, pack and unpack by counting.
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Communicators.h"
#include "runtime/transform/ElementAccess.h"
#include "runtime/transform/Shuffle.h"
#include "xmp.h"

#include <cstdarg>

namespace penumbra::runtime {
namespace {

Index localCount(const Slabs &slabs) { return slabs.layout.sectionOf(executingPosition()).size; }

bool isInteger(xmprt_type type) { return type >= XMPRT_BOOL && type <= XMPRT_UINT128; }

/// For each element in this node's slab, the element of `indexed` that the index arrays name.
std::vector<Index> elementsByIndex(const char *procedure, const Slabs &slabs,
                                   const DistributedArray &indexed, std::va_list indexArrays) {
  std::vector<Index> elements(localCount(slabs));
  for (int d = 0; d < indexed.rank(); ++d) {
    const DistributedArray given = DistributedArray::input(va_arg(indexArrays, xmp_desc_t));
    requireExtents(procedure, given, slabs.layout.extents());
    if (!isInteger(given.element.type))
      fail(nullptr, "{}: the index array '{}' does not hold integers", procedure, given.name);
    const DistributedArray indices = slabs.load(given, elementOfType(XMPRT_INT64));
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const Index index = indices.as<Index>()[i];
      if (index < 0 || index >= indexed.extent(d))
        fail(nullptr, "{}: index {} in '{}' is out of bounds: dimension {} of '{}' has extent {}",
             procedure, index, given.name, d + 1, indexed.name, indexed.extent(d));
      elements[i] = elements[i] * indexed.extent(d) + index;
    }
  }
  return elements;
}

void gather(const DistributedArray &x, const DistributedArray &a, std::va_list indexArrays) {
  requireSameType("xmp_gather", x, a);
  const Slabs slabs(x.layout.extents());
  const DistributedArray values = DistributedArray::onExecutingNodes(slabs.layout, x.element);
  readElements(a, elementsByIndex("xmp_gather", slabs, a, indexArrays), values.data);
  x.assign(values);
}

void scatter(const DistributedArray &x, const DistributedArray &a, std::va_list indexArrays) {
  requireSameType("xmp_scatter", x, a);
  const Slabs slabs(a.layout.extents());
  const DistributedArray values = slabs.load(a, a.element);
  writeElements(x, elementsByIndex("xmp_scatter", slabs, x, indexArrays), values.data);
}

/// For each element in this node's slab: 0 if the mask selects it, else noElement.
std::vector<Index> selected(const char *procedure, const Slabs &slabs, xmp_desc_t maskDescriptor) {
  std::vector<Index> elements(localCount(slabs));
  if (!maskDescriptor)
    return elements;
  const DistributedArray given = DistributedArray::input(maskDescriptor);
  requireExtents(procedure, given, slabs.layout.extents());
  if (given.element.type == XMPRT_OPAQUE)
    fail(nullptr, "{}: the elements of the mask '{}' are not truth values", procedure, given.name);
  const DistributedArray mask = slabs.load(given, elementOfType(XMPRT_BOOL));
  for (std::size_t i = 0; i < elements.size(); ++i)
    elements[i] = mask.as<bool>()[i] ? 0 : noElement;
  return elements;
}

/// Numbers the selected elements of all nodes in row-major order, and returns how many there are.
/// That order passes through the nodes once for each "row": each index of the dimensions before the
/// one that is split.
Index enumerate(const Slabs &slabs, std::vector<Index> &elements) {
  Index rowCount = 1;
  for (int d = 0; d < slabs.dimension; ++d)
    rowCount *= slabs.layout.dimension(d).extent;
  if (rowCount == 0)
    return 0;
  const Index rowLength = static_cast<Index>(elements.size()) / rowCount;

  std::vector<Index> mine(rowCount), upToMine(rowCount);
  for (Index row = 0; row < rowCount; ++row)
    mine[row] =
        std::count(elements.begin() + row * rowLength, elements.begin() + (row + 1) * rowLength, 0);
  const SharedCommunicator communicator = communicatorOf(executingSet());
  awaitCall([&](MPI_Request *request) {
    MPI_Iscan(mine.data(), upToMine.data(), mpiCount(rowCount), MPI_INT64_T, MPI_SUM, *communicator,
              request);
  });
  std::vector<Index> totals = mine;
  allReduce(currentSite(), executingSet(), totals.data(), totals.size(), XMPRT_INT64, XMPRT_SUM);

  Index earlierRows = 0;
  for (Index row = 0; row < rowCount; ++row) {
    Index next = earlierRows + upToMine[row] - mine[row];
    for (Index i = row * rowLength; i < (row + 1) * rowLength; ++i)
      if (elements[i] != noElement)
        elements[i] = next++;
    earlierRows += totals[row];
  }
  return earlierRows;
}

/// For each element in this node's slab of `a`, its place in the vector `v`, or noElement.
std::vector<Index> elementsByMask(const char *procedure, const Slabs &slabs,
                                  const DistributedArray &a, const DistributedArray &v,
                                  xmp_desc_t mask) {
  requireRank(procedure, v, 1);
  requireSameType(procedure, v, a);
  std::vector<Index> elements = selected(procedure, slabs, mask);
  if (const Index count = enumerate(slabs, elements); count > v.extent(0))
    fail(nullptr, "{}: {} elements of '{}' are selected, but '{}' has only {}", procedure, count,
         a.name, v.name, v.extent(0));
  return elements;
}

void pack(const DistributedArray &v, const DistributedArray &a, xmp_desc_t mask) {
  const Slabs slabs(a.layout.extents());
  const std::vector<Index> elements = elementsByMask("xmp_pack", slabs, a, v, mask);
  writeElements(v, elements, slabs.load(a, a.element).data);
}

void unpack(const DistributedArray &a, const DistributedArray &v, xmp_desc_t mask) {
  const Slabs slabs(a.layout.extents());
  const std::vector<Index> elements = elementsByMask("xmp_unpack", slabs, a, v, mask);
  const DistributedArray values = slabs.load(a, a.element);
  readElements(v, elements, values.data);
  a.assign(values);
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmp_gather(xmp_desc_t x, xmp_desc_t a, ...) {
  const AtSite at(takeCallerSite());
  std::va_list indexArrays;
  va_start(indexArrays, a);
  gather(DistributedArray::result(x), DistributedArray::input(a), indexArrays);
  va_end(indexArrays);
}

void xmp_scatter(xmp_desc_t x, xmp_desc_t a, ...) {
  const AtSite at(takeCallerSite());
  std::va_list indexArrays;
  va_start(indexArrays, a);
  scatter(DistributedArray::result(x), DistributedArray::input(a), indexArrays);
  va_end(indexArrays);
}

void xmp_pack(xmp_desc_t v, xmp_desc_t a, xmp_desc_t mask) {
  const AtSite at(takeCallerSite());
  pack(DistributedArray::result(v), DistributedArray::input(a), mask);
}

void xmp_pack_mask(xmp_desc_t v, xmp_desc_t a, xmp_desc_t mask) { xmp_pack(v, a, mask); }

void xmp_pack_nomask(xmp_desc_t v, xmp_desc_t a) { xmp_pack(v, a, nullptr); }

void xmp_unpack(xmp_desc_t a, xmp_desc_t v, xmp_desc_t mask) {
  const AtSite at(takeCallerSite());
  unpack(DistributedArray::result(a), DistributedArray::input(v), mask);
}

void xmp_unpack_mask(xmp_desc_t a, xmp_desc_t v, xmp_desc_t mask) { xmp_unpack(a, v, mask); }

void xmp_unpack_nomask(xmp_desc_t a, xmp_desc_t v) { xmp_unpack(a, v, nullptr); }
