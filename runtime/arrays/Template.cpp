// The `template`, `distribute` and `template_fix` directives.
#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Runtime.h"
#include "runtime/copy/Copy.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

std::vector<Interval> readBounds(const Site *site, const Template &target,
                                 const xmprt_bounds *bounds) {
  std::vector<Interval> intervals(target.rank);
  for (int d = 0; d < target.rank; ++d) {
    const auto [lower, size] = bounds[d];
    if (size < 0)
      fail(site, "template '{}' has the negative size {}", target.object.name, size);
    intervals[d].begin = lower;
    if (__builtin_add_overflow(lower, size, &intervals[d].end))
      fail(site, "the upper bound of template '{}' overflows: {} indices from {}",
           target.object.name, size, lower);
  }
  return intervals;
}

std::vector<Index> readMap(const Site *site, const char *name, const xmprt_format &format,
                           int nodeCount) {
  if (format.kind != XMPRT_GBLOCK || format.map_length == XMPRT_DEFERRED)
    return {};
  if (format.map_type < XMPRT_BOOL || format.map_type > XMPRT_UINT128)
    fail(site, "the gblock map of template '{}' is not of an integer type", name);
  if (!format.map)
    fail(site, "the gblock map of template '{}' is a null pointer", name);
  if (format.map_length != XMPRT_NONE && format.map_length < nodeCount)
    fail(site, "the gblock map of template '{}' has {} entries for {} nodes", name,
         format.map_length, nodeCount);
  std::vector<Index> map(nodeCount);
  Copy::between({{{0, {{nodeCount, 1}}}, {0, {{nodeCount, 1}}}}},
                ElementOperation::convert(format.map_type, XMPRT_INT64))
      .run(map.data(), format.map);
  return map;
}

bool isDeferred(const Template::Format &format) {
  return format.kind == XMPRT_GBLOCK && format.map.empty();
}

bool isComplete(const Template &target) {
  return !target.bounds.empty() &&
         std::none_of(target.formats.begin(), target.formats.end(), isDeferred);
}

Distribution distributionOf(const Template::Format &format, Interval bounds, const NodeGrid &grid) {
  if (format.kind == XMPRT_WHOLE)
    return Distribution::whole(bounds);
  const int nodeCount = grid.sizes[format.nodeAxis];
  const bool hasWidth = format.width != XMPRT_NONE;
  if (format.kind == XMPRT_GBLOCK)
    return Distribution::generalBlock(bounds, format.map);
  if (format.kind == XMPRT_CYCLIC)
    return Distribution::cyclic(bounds, nodeCount, hasWidth ? format.width : 1);
  return hasWidth ? Distribution::block(bounds, nodeCount, format.width)
                  : Distribution::block(bounds, nodeCount);
}

void fix(const Site *site, Template &target) {
  target.distributions = reportingErrors(site, "template", target.object.name, [&] {
    std::vector<Distribution> distributions(target.rank);
    for (int d = 0; d < target.rank; ++d)
      distributions[d] = distributionOf(target.formats[d], target.bounds[d], target.nodes->grid);
    return distributions;
  });
  for (int d = 0; d < target.rank; ++d)
    target.axes[d] = target.distributions[d].axis(target.coordinate(d));
  target.fixed = 1;
  for (Array *array : std::exchange(target.awaitingFix, {}))
    array->templateFixed(site, target);
}

void fillInFormats(const Site *site, Template &target, const xmprt_format *formats) {
  const char *name = target.object.name;
  for (int d = 0; d < target.rank; ++d) {
    Template::Format &known = target.formats[d];
    const auto widthOf = [&](Index width) {
      return known.kind == XMPRT_CYCLIC && width == XMPRT_NONE ? 1 : width;
    };
    if (formats[d].kind != known.kind || widthOf(formats[d].width) != widthOf(known.width))
      fail(site, "the formats differ from those with which template '{}' is distributed", name);
    if (known.kind != XMPRT_GBLOCK)
      continue;
    std::vector<Index> map =
        readMap(site, name, formats[d], target.nodes->grid.sizes[known.nodeAxis]);
    if (isDeferred(known))
      known.map = std::move(map);
    else if (map != known.map)
      fail(site, "the gblock map differs from that with which template '{}' is distributed", name);
  }
}

/// The deferred templates at file scope. They live as long as the program.
struct SharedTemplates {
  std::vector<Template *> leaders, followers;
};

