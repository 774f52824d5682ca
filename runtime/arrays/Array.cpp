// The `align` and `shadow` directives.
//
// A function may align a dozen parameters on each of millions of calls. So a released descriptor is
// kept, and if the same numbers come again, they are only compared.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Binding.h"
#include "runtime/base/Runtime.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

static_assert(XMPRT_COLLAPSED == noAxis);

/// Lists of released descriptors, by a key under which the same numbers are likely to come again.
std::array<Array *, 256> idle;

Array *&idleList(std::size_t key) { return idle[(hashCombine(0, key) >> 48U) % idle.size()]; }

/// A long list gives up a descriptor with another key, so that changing numbers take bounded
/// memory.
Array &takeIdleOrNew(std::size_t key) {
  constexpr int mostPassedOver = 16;
  Array **link = &idleList(key);
  for (int passed = 0; *link && (*link)->idleKey != key && passed < mostPassedOver; ++passed)
    link = &(*link)->nextIdle;
  Array &array = *link ? *std::exchange(*link, (*link)->nextIdle) : *new Array();
  array.idleKey = key;
  array.users = 1;
  return array;
}

void makeIdle(Array &array) { array.nextIdle = std::exchange(idleList(array.idleKey), &array); }

/// Leaves out the site: all kernels with one mapping then use one descriptor, which stays in cache.
std::size_t parameterKey(const xmprt_template &with, xmprt_element element, int rank,
                         const xmprt_alignment *dimensions, const xmprt_width *widths) {
  constexpr std::size_t radix = 33;
  std::size_t key = reinterpret_cast<std::uintptr_t>(with.object.name) + element.size;
  for (int d = 0; d < rank; ++d) {
    key = ((key * radix + dimensions[d].axis) * radix + dimensions[d].offset) * radix +
          dimensions[d].extent;
    if (widths)
      key = (key * radix + widths[d].below) * radix + widths[d].above + widths[d].flags;
  }
  return key;
}

/// By the address of the pointer variable.
struct SharedPointers : std::unordered_map<const void *, Array *> {};

bool mapAlike(const Template &a, const Template &b) {
  return a.fixed && b.fixed && a.nodes->node == b.nodes->node && a.distributions == b.distributions;
}

bool sameAlignment(const Alignment &known, const xmprt_alignment &given) {
  return known.extent == given.extent && known.templateAxis == given.axis &&
         known.offset == given.offset;
}

bool sameDirectives(const Array &a, const Array &b) {
  return a.element.size == b.element.size &&
         std::equal(a.alignments.begin(), a.alignments.end(), b.alignments.begin(),
                    b.alignments.end(), [](const Alignment &x, const Alignment &y) {
                      return sameAlignment(x, {y.extent, y.templateAxis, y.offset}) &&
                             x.shadow == y.shadow;
                    });
}

Shadow shadowFrom(const xmprt_width &width) {
  return width.flags & XMPRT_FULL ? Shadow{0, 0, true} : Shadow{width.below, width.above, false};
}

bool isSettledAs(const Array &array, int rank, const xmprt_alignment *dimensions,
                 const xmprt_template *with, const xmprt_width *widths) {
  if (array.with.get() != with || !array.layout || array.rank() != rank)
    return false;
  for (int d = 0; d < rank; ++d)
    if (!sameAlignment(array.alignments[d], dimensions[d]) ||
        !(array.alignments[d].shadow == (widths ? shadowFrom(widths[d]) : Shadow{})))
      return false;
  return true;
}

xmprt_array *bindParameter(const Site *site, Array &array, const char *name, xmprt_element element,
                           bool hasShadow, void *data) {
  array.object = {Array::kind, name};
  array.element = element;
  array.hasShadow = hasShadow;
  array.storage = XMPRT_PARAMETER;
  array.data = data;
  adoptStorage(site, array, data);
  return &array;
}

void setShadow(Array &array, int dimension, const Shadow &shadow) {
  if (array.alignments[dimension].shadow == shadow)
    return;
  array.alignments[dimension].shadow = shadow;
  array.layout.reset();
}

