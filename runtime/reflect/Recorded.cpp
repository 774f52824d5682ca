#include "runtime/reflect/Recorded.h"

#include "runtime/arrays/ArrayStorage.h"
#include "runtime/base/Runtime.h"
#include "xmprt/device.h"
#include "xmprt/optimize.h"

#include <map>

namespace penumbra::runtime {
namespace {

struct Record {
  Layout layout;
  std::uint64_t serial; // tells a later array at the same address
  std::string name;     // tells a later user of the same descriptor
  HaloExtent extent;
};

/// By storage or descriptor, and whether the directive had `acc`.
struct Records : std::map<std::pair<const volatile void *, bool>, Record> {};

std::uint64_t serialOf(const xmprt_field &field) {
  const ArrayRecord *storage = recordOf(const_cast<const void *>(field.data));
  return storage ? storage->serial : 0;
}

} // namespace

HaloExtent extentOf(const Site *site, const xmprt_field &field, const xmprt_width *widths,
                    unsigned flags, bool onDevice) {
  const BoundArray array = bind(site, field);
  if ((flags & XMPRT_AS_RECORDED) == 0) {
    HaloExtent extent{declaredWidths(array.layout), (flags & XMPRT_ORTHOGONAL) != 0,
                      (flags & XMPRT_EXACT) != 0 ? Faces::Exact : Faces::WithShadow};
    for (int d = 0; widths && d < array.layout.rank(); ++d)
      extent.widths[d] = widthFrom(widths[d]);
    return extent;
  }
  for (const bool kind : {onDevice, !onDevice})
    for (const volatile void *key : {field.data, static_cast<const volatile void *>(field.array)})
      if (const auto found = localService<Records>().find({key, kind});
          found != localService<Records>().end() && found->second.layout == array.layout &&
          (key == field.data ? found->second.serial == serialOf(field)
                             : found->second.name == array.name))
        return found->second.extent;
  fail(site, "reflect_do of '{}' comes before any reflect_init of it", array.name);
}

void recordExtent(const xmprt_field &field, const Layout &layout, const HaloExtent &extent,
                  bool onDevice) {
  const Record record{layout, serialOf(field), field.array->object.name, extent};
  if (field.data)
    localService<Records>()[{field.data, onDevice}] = record;
  localService<Records>()[{field.array, onDevice}] = record;
}

} // namespace penumbra::runtime
