// Inquiries about aligned arrays.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/library/Inquiry.h"

#include <algorithm>

using namespace penumbra::runtime;

namespace {

/// `ask(array, alignment)`, which needs no fixed template.
template <typename Ask>
Answer aboutAlignment(xmp_desc_t d, int dim, Ask ask) {
  return about<Array>(d, [&](const Array &array) -> Answer {
    if (dim < 1 || dim > array.rank())
      return std::nullopt;
    return ask(array, array.alignments[dim - 1]);
  });
}

/// The array if it has a layout, which is then that of its present storage.
const Array *settledArray(xmp_desc_t d) {
  const Site *site = takeCallerSite();
  Array *array = descriptorAs<Array>(d);
  if (!array || !array->layout)
    return nullptr;
  adoptStorage(site, *array, array->data);
  return array;
}

/// One dimension of an array, and this node's part of it.
struct Share {
  const Dimension &dimension;
  Stripes owned, stored;

  Index firstOwned() const { return owned.hull().begin; }
  Index lastOwned() const { return owned.hull().end - 1; }
  /// Positions in the storage. The last is below the first on a node that owns nothing.
  Index firstPosition() const { return owned.empty() ? 0 : stored.countBelow(firstOwned()); }
  Index lastPosition() const { return owned.empty() ? -1 : stored.countBelow(lastOwned()); }
};

template <typename Ask>
Answer aboutShare(xmp_desc_t d, int dim, Ask ask) {
  const Array *array = settledArray(d);
  if (!array || dim < 1 || dim > array->rank())
    return std::nullopt;
  if (dim == 1 && array->firstExtentUnknown() && array->isPointer() && !array->data)
    return std::nullopt;
  const LocalSection section = array->layout->sectionOf(array->nodes().node);
  return ask(
      Share{array->layout->dimension(dim - 1), section.owned[dim - 1], section.stored[dim - 1]});
}

Answer extentOf(xmp_desc_t d, int dim) {
  return aboutShare(d, dim, [](const Share &share) { return share.dimension.extent; });
}

Answer firstIndexOf(xmp_desc_t d, int dim) { return extentOf(d, dim) ? Answer(0) : std::nullopt; }

Answer lastIndexOf(xmp_desc_t d, int dim) {
  return aboutShare(d, dim, [](const Share &share) { return share.dimension.extent - 1; });
}

Answer firstOwnedOf(xmp_desc_t d, int dim) {
  return aboutShare(d, dim, [](const Share &share) { return share.firstOwned(); });
}

Answer lastOwnedOf(xmp_desc_t d, int dim) {
  return aboutShare(d, dim, [](const Share &share) { return share.lastOwned(); });
}

/// A full shadow is as wide as what lies on that side of the owned indices.
Answer shadowWidthOf(xmp_desc_t d, int dim, bool below) {
  return aboutAlignment(d, dim, [&](const Array &, const Alignment &alignment) -> Answer {
    if (!alignment.shadow.full)
      return below ? alignment.shadow.below : alignment.shadow.above;
    return aboutShare(d, dim, [&](const Share &share) {
      return below ? share.firstPosition() : share.stored.size() - 1 - share.lastPosition();
    });
  });
}

enum AlignFormat { Collapsed = 200, Undistributed, Block, Cyclic, BlockCyclic, GeneralBlock };

AlignFormat formatOf(const Array &array, const Alignment &alignment) {
  if (alignment.templateAxis == noAxis)
    return Collapsed;
  const Template::Format &format = array.with->formats[alignment.templateAxis];
  if (format.kind == XMPRT_CYCLIC)
    return format.width > 1 ? BlockCyclic : Cyclic;
  if (format.kind == XMPRT_WHOLE)
    return Undistributed;
  return format.kind == XMPRT_BLOCK ? Block : GeneralBlock;
}

} // namespace

int xmp_align_template(xmp_desc_t d, xmp_desc_t *dt) {
  const Array *array = descriptorAs<Array>(d);
  return stored(dt, array ? static_cast<xmprt_template *>(array->with.get()) : nullptr);
}

int xmp_align_axis(xmp_desc_t d, int dim, int *axis) {
  const auto templateDimension = [](const Array &array, const Alignment &alignment) {
    return alignment.templateAxis == noAxis ? 0 : flipped(array.with->rank, alignment.templateAxis);
  };
  return storedUnlessZero(axis, aboutAlignment(d, dim, templateDimension));
}

int xmp_align_offset(xmp_desc_t d, int dim, int *offset) {
  const auto offsetOf = [&](const Array &array, const Alignment &) {
    return array.offsetOf(dim - 1);
  };
  return storedUnlessZero(offset, aboutAlignment(d, dim, offsetOf));
}