/// Keeps the layout of a reused descriptor if nothing has changed.
void align(const Site *site, Array &array, const char *name, xmprt_element element, int rank,
           const xmprt_alignment *dimensions, Template &target) {
  if (!target.nodes)
    fail(site, "'{}' is aligned with template '{}', which is not distributed", name,
         target.object.name);
  array.alignSite = site;
  array.object = {Array::kind, name};
  array.element = element;
  array.hasShadow = false;
  array.storage = XMPRT_PARAMETER;
  array.data = nullptr;

  if (array.with.get() != &target) {
    if (array.layout && !mapAlike(*array.with, target))
      array.layout.reset();
    array.with = Retained(target);
  }
  if (!std::equal(array.alignments.begin(), array.alignments.end(), dimensions, dimensions + rank,
                  sameAlignment)) {
    array.layout.reset();
    array.alignments.resize(rank);
    for (int d = 0; d < rank; ++d)
      array.alignments[d] = {dimensions[d].extent, dimensions[d].axis, dimensions[d].offset, {}};
  }
}

Index defaultFirstExtent(const Array &array) {
  const Alignment &first = array.alignments[0];
  if (first.templateAxis == noAxis)
    return 1; // no address depends on it
  return std::max<Index>(array.with->bounds[first.templateAxis].end - array.offsetOf(0), 0);
}

Layout layoutOf(const Site *site, const Array &array, Index firstExtent) {
  std::vector<Alignment> alignments = array.alignments;
  alignments[0].extent = firstExtent;
  for (int d = 0; d < array.rank(); ++d)
    alignments[d].offset = array.offsetOf(d);
  return reportingErrors(site, "array", array.object.name, [&] {
    return Layout(array.nodes().grid, array.with->distributions, alignments);
  });
}

/// Settles an array at its directives, and blames the one that is at fault.
void settleAsDeclared(Array &array) {
  if (array.hasShadow) {
    const std::vector<Alignment> declared = array.alignments;
    for (Alignment &alignment : array.alignments)
      alignment.shadow = {};
    array.settle(array.alignSite);
    array.alignments = declared;
  }
  array.settle(array.hasShadow ? array.shadowSite : array.alignSite);
}

void stopAwaitingFix(Array &array) {
  std::vector<Array *> &awaiting = array.with->awaitingFix;
  awaiting.erase(std::remove(awaiting.begin(), awaiting.end(), &array), awaiting.end());
}

/// Returns the descriptor that all files use for the pointer at `variable`.
Array &shareAmongFiles(const Site *site, Array &array, const void *variable) {
  const auto [entry, isFirst] = localService<SharedPointers>().try_emplace(variable, &array);
  Array &shared = *entry->second;
  ++shared.users;
  if (isFirst)
    return shared;
  if (!sameDirectives(array, shared))
    fail(site, "'{}' is aligned or shadowed differently at {}", array.object.name,
         describe(shared.alignSite));
  Template &target = *array.with;
  shared.otherTemplates.emplace_back(target);
  if (target.fixed)
    shared.templateFixed(site, target);
  else
    target.awaitingFix.push_back(&shared);
  stopAwaitingFix(array);
  makeIdle(array);
  return shared;
}

void awaitFix(const Site *site, Array &array) {
  if (!array.isPointer())
    array.with->requireFixed(site);
  array.with->awaitingFix.push_back(&array);
}

void allocateForBlock(const Site *site, Array &array, void **pointer) {
  if (array.firstExtentUnknown())
    fail(site, "the first extent of '{}' is unknown", array.object.name);
  allocateArray(site, array, array.storage == XMPRT_ZEROED ? Fill::Zero : Fill::Anything);
  if (array.storage == XMPRT_BORROWED) {
    array.borrowedFrom = *pointer;
    borrow(array);
  }
  *pointer = array.data;
}

} // namespace

Index Array::offsetOf(int dimension) const {
  const Alignment &alignment = alignments[dimension];
  if (alignment.offset != XMPRT_NONE)
    return alignment.offset;
  const bool known = alignment.templateAxis != noAxis && !with->bounds.empty();
  return known ? with->bounds[alignment.templateAxis].begin : 0;
}

void Array::settle(const Site *site) {
  layout = layoutOf(site, *this,
                    firstExtentUnknown() ? defaultFirstExtent(*this) : alignments[0].extent);
  layout->describe(nodes().node, *this);
}

void Array::setFirstExtent(const Site *site, std::optional<Index> extent) {
  if (!firstExtentUnknown())
    return;
  const Index wanted = extent ? *extent : defaultFirstExtent(*this);
  if (wanted == dimensions[0].extent)
    return;
  layout = layoutOf(site, *this, wanted);
  dimensions[0].extent = wanted;
}

