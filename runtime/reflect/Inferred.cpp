// What inferred halos need besides exchanges: the checks of what the translator had to assume, and
// shadows that start from zero.
#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Runtime.h"
#include "xmprt/optimize.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

using namespace penumbra::runtime;

namespace {

constexpr Index allLayers = INT64_MAX;

struct ShadowContents {
  /// The layers that hold sums which no reduce_shadow has collected.
  PerDimension<xmprt_width> sums{};
  bool holdsCopies = false; // an exchange has filled it

  bool holdsSums() const {
    return std::any_of(sums.begin(), sums.end(), [](const xmprt_width &layers) {
      return layers.below > 0 || layers.above > 0;
    });
  }
};

/// By storage.
struct Shadows : std::map<const volatile void *, ShadowContents> {};

xmprt_width layersOf(const xmprt_width *widths, int d) {
  return widths && (widths[d].flags & XMPRT_FULL) == 0 ? widths[d]
                                                       : xmprt_width{allLayers, allLayers, 0};
}

/// Along the dimensions from `d` on, clears the sides of the shadow that hold no sums.
void clearShadow(const LocalSection &section, const ShadowContents &contents, int d,
                 std::byte *data, Index elementSize) {
  const Index bytes = section.strides[d] * elementSize;
  bool isAbove = false;
  for (Index position = 0; position < section.stored[d].size(); ++position) {
    const bool isOwned = section.owned[d].contains(section.stored[d][position]);
    isAbove |= isOwned;
    if (!isOwned && (isAbove ? contents.sums[d].above : contents.sums[d].below) == 0)
      std::memset(data + position * bytes, 0, bytes);
    else if (d + 1 < section.rank)
      clearShadow(section, contents, d + 1, data + position * bytes, elementSize);
    else if (isOwned && section.owned[d].isInterval())
      position += section.owned[d].size() - 1;
  }
}

/// Returns null if this node stores nothing of the array.
ShadowContents *prepareForSums(const BoundArray &array, bool clears) {
  const LocalSection section = array.layout.sectionOf(array.node);
  if (section.size == 0)
    return nullptr;
  ShadowContents &contents = localService<Shadows>()[array.data];
  if (std::exchange(contents.holdsCopies, false) || clears)
    clearShadow(section, contents, 0, static_cast<std::byte *>(array.data), array.element.size);
  return &contents;
}

/// What has happened at the edges of the blocks during the nest that is running.
struct EdgeWatch {
  struct Edge {
    bool isWritten = false;
    const Site *readAt = nullptr;
  };

  std::mutex mutex;
  int depth = 0; // each thread of a team, and each inner nest, counts
  const Site *nest = nullptr;
  bool isComplete = true;
  std::map<const volatile void *, Edge> edges; // by storage
} watch;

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

void xmprt_fail_assumption(const xmprt_site *site, const char *message) {
  fail(site, "{}", message);
}

int xmprt_points_into(xmprt_field field, const volatile void *pointer) {
  if (!field.data)
    return 0;
  const BoundArray array = bind(nullptr, field);
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(array.data);
  const Index bytes = array.layout.sectionOf(array.node).size * array.element.size;
  return offset < static_cast<std::uintptr_t>(bytes) ? 1 : 0;
}

void xmprt_begin_sums(const xmprt_site *site, xmprt_field field, const xmprt_width *widths,
                      int clears) {
  const BoundArray array = bind(site, field);
  ShadowContents *contents = prepareForSums(array, clears != 0);
  for (int d = 0; contents && d < array.layout.rank(); ++d) {
    xmprt_width &sums = contents->sums[d];
    const xmprt_width added = layersOf(widths, d);
    sums = {std::max(sums.below, added.below), std::max(sums.above, added.above),
            sums.flags | added.flags};
  }
}

void xmprt_collect_sums(const xmprt_site *site, xmprt_field field, const xmprt_width *widths,
                        int clears) {
  const BoundArray array = bind(site, field);
  ShadowContents *contents = prepareForSums(array, clears != 0);
  if (!contents)
    return;
  for (int d = 0; d < array.layout.rank(); ++d) {
    xmprt_width &sums = contents->sums[d];
    const xmprt_width collected = layersOf(widths, d);
    for (Index xmprt_width::*side : {&xmprt_width::below, &xmprt_width::above}) {
      if (collected.*side == 0 || sums.*side == 0)
        continue;
      if (collected.*side < sums.*side || (sums.flags & ~collected.flags) != 0)
        fail(site,
             "reduce_shadow of '{}' collects only part of the sums along dimension {}; give it the "
             "depth and the period of the additions before it",
             array.name, d + 1);
      sums.*side = 0;
    }
  }
  if (!contents->holdsSums())
    localService<Shadows>().erase(array.data);
}

void xmprt_require_collected(const xmprt_site *site, xmprt_field field) {
  ShadowContents &contents = localService<Shadows>()[field.data];
  if (contents.holdsSums())
    fail(site,
         "this reads a neighbour's element of '{}' while its shadow holds sums; put the "
         "'reduce_shadow' before it",
         bind(site, field).name);
  contents.holdsCopies = true;
}

int xmprt_begin_watch(const xmprt_site *site, int is_complete) {
  const std::lock_guard lock(watch.mutex);
  if (watch.depth++ == 0) {
    watch.nest = site;
    watch.isComplete = is_complete != 0;
  }
  return 0;
}

void xmprt_watch(xmprt_field field, int is_written) {
  const std::lock_guard lock(watch.mutex);
  watch.edges[field.data].isWritten |= is_written != 0;
}

void xmprt_end_watch(const int *) {
  const std::lock_guard lock(watch.mutex);
  if (--watch.depth == 0)
    watch.edges.clear();
}

void xmprt_note_edge(const xmprt_site *site, xmprt_field field, xmprt_edge_use use) {
  const std::lock_guard lock(watch.mutex);
  const auto found = watch.edges.find(field.data);
  if (found == watch.edges.end()) {
    if (watch.depth > 0 && use != XMPRT_WRITES_EDGE &&
        (use == XMPRT_READS_PRIVATE_SHADOW || !watch.isComplete))
      fail(site,
           "the nest at {} comes here through another file, and reads a neighbour's element of "
           "'{}' for which no exchange was inferred; write its 'shadow' and 'reflect'",
           describe(watch.nest), bind(site, field).name);
    return;
  }
  EdgeWatch::Edge &edge = found->second;
  if (use == XMPRT_WRITES_EDGE)
    edge.isWritten = true;
  else
    edge.readAt = site;
  if (edge.isWritten && edge.readAt)
    fail(edge.readAt,
         "this reads a neighbour's element of '{}', which the nest at {} also writes, so no "
         "exchange before it gives the serial result; write to a second array, or write its "
         "'reflect'",
         bind(site, field).name, describe(watch.nest));
}