bool areDeclaredAlike(const Template &follower, const Template &leader) {
  const auto isAlike = [](const Template::Format &a, const Template::Format &b) {
    return a.kind == b.kind && a.width == b.width && (isDeferred(a) || a.map == b.map);
  };
  return std::string_view(follower.object.name) == leader.object.name &&
         (follower.bounds.empty() || follower.bounds == leader.bounds) &&
         follower.nodes->set == leader.nodes->set &&
         follower.nodes->grid.sizes == leader.nodes->grid.sizes &&
         std::equal(follower.formats.begin(), follower.formats.end(), leader.formats.begin(),
                    leader.formats.end(), isAlike);
}

void fixFollowers(const Site *site) {
  const SharedTemplates &shared = localService<SharedTemplates>();
  for (Template *follower : shared.followers)
    for (const Template *leader : shared.leaders)
      if (leader->fixed && !follower->fixed && areDeclaredAlike(*follower, *leader)) {
        follower->bounds = leader->bounds;
        follower->formats = leader->formats;
        fix(site, *follower);
      }
}

} // namespace

int Template::coordinate(int axis) const {
  if (nodes->node == outside)
    return outside;
  const int nodeAxis = formats[axis].nodeAxis;
  return nodeAxis == noAxis ? 0 : nodes->coordinates[nodeAxis];
}

void Template::requireFixed(const Site *site) const {
  if (fixed)
    return;
  if (!nodes)
    fail(site, "template '{}' is not distributed", object.name);
  fail(site, "template '{}' is not fixed yet: template_fix must come first", object.name);
}

} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_template *xmprt_declare_template(const xmprt_site *site, const char *name, int rank,
                                       const xmprt_bounds *bounds) {
  auto target = std::make_unique<Template>();
  target->object = {Template::kind, name};
  target->rank = rank;
  if (bounds)
    target->bounds = readBounds(site, *target, bounds);
  return target.release();
}

void xmprt_distribute(const xmprt_site *site, xmprt_template *target, const xmprt_format *formats,
                      xmprt_nodes *onto) {
  auto &self = static_cast<Template &>(*target);
  auto &nodes = static_cast<Nodes &>(*onto);
  const char *name = self.object.name;
  if (self.nodes)
    fail(site, "template '{}' is already distributed", name);
  const auto distributed = std::count_if(
      formats, formats + self.rank, [](const xmprt_format &f) { return f.kind != XMPRT_WHOLE; });
  if (distributed != nodes.grid.rank)
    fail(site, "template '{}' is distributed in {} dimensions, but node array '{}' has {}", name,
         distributed, nodes.object.name, nodes.grid.rank);

  self.formats.assign(self.rank, {XMPRT_WHOLE, XMPRT_NONE, noAxis, {}});
  for (int d = 0, nodeAxis = 0; d < self.rank; ++d) {
    const xmprt_format &format = formats[d];
    if (format.kind == XMPRT_WHOLE)
      continue;
    if (format.kind != XMPRT_GBLOCK && format.width != XMPRT_NONE && format.width < 1)
      fail(site, "template '{}' has the block width {}, which is less than 1", name, format.width);
    self.formats[d] = {format.kind, format.width, nodeAxis,
                       readMap(site, name, format, nodes.grid.sizes[nodeAxis])};
    ++nodeAxis;
  }
  self.nodes = Retained(nodes);
  if (isComplete(self))
    fix(site, self);
}

void xmprt_share_template(const xmprt_site *site, xmprt_template *target, int follows) {
  SharedTemplates &shared = localService<SharedTemplates>();
  (follows ? shared.followers : shared.leaders).push_back(static_cast<Template *>(target));
  fixFollowers(site);
}

void xmprt_fix_template(const xmprt_site *site, xmprt_template *target, const xmprt_format *formats,
                        const xmprt_bounds *bounds) {
  auto &self = static_cast<Template &>(*target);
  const char *name = self.object.name;
  if (self.fixed)
    fail(site, "template '{}' is already fixed", name);
  if (!self.nodes)
    fail(site, "template '{}' is not distributed", name);
  if (formats)
    fillInFormats(site, self, formats);
  if (bounds) {
    std::vector<Interval> given = readBounds(site, self, bounds);
    if (!self.bounds.empty() && !(given == self.bounds))
      fail(site, "the shape differs from that with which template '{}' is declared", name);
    self.bounds = std::move(given);
  }
  if (!isComplete(self))
    fail(site, "template_fix does not give the deferred {} of template '{}'",
         self.bounds.empty() ? "shape" : "gblock map", name);
  fix(site, self);
  fixFollowers(site);
}

void xmprt_release_template(xmprt_template **target) {
  dropUser(static_cast<Template *>(std::exchange(*target, nullptr)));
}
