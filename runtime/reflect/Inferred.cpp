// What inferred halos need besides exchanges: the checks of what the translator had to assume, and
// shadows that start from zero.
#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Runtime.h"
#include "xmprt/optimize.h"

#include <cstring>
#include <set>

using namespace penumbra::runtime;

namespace {

/// The storages whose shadows hold sums that no reduce_shadow has collected.
struct Scattering : std::set<const volatile void *> {};

/// Clears what is not owned along the dimensions from `d` on.
void clearShadow(const LocalSection &section, int d, std::byte *data, Index elementSize) {
  const Index bytes = section.strides[d] * elementSize;
  for (Index position = 0; position < section.stored[d].size(); ++position) {
    if (!section.owned[d].contains(section.stored[d][position]))
      std::memset(data + position * bytes, 0, bytes);
    else if (d + 1 < section.rank)
      clearShadow(section, d + 1, data + position * bytes, elementSize);
    else if (section.owned[d].isInterval())
      position += section.owned[d].size() - 1;
  }
}

} // namespace

int xmprt_is_split(const xmprt_template *of, int axis, xmprt_index low, xmprt_index high) {
  if (!of || of->fixed == 0)
    return 1; // the exchange will say what is wrong
  const Distribution &distribution = static_cast<const Template *>(of)->distributions[axis];
  const Interval inside = Interval{low, high + 1}.clippedTo(distribution.bounds());
  return !inside.empty() && distribution.owner(inside.begin) != distribution.owner(inside.end - 1)
             ? 1
             : 0;
}

void xmprt_require_period(const xmprt_site *site, xmprt_field field, int dimension,
                          xmprt_index period, int spans_template) {
  const BoundArray array = bind(site, field);
  const Dimension &along = array.layout.dimension(dimension);
  if (along.extent != period)
    fail(site,
         "a subscript of '{}' wraps round at {}, but its dimension {} has extent {}; make them "
         "equal, or write its 'shadow' and 'reflect'",
         array.name, period, dimension + 1, along.extent);
  if (spans_template != 0 && along.distribution.bounds().size() != along.extent)
    fail(site,
         "a subscript of '{}' wraps round, and the loop is not known to stay inside its dimension "
         "{}, which is shorter than the template's; bound the loop by the same extent",
         array.name, dimension + 1);
}

void xmprt_require_apart(const xmprt_site *site, xmprt_field written, xmprt_field read,
                         int may_meet) {
  if (may_meet == 0 || written.data != read.data || !read.data)
    return;
  // A node that stores nothing may have one address for all its plain buffers.
  const BoundArray array = bind(site, read);
  if (array.layout.sectionOf(array.node).size > 0)
    fail(site,
         "the nest writes elements of '{}' and reads their neighbours, so no exchange before it "
         "gives the serial result; write to a second array",
         array.name);
}

void xmprt_begin_scatter(const xmprt_site *site, xmprt_field field) {
  if (!localService<Scattering>().insert(field.data).second)
    return;
  const BoundArray array = bind(site, field);
  if (const LocalSection section = array.layout.sectionOf(array.node); section.size > 0)
    clearShadow(section, 0, static_cast<std::byte *>(array.data), array.element.size);
}

void xmprt_end_scatter(xmprt_field field) { localService<Scattering>().erase(field.data); }
