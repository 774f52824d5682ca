// Inquiries about node arrays and templates.
#include "runtime/library/Inquiry.h"

#include "runtime/collectives/Communicators.h"

using namespace penumbra::runtime;

namespace {

/// `ask(nodes, axis)`
template <typename Ask>
Answer aboutNodeAxis(xmp_desc_t d, int dim, Ask ask) {
  return about<Nodes>(d, [&](const Nodes &nodes) -> Answer {
    if (dim < 1 || dim > nodes.grid.rank)
      return std::nullopt;
    return ask(nodes, flipped(nodes.grid.rank, dim));
  });
}

enum class Needs { Shape, Formats, Fixed };

/// `ask(template, axis)`
template <typename Ask>
Answer aboutAxis(xmp_desc_t d, int dim, Needs needs, Ask ask) {
  return about<Template>(d, [&](const Template &target) -> Answer {
    // A template that is never distributed is as fixed as it will be.
    const bool known = needs == Needs::Formats                  ? !target.formats.empty()
                       : needs == Needs::Shape && !target.nodes ? !target.bounds.empty()
                                                                : target.fixed != 0;
    if (!known || dim < 1 || dim > target.rank)
      return std::nullopt;
    return ask(target, flipped(target.rank, dim));
  });
}

template <typename Ask>
Answer aboutBounds(xmp_desc_t d, int dim, Ask ask) {
  return aboutAxis(d, dim, Needs::Shape,
                   [&](const Template &target, int axis) { return ask(target.bounds[axis]); });
}

template <typename Ask>
Answer aboutDistribution(xmp_desc_t d, int dim, Ask ask) {
  return aboutAxis(d, dim, Needs::Fixed, [&](const Template &target, int axis) {
    return ask(target.distributions[axis], target.coordinate(axis));
  });
}

int attributeOf(const Nodes &nodes) {
  if (nodes.source == XMPRT_FROM_REF)
    return XMP_EQUIVALENCE_NODES;
  return nodes.source == XMPRT_FROM_ENTIRE ? XMP_ENTIRE_NODES : XMP_EXECUTING_NODES;
}

int constantOf(xmprt_format_kind kind) {
  static_assert(XMP_GBLOCK - XMP_NOT_DISTRIBUTED == XMPRT_GBLOCK - XMPRT_WHOLE);
  return XMP_NOT_DISTRIBUTED + kind;
}

/// The positions among `owned` of the first iteration in it, and one step's sign past the last.
Interval localBounds(const Stripes &owned, const Triplet &iterations) {
  Interval mine = iterations.ordinalsIn(owned.hull());
  while (!mine.empty() && !owned.contains(iterations[mine.begin]))
    ++mine.begin;
  while (!mine.empty() && !owned.contains(iterations[mine.end - 1]))
    --mine.end;
  if (mine.empty())
    return {};
  return {owned.countBelow(iterations[mine.begin]),
          owned.countBelow(iterations[mine.end - 1]) + (iterations.step > 0 ? 1 : -1)};
}

} // namespace

int xmp_desc_kind(xmp_desc_t d, int *kind) {
  if (!descriptorAs<Nodes>(d) && !descriptorAs<Template>(d) && !descriptorAs<Array>(d))
    return XMP_FAILURE;
  return stored(kind, static_cast<const xmprt_object *>(d)->kind);
}

int xmp_nodes_ndims(xmp_desc_t d, int *ndims) {
  return stored(ndims, about<Nodes>(d, [](const Nodes &nodes) { return nodes.grid.rank; }));
}

int xmp_nodes_index(xmp_desc_t d, int dim, int *index) {
  return stored(index, aboutNodeAxis(d, dim, [](const Nodes &nodes, int axis) {
                  return nodes.coordinates[axis] + 1;
                }));
}

int xmpc_nodes_index(xmp_desc_t d, int dim, int *index) {
  return stored(index, aboutNodeAxis(d, dim, [](const Nodes &nodes, int axis) {
                  return nodes.coordinates[axis];
                }));
}

int xmp_nodes_size(xmp_desc_t d, int dim, int *size) {
  return stored(size, aboutNodeAxis(d, dim, [](const Nodes &nodes, int axis) {
                  return nodes.grid.sizes[axis];
                }));
}

int xmp_nodes_attr(xmp_desc_t d, int *attr) { return stored(attr, about<Nodes>(d, attributeOf)); }

int xmp_nodes_equiv(xmp_desc_t d, xmp_desc_t *dn, int lb[], int ub[], int st[]) {
  const Nodes *nodes = descriptorAs<Nodes>(d);
  if (!nodes || !nodes->parent || !lb || !ub || !st)
    return XMP_FAILURE;
  const int rank = nodes->parent->grid.rank;
  for (int dim = 1; dim <= rank; ++dim) {
    const Triplet &taken = nodes->inParent[flipped(rank, dim)];
    lb[dim - 1] = static_cast<int>(taken.first + 1);
    ub[dim - 1] = static_cast<int>(taken.last() + 1);
    st[dim - 1] = static_cast<int>(taken.step);
  }
  return stored(dn, static_cast<xmprt_nodes *>(nodes->parent.get()));
}