void Array::templateFixed(const Site *site, Template &fixed) {
  if (!layout) {
    if (with.get() != &fixed)
      otherTemplates.push_back(std::exchange(with, Retained(fixed)));
    settle(site);
  } else if (!mapAlike(*with, fixed)) {
    fail(site, "'{}' is aligned in several files, whose templates '{}' are distributed differently",
         object.name, fixed.object.name);
  }
}

} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_array *xmprt_align(const xmprt_site *site, const char *name, xmprt_element element, int rank,
                         const xmprt_alignment *dimensions, xmprt_template *with) {
  Array &array = takeIdleOrNew(reinterpret_cast<std::uintptr_t>(site));
  align(site, array, name, element, rank, dimensions, static_cast<Template &>(*with));
  return &array;
}

void xmprt_shadow(const xmprt_site *site, xmprt_array *array, const xmprt_width *widths) {
  auto &self = static_cast<Array &>(*array);
  if (self.hasShadow)
    fail(site, "'{}' already has a shadow", self.object.name);
  self.hasShadow = true;
  self.shadowSite = site;
  for (int d = 0; d < self.rank(); ++d) {
    const Shadow shadow = shadowFrom(widths[d]);
    if (shadow.below < 0 || shadow.above < 0)
      fail(site, "the shadow of '{}' has the negative width {}", self.object.name,
           std::min(shadow.below, shadow.above));
    setShadow(self, d, shadow);
  }
}

void xmprt_define(const xmprt_site *site, xmprt_array **array, xmprt_storage storage,
                  void *pointer) {
  auto &self = static_cast<Array &>(**array);
  self.storage = storage;
  if (!self.hasShadow)
    for (int d = 0; d < self.rank(); ++d)
      setShadow(self, d, {});
  if (!self.with->fixed)
    awaitFix(site, self);
  else if (!self.layout)
    settleAsDeclared(self);

  switch (storage) {
  case XMPRT_PARAMETER:
    self.data = pointer;
    adoptStorage(site, self, pointer);
    break;
  case XMPRT_POINTER:
    if (self.layout)
      self.setFirstExtent(site, std::nullopt);
    break;
  case XMPRT_SHARED_POINTER:
    *array = &shareAmongFiles(site, self, pointer);
    break;
  case XMPRT_STATIC:
    attachStatic(site, self, static_cast<void **>(pointer));
    break;
  case XMPRT_AUTOMATIC:
  case XMPRT_ZEROED:
  case XMPRT_BORROWED:
    allocateForBlock(site, self, static_cast<void **>(pointer));
    break;
  }
}

xmprt_array *xmprt_align_parameter(const xmprt_site *site, const char *name, xmprt_element element,
                                   int rank, const xmprt_alignment *dimensions,
                                   xmprt_template *with, const xmprt_site *shadowSite,
                                   const xmprt_width *widths, void *data) {
  Array &array = takeIdleOrNew(parameterKey(*with, element, rank, dimensions, widths));
  if (isSettledAs(array, rank, dimensions, with, widths))
    return bindParameter(site, array, name, element, widths != nullptr, data);
  align(site, array, name, element, rank, dimensions, static_cast<Template &>(*with));
  if (widths)
    xmprt_shadow(shadowSite, &array, widths);
  xmprt_array *descriptor = &array;
  xmprt_define(site, &descriptor, XMPRT_PARAMETER, data);
  return descriptor;
}

xmprt_array *xmprt_align_like(const xmprt_site *site, const char *name, const xmprt_array *model,
                              void *data) {
  const auto &like = static_cast<const Array &>(*model);
  Array &array = takeIdleOrNew(like.idleKey);

  if (array.with.get() != like.with.get() || !array.layout || !sameDirectives(array, like)) {
    static_cast<xmprt_array &>(array) = like;
    array.with = Retained(*like.with);
    array.alignments = like.alignments;
    array.layout = like.layout;
  }
  return bindParameter(site, array, name, like.element, like.hasShadow, data);
}

xmprt_array *xmprt_view_like(const xmprt_site *site, const char *name, xmprt_array *model,
                             void *data) {
  const ArrayRecord *record = recordOf(data);
  if (record && !isMadeFor(*record, static_cast<const Array &>(*model))) {
    xmprt_array *checked = xmprt_align_like(site, name, model, data);
    xmprt_release_array(&checked);
  }
  return model;
}

void xmprt_release_array(xmprt_array **array) {
  auto *self = static_cast<Array *>(std::exchange(*array, nullptr));
  if (!self || --self->users > 0)
    return;
  if (!self->layout)
    stopAwaitingFix(*self);
  if (self->data && self->storage == XMPRT_BORROWED)
    giveBack(*self);
  if (self->data && (self->storage == XMPRT_AUTOMATIC || self->storage == XMPRT_ZEROED ||
                     self->storage == XMPRT_BORROWED))
    releaseArray(self->data);
  makeIdle(*self);
}