int xmp_align_replicated(xmp_desc_t d, int dim, int *replicated) {
  const auto isReplicated = [&](const Array &array) -> Answer {
    if (dim < 1 || dim > array.with->rank)
      return std::nullopt;
    const int axis = flipped(array.with->rank, dim);
    return std::none_of(array.alignments.begin(), array.alignments.end(),
                        [&](const Alignment &alignment) { return alignment.templateAxis == axis; });
  };
  return stored(replicated, about<Array>(d, isReplicated));
}

int xmp_align_format(xmp_desc_t d, int dim) { return returned(aboutAlignment(d, dim, formatOf)); }

int xmp_align_size(xmp_desc_t d, int dim) {
  return returned(
      aboutShare(d, dim, [](const Share &share) { return share.dimension.distribution.width(); }));
}

int xmp_array_ndims(xmp_desc_t d, int *ndims) {
  return stored(ndims, about<Array>(d, [](const Array &array) { return array.rank(); }));
}

size_t xmp_array_type_size(xmp_desc_t d) {
  return about<Array>(d, [](const Array &array) { return array.element.size; }).value_or(0);
}

int xmp_array_lbound(xmp_desc_t d, int dim, int *lbound) {
  return stored(lbound, firstIndexOf(d, dim));
}

int xmp_array_ubound(xmp_desc_t d, int dim, int *ubound) {
  return stored(ubound, lastIndexOf(d, dim));
}

int xmp_array_gcglbound(xmp_desc_t d, int dim) { return returned(firstIndexOf(d, dim)); }
int xmp_array_gcgubound(xmp_desc_t d, int dim) { return returned(lastIndexOf(d, dim)); }
int xmp_array_gsize(xmp_desc_t d, int dim) { return returned(extentOf(d, dim)); }
int xmp_array_gcllbound(xmp_desc_t d, int dim) { return returned(firstOwnedOf(d, dim)); }
int xmp_array_gclubound(xmp_desc_t d, int dim) { return returned(lastOwnedOf(d, dim)); }

void xmp_array_lbound_global(xmp_desc_t d, int dim, int *index) {
  stored(index, xmp_array_gcllbound(d, dim));
}

void xmp_array_ubound_global(xmp_desc_t d, int dim, int *index) {
  stored(index, xmp_array_gclubound(d, dim));
}

int xmp_array_lcllbound(xmp_desc_t d, int dim) {
  return returned(aboutShare(d, dim, [](const Share &share) { return share.firstPosition(); }));
}

int xmp_array_lclubound(xmp_desc_t d, int dim) {
  return returned(aboutShare(d, dim, [](const Share &share) { return share.lastPosition(); }));
}

int xmp_array_lshadow(xmp_desc_t d, int dim, int *lshadow) {
  return stored(lshadow, shadowWidthOf(d, dim, true));
}

int xmp_array_ushadow(xmp_desc_t d, int dim, int *ushadow) {
  return stored(ushadow, shadowWidthOf(d, dim, false));
}

int xmp_array_gtol(xmp_desc_t d, int dim, int g_idx, int *l_idx) {
  const auto positionOnOwner = [&](const Share &share) -> Answer {
    const Dimension &dimension = share.dimension;
    if (g_idx >= 0 && g_idx < dimension.extent)
      return dimension.stored(dimension.owner(g_idx)).countBelow(g_idx);
    return share.stored.contains(g_idx) ? Answer(share.stored.countBelow(g_idx)) : std::nullopt;
  };
  return stored(l_idx, aboutShare(d, dim, positionOnOwner));
}

int xmp_array_lsize(xmp_desc_t d, int dim, int *lsize) {
  return stored(lsize, aboutShare(d, dim, [](const Share &share) { return share.stored.size(); }));
}

int xmp_array_laddr(xmp_desc_t d, void **laddr) {
  const Array *array = descriptorAs<Array>(d);
  return stored(laddr, array ? array->data : nullptr);
}

int xmp_array_lda(xmp_desc_t d, int *lda) {
  const Array *array = settledArray(d);
  if (!array || array->rank() != 2)
    return XMP_FAILURE;
  // BLAS rejects a leading dimension of 0, even for an empty matrix.
  return stored(lda, std::max<Index>(array->dimensions[0].stride, 1));
}

int xmp_array_lead_dim(xmp_desc_t d, int size[]) {
  const Array *array = settledArray(d);
  bool succeeded = array && size;
  for (int k = 0; succeeded && k < array->rank(); ++k)
    succeeded = stored(&size[k], array->dimensions[k].stride) == 0;
  return succeeded ? 0 : XMP_FAILURE;
}

int xmp_array_owner(xmp_desc_t d, int ndims, int index[], int dim) {
  return returned(aboutShare(d, dim, [&](const Share &share) -> Answer {
    if (!index || dim > ndims || index[dim - 1] < 0 || index[dim - 1] >= share.dimension.extent)
      return std::nullopt;
    return share.dimension.owner(index[dim - 1]) + 1;
  }));
}
