#include "runtime/netcdf/Transfer.h"

#include "runtime/transform/DistributedArray.h"

#include <pnetcdf.h>

namespace penumbra::runtime {
namespace {

constexpr Index batchBytesPerNode = Index{16} << 20;
constexpr Index largestBatchBytes = Index{8} << 30;

using Extents = std::vector<Index>;

MPI_Datatype mpiTypeOf(xmprt_type type) {
  // clang-format off
  switch (type) {
  case XMPRT_INT8:   return MPI_SIGNED_CHAR;
  case XMPRT_INT16:  return MPI_SHORT;
  case XMPRT_INT32:  return MPI_INT;
  case XMPRT_INT64:  return MPI_LONG_LONG_INT;
  case XMPRT_UINT8:  return MPI_UNSIGNED_CHAR;
  case XMPRT_UINT16: return MPI_UNSIGNED_SHORT;
  case XMPRT_UINT32: return MPI_UNSIGNED;
  case XMPRT_UINT64: return MPI_UNSIGNED_LONG_LONG;
  case XMPRT_FLOAT:  return MPI_FLOAT;
  case XMPRT_DOUBLE: return MPI_DOUBLE;
  default:           return MPI_DATATYPE_NULL;
  }
  // clang-format on
}

/// The element of the slabs. PnetCDF converts it to the variable's, and checks the range.
xmprt_element slabElementOf(const DistributedArray &array) {
  const xmprt_type type = array.element.type == XMPRT_BOOL ? XMPRT_UINT8 : array.element.type;
  if (mpiTypeOf(type) == MPI_DATATYPE_NULL)
    throw IoError(fmt::format("NetCDF has no type for the elements of '{}'", array.name));
  return elementOfType(type);
}

Extents extentsOf(const ArraySection &section) {
  Extents extents;
  for (int axis = 0; axis < section.shapeRank; ++axis)
    extents.push_back(section.length(axis));
  return extents;
}

std::string describeShape(const Extents &extents) {
  std::string text;
  for (const Index extent : extents)
    text += fmt::format("[{}]", extent);
  return text;
}

/// A part of a variable that exists, or that writing may add.
struct Place {
  Place(const Dataset &dataset, Flow flow, const VariablePart &part);

  Extents extents() const { return {variable.extents.begin() + skipped(), variable.extents.end()}; }
  int skipped() const { return record ? 1 : 0; }
  /// How many records the file must have.
  Index records() const { return !variable.grows ? 0 : record ? *record + 1 : variable.extents[0]; }
  /// "record 3 of 'u'"
  std::string describe() const {
    return (record ? fmt::format("record {} of ", *record) : "") + "'" + variable.name + "'";
  }
  /// "record 3 of 'u' has shape [y=4][x=6]"
  std::string describeWithShape() const;

