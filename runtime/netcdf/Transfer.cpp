#include "runtime/netcdf/Transfer.h"

#include "runtime/copy/ElementTypes.h"
#include "runtime/io/SectionTransfer.h"
#include "runtime/netcdf/Encoding.h"

namespace penumbra::runtime {
namespace {

using Extents = std::vector<Index>;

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

/// Reads or writes consecutive values of a place, which lie at `data` as elements of that type.
void transferRun(Dataset &dataset, Flow flow, const Place &place, xmprt_type type, std::byte *data,
                 Interval values) {
  const NetcdfVariable &variable = place.variable;
  // The formats before CDF-5 have one type for signed and unsigned bytes.
  const bool isUnsigned = variable.type == XMPRT_INT8 && type == XMPRT_UINT8 && !dataset.isCdf5();
  const xmprt_type stored = isUnsigned ? XMPRT_UINT8 : variable.type;
  Index perRecord = 1;
  for (std::size_t d = 1; d < variable.extents.size(); ++d)
    perRecord *= variable.extents[d];
  values = values.shifted(place.record.value_or(0) * perRecord);

  constexpr Index mostAtOnce = Index{1} << 18;
  const Scratch buffer(std::min(values.size(), mostAtOnce) * sizeOf(stored));
  while (!values.empty()) {
    const Index record = variable.grows ? values.begin / perRecord : 0;
    const Index first = values.begin - record * perRecord;
    const Index count =
        std::min({values.size(), mostAtOnce, variable.grows ? perRecord - first : mostAtOnce});
    const Index offset = variable.start + record * variable.recordStride + first * sizeOf(stored);
    if (flow == Flow::Write)
      encode(type, data, stored, buffer.data(), count);
    dataset.storage().transfer(flow, buffer.data(), {offset, offset + count * sizeOf(stored)});
    if (flow == Flow::Read)
      decode(stored, buffer.data(), type, data, count);
    data += count * sizeOf(type);
    values.begin += count;
  }
}

/// The section has the place's shape, or one element if the place is a scalar.
void transferAll(Dataset &dataset, Flow flow, const Place &place, const DistributedArray &array,
                 const ArraySection &section) {
  const std::string action = (flow == Flow::Read ? "read " : "write ") + place.describe();
  requireSame(dataset.nodes(), action);
  together(dataset.nodes(), [&] {
    if (!isEncodable(array.element.type))
      throw IoError(fmt::format("NetCDF has no type for the elements of '{}'", array.name));
    if (!isEncodable(place.variable.type))
      throw IoError(fmt::format("cannot {}: it holds text, not numbers", action));
  });
  dataset.prepareAll(flow, place.variable, place.records());
  const Index size = array.element.size;
  transferSectionAll(dataset.nodes(), flow, array, section, [&](std::byte *data, Interval run) {
    try {
      transferRun(dataset, flow, place, array.element.type, data,
                  {run.begin / size, run.end / size});
    } catch (const IoError &error) {
      throw IoError(fmt::format("{}: {}", place.describe(), error.what()));
    }
  });
  dataset.countRecordsAll(place.records());
}

} // namespace

void transferArrayAll(Dataset &dataset, Flow flow, const VariablePart &part, void *descriptor,
                      const xmp_range *range) {
  const DistributedArray array = flow == Flow::Read ? DistributedArray::result(descriptor)
                                                    : DistributedArray::input(descriptor);
  ArraySection section = array.whole();
  dataset.endDefinitionsAll();
  std::optional<Place> place;
  together(dataset.nodes(), [&] {
    if (range)
      section = selected(section, array.name, *range);
    place.emplace(dataset, flow, part);
    if (place->extents() != section.lengths())
      throw IoError(fmt::format("{}, but the {} '{}' has shape {}", place->describeWithShape(),
                                range ? "section of" : "array", array.name,
                                describeExtents(section.lengths())));
  });
  if (range) {
    std::string subscripts;
    for (const std::optional<Triplet> &triplet : range->dimensions)
      subscripts += fmt::format("[{}:{}:{}]", triplet->first, triplet->count, triplet->step);
    requireSame(dataset.nodes(), "move the section " + subscripts);
  }
  transferAll(dataset, flow, *place, array, section);
}

void transferValuesAll(Dataset &dataset, Flow flow, const VariablePart &part, double *values,
                       std::size_t count) {
  dataset.endDefinitionsAll();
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
