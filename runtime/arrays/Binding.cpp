// Which storage a descriptor speaks of: binding, xmp_malloc and the two ways to free.
#include "runtime/arrays/Binding.h"

#include "runtime/arrays/ArrayStorage.h"
#include "runtime/base/Startup.h"

#include <cstdarg>

namespace penumbra::runtime {
namespace {

bool wasFreed(const void *data) {
  if (!isStorageAddress(data))
    return false;
  const Storage *storage = findStorage(data);
  return !storage || !storage->owner;
}

BoundArray bindTo(const Site *site, Array &array, const volatile void *address) {
  void *data = const_cast<void *>(address);
  const char *name = array.object.name;
  if (!array.layout)
    array.with->requireFixed(site);
  const Nodes &nodes = array.nodes();
  const ArrayRecord *record = adoptStorage(site, array, data);
  if (!record) {
    if (!data && array.isPointer())
      fail(site, "'{}' is not allocated: xmp_malloc must come first", name);
    if (!data && array.layout->sectionOf(nodes.node).size > 0)
      fail(site, "'{}' is a null pointer", name);
    if (wasFreed(data))
      fail(site, "'{}' has been freed", name);
    if (array.firstExtentUnknown() && array.alignments[0].templateAxis == noAxis)
      fail(site, "the first extent of '{}' is unknown: declare it in the parameter", name);
  }
  return {name,          *array.layout,   nodes.set, nodes.slices, nodes.node,
          array.element, array.hasShadow, record,    data};
}

Array &alignedPointer(const Site *site, void *descriptor, const char *function) {
  Array &array = arrayDescriptor(site, descriptor);
  if (!array.isPointer() && array.storage != XMPRT_PARAMETER)
    fail(site, "{} needs an aligned pointer, but '{}' is an array", function, array.object.name);
  return array;
}

void freeStorage(const Site *site, void *data, const char *function) {
  const ArrayRecord *record = recordOf(data);
  if (!record)
    fail(site, "{} of memory that is freed already, or is not what xmp_malloc returned", function);
  if (!record->fromMalloc)
    fail(site, "{} of '{}', which is an array and does not come from xmp_malloc", function,
         record->name);
  releaseArray(data);
}

} // namespace

Array &arrayDescriptor(const Site *site, void *descriptor) {
  if (Array *array = descriptorAs<Array>(descriptor))
    return *array;
  if (descriptorAs<Nodes>(descriptor) || descriptorAs<Template>(descriptor))
    fail(site, "'{}' is not an aligned array", static_cast<xmprt_object *>(descriptor)->name);
  fail(site, "the argument is not the descriptor of an aligned array; use xmp_desc_of");
}

BoundArray bind(const Site *site, const xmprt_field &field) {
  return bindTo(site, static_cast<Array &>(*field.array), field.data);
}

BoundArray bind(const Site *site, const xmprt_operand &operand) {
  return bindTo(site, static_cast<Array &>(*operand.array), operand.data);
}

BoundArray bindDescriptor(const Site *site, void *descriptor) {
  Array &array = arrayDescriptor(site, descriptor);
  return bindTo(site, array, array.data);
}

} // namespace penumbra::runtime

using namespace penumbra::runtime;

void *xmprt_describe(xmprt_array *array, const volatile void *data) {
  static_cast<Array &>(*array).data = const_cast<void *>(data);
  return array;
}

void *xmprt_malloc(const xmprt_site *site, void *descriptor, int count,
                   const xmprt_index *extents) {
  const AtSite at(site);
  Array &array = alignedPointer(site, descriptor, "xmp_malloc");
  const char *name = array.object.name;
  if (!array.layout)
    array.with->requireFixed(site);
  if (count != array.rank())
    fail(site, "xmp_malloc has {} extents, but '{}' has {} dimensions", count, name, array.rank());
  for (int d = 0; d < count; ++d) {
    const Index declared = array.alignments[d].extent;
    if (extents[d] < 0)
      fail(site, "xmp_malloc of '{}' has the negative extent {}", name, extents[d]);
    if (declared != XMPRT_NONE && extents[d] != declared)
      fail(site, "xmp_malloc gives dimension {} of '{}' the extent {}, but its type says {}", d + 1,
           name, extents[d], declared);
  }
  array.setFirstExtent(site, extents[0]);
  allocateArray(site, array, Fill::Zero);
  return array.data;
}

// Reached only from files that xmpcc has not translated, which pass size_t.
void *xmp_malloc(xmp_desc_t d, ...) {
  const Site *site = takeCallerSite();
  const int rank = arrayDescriptor(site, d).rank();
  PerDimension<Index> extents{};
  va_list arguments;
  va_start(arguments, d);
  for (int dimension = 0; dimension < rank; ++dimension)
    extents[dimension] = static_cast<Index>(va_arg(arguments, std::size_t));
  va_end(arguments);
  return xmprt_malloc(site, d, rank, extents.data());
}

void xmp_free(xmp_desc_t d) {
  const Site *site = takeCallerSite();
  Array &array = alignedPointer(site, d, "xmp_free");
  if (array.data)
    freeStorage(site, std::exchange(array.data, nullptr), "xmp_free");
}

int xmprt_free_if_storage(void *pointer) {
  if (!isStorageAddress(pointer))
    return 0;
  freeStorage(nullptr, pointer, "free");
  return 1;
}