  NetcdfVariable variable;
  std::optional<Index> record;
};

Place::Place(const Dataset &dataset, Flow flow, const VariablePart &part)
    : variable(dataset.variable(part.name)), record(part.record) {
  if (!record)
    return;
  if (variable.extents.empty())
    throw IoError(fmt::format("'{}' is a scalar, so it has no records", part.name));
  const Index count = variable.extents[0];
  const bool appends = variable.grows && flow == Flow::Write && *record == count;
  if (!appends && !Interval{0, count}.contains(*record))
    throw IoError(fmt::format("there is no {}: its dimension '{}' has length {}", describe(),
                              variable.dimensions[0], count));
}

std::string Place::describeWithShape() const {
  std::string shape;
  for (std::size_t d = skipped(); d < variable.extents.size(); ++d)
    shape += fmt::format("[{}={}]", variable.dimensions[d], variable.extents[d]);
  return describe() + (shape.empty() ? " is a scalar" : " has shape " + shape);
}

/// Indices of a section, by dimension, counted from its start.
using Batch = std::vector<Interval>;

/// Cuts a shape with no empty dimension into runs, in row-major order, of at most `limit` elements.
void forEachBatch(const Extents &extents, Index limit,
                  const std::function<void(const Batch &)> &visit) {
  Extents steps(extents.size());
  for (int d = static_cast<int>(extents.size()) - 1; d >= 0; --d) {
    steps[d] = std::clamp<Index>(limit, 1, extents[d]);
    limit /= extents[d];
  }
  Batch batch(extents.size());
  const std::function<void(std::size_t)> descend = [&](std::size_t d) {
    if (d == extents.size())
      return visit(batch);
    for (Index begin = 0; begin < extents[d]; begin += steps[d]) {
      batch[d] = {begin, std::min(begin + steps[d], extents[d])};
      descend(d + 1);
    }
  };
  descend(0);
}

ArraySection partOf(ArraySection section, const Batch &batch) {
  for (std::size_t d = 0; d < batch.size(); ++d) {
    Triplet &triplet = section.triplets[d];
    triplet = {triplet[batch[d].begin], batch[d].size(), triplet.step};
  }
  return section;
}

/// Moves each node's slab of a batch. A node without one posts nothing, and joins the wait.
void transferSlabs(const Dataset &dataset, Flow flow, const Place &place, const Batch &batch,
                   const DistributedArray &slabs) {
  const LocalSection mine = slabs.share();
  int posted = NC_NOERR, request = NC_REQ_NULL, outcome = NC_NOERR;
  if (mine.size > 0) {
    std::vector<MPI_Offset> start(place.skipped(), place.record.value_or(0));
    std::vector<MPI_Offset> count(place.skipped(), 1);
    for (std::size_t d = 0; d < place.extents().size(); ++d) {
      const Interval own = mine.owned[d].hull();
      start.push_back(batch[d].begin + own.begin);
      count.push_back(own.size());
    }
    const auto post = [&](auto function) {
      return function(dataset.id(), place.variable.id, start.data(), count.data(), slabs.data,
                      mine.size, mpiTypeOf(slabs.element.type), &request);
    };
    posted = flow == Flow::Read ? post(ncmpi_iget_vara) : post(ncmpi_iput_vara);
  }
  const int waited = ncmpi_wait_all(dataset.id(), 1, &request, &outcome);
  for (const int status : {posted, outcome, waited})
    requireNetcdf(status, (flow == Flow::Read ? "read " : "write ") + place.describe());
}

/// The section has the place's shape, or one element if the place is a scalar.
void transferAll(Dataset &dataset, Flow flow, const Place &place, const DistributedArray &array,
                 const ArraySection &section) {
  const NodeSet &nodes = dataset.nodes();
  dataset.requireSameAll(
      fmt::format("{} {}", flow == Flow::Read ? "read" : "write", place.describe()));
  xmprt_element element{};
  together(nodes, [&] { element = slabElementOf(array); });
  dataset.prepareAll(flow, place.variable, place.records());
  if (section.size() == 0)
    return;

  const Index bytes = std::min(nodes.size() * batchBytesPerNode, largestBatchBytes);
  const Index widest = std::max<Index>(element.size, place.variable.elementSize);
  forEachBatch(extentsOf(section), bytes / widest, [&](const Batch &batch) {
    const ArraySection part = partOf(section, batch);
    const auto slabs = DistributedArray::onExecutingNodes(Slabs(extentsOf(part)).layout, element);
    if (flow == Flow::Write)
      slabs.assign(slabs.whole(), array, part);
    together(nodes, [&] { transferSlabs(dataset, flow, place, batch, slabs); });
    if (flow == Flow::Read)
      array.assign(part, slabs, slabs.whole());
  });
}

} // namespace

void transferArrayAll(Dataset &dataset, Flow flow, const VariablePart &part, void *descriptor,
                      const xmp_range *range) {
  const DistributedArray array = flow == Flow::Read ? DistributedArray::result(descriptor)
                                                    : DistributedArray::input(descriptor);
  ArraySection section = array.whole();
  std::optional<Place> place;
  together(dataset.nodes(), [&] {
    if (range)
      section = selected(section, array.name, *range);
    place.emplace(dataset, flow, part);
    if (place->extents() != extentsOf(section))
      throw IoError(fmt::format("{}, but the {} '{}' has shape {}", place->describeWithShape(),
                                range ? "section of" : "array", array.name,
                                describeShape(extentsOf(section))));
  });
  if (range) {
    std::string subscripts;
    for (const std::optional<Triplet> &triplet : range->dimensions)
      subscripts += fmt::format("[{}:{}:{}]", triplet->first, triplet->count, triplet->step);
    dataset.requireSameAll("move the section " + subscripts);
  }
  transferAll(dataset, flow, *place, array, section);
}

void transferValuesAll(Dataset &dataset, Flow flow, const VariablePart &part, double *values,
                       std::size_t count) {
  std::optional<Place> place;
  Extents extents;
  together(dataset.nodes(), [&] {
    extents = place.emplace(dataset, flow, part).extents();
    std::size_t wanted = 1;
    bool overflows = false;
    for (const Index extent : extents)
      overflows |= __builtin_mul_overflow(wanted, extent, &wanted);
    if (overflows || wanted != count)
      throw IoError(fmt::format("{}, but the count is {}", place->describeWithShape(), count));
    if (extents.size() > maxRank)
      throw IoError(fmt::format("{} has over {} dimensions", place->describe(), maxRank));
    if (!values && count > 0)
      throw IoError("the values are null");
  });
  if (count == 0)
    return;
  if (extents.empty())
    extents = {1};
  const DistributedArray array{"values",
                               Layout::replicated(extents, dataset.nodes().size()),
                               {dataset.nodes()},
                               elementOfType(XMPRT_DOUBLE),
                               reinterpret_cast<std::byte *>(values),
                               {}};
  transferAll(dataset, flow, *place, array, array.whole());
}

} // namespace penumbra::runtime