int xmp_nodes_rank(xmp_desc_t d, int *rank) {
  return stored(rank, about<Nodes>(d, [](const Nodes &nodes) { return nodes.node + 1; }));
}

int xmp_nodes_comm(xmp_desc_t d, void **comm) {
  const AtSite at(takeCallerSite());
  Nodes *nodes = descriptorAs<Nodes>(d);
  if (!nodes)
    return XMP_FAILURE;
  if (!nodes->communicator)
    nodes->communicator = nodes->node == outside ? std::make_shared<Communicator>()
                                                 : programCommunicatorOf(nodes->set);
  return stored(comm, const_cast<Communicator &>(*nodes->communicator).address());
}

int xmp_template_fixed(xmp_desc_t d, int *fixed) {
  return stored(fixed, about<Template>(d, [](const Template &target) {
                  return target.nodes ? target.fixed != 0 : !target.bounds.empty();
                }));
}

int xmp_template_ndims(xmp_desc_t d, int *ndims) {
  return stored(ndims, about<Template>(d, [](const Template &target) { return target.rank; }));
}

int xmp_template_lbound(xmp_desc_t d, int dim, int *lbound) {
  return stored(lbound, aboutBounds(d, dim, [](Interval bounds) { return bounds.begin; }));
}

int xmp_template_ubound(xmp_desc_t d, int dim, int *ubound) {
  return stored(ubound, aboutBounds(d, dim, [](Interval bounds) { return bounds.end - 1; }));
}

int xmp_template_gsize(xmp_desc_t d, int dim) {
  return returned(aboutBounds(d, dim, [](Interval bounds) { return bounds.size(); }));
}

int xmp_template_lsize(xmp_desc_t d, int dim) {
  return returned(aboutDistribution(d, dim, [](const Distribution &distribution, int own) {
    const bool general = distribution.kind() == Distribution::Kind::GeneralBlock;
    return distribution.owned(general ? own : 0).size();
  }));
}

void xmp_sched_template_index(int *lstart, int *lend, int gstart, int gend, int step, xmp_desc_t d,
                              int tdim) {
  const Site *site = takeCallerSite();
  const Template *target = descriptorAs<Template>(d);
  if (!target || tdim < 0 || tdim >= target->rank || step == 0)
    fail(site, "xmp_sched_template_index needs a template, one of its dimensions and a step");
  target->requireFixed(site);
  const int axis = flipped(target->rank, tdim + 1);
  const Index distance = step > 0 ? Index{gend} - gstart : Index{gstart} - gend;
  const Index count = std::max<Index>(ceilDiv(distance, std::abs(Index{step})), 0);
  const Interval bounds = localBounds(target->distributions[axis].owned(target->coordinate(axis)),
                                      {gstart, count, step});
  stored(lstart, bounds.begin);
  stored(lend, bounds.end);
}

int xmp_dist_format(xmp_desc_t d, int dim, int *format) {
  return stored(format, aboutAxis(d, dim, Needs::Formats, [](const Template &target, int axis) {
                  return constantOf(target.formats[axis].kind);
                }));
}

int xmp_dist_blocksize(xmp_desc_t d, int dim, int *blocksize) {
  return stored(blocksize, aboutDistribution(d, dim, [](const Distribution &distribution, int) {
                  return distribution.width();
                }));
}

int xmp_dist_stride(xmp_desc_t d, int dim) {
  return returned(aboutDistribution(d, dim, [](const Distribution &distribution, int) {
    const bool cyclic = distribution.kind() == Distribution::Kind::Cyclic;
    return cyclic ? distribution.width() * distribution.nodeCount() : 1;
  }));
}

int xmp_dist_gblockmap(xmp_desc_t d, int dim, int map[]) {
  return returned(aboutAxis(d, dim, Needs::Formats, [&](const Template &target, int axis) {
    const std::vector<Index> &sizes = target.formats[axis].map;
    bool succeeded = map && !sizes.empty();
    for (std::size_t node = 0; succeeded && node < sizes.size(); ++node)
      succeeded = stored(&map[node], sizes[node]) == 0;
    return succeeded ? 0 : XMP_FAILURE;
  }));
}

int xmp_dist_nodes(xmp_desc_t d, xmp_desc_t *dn) {
  const Template *target = descriptorAs<Template>(d);
  return stored(dn, target ? static_cast<xmprt_nodes *>(target->nodes.get()) : nullptr);
}

int xmp_dist_axis(xmp_desc_t d, int dim, int *axis) {
  return storedUnlessZero(
      axis, aboutAxis(d, dim, Needs::Formats, [](const Template &target, int own) {
        const int nodeAxis = target.formats[own].nodeAxis;
        return nodeAxis == noAxis ? 0 : flipped(target.nodes->grid.rank, nodeAxis);
      }));
}
