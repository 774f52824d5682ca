#include "tests/runtime/reflect/HaloFixture.h"

#include "runtime/arrays/Binding.h"
#include "runtime/base/World.h"
#include "runtime/exchange/methods/Method.h"
#include "tests/runtime/support/FakeDevice.h"

#include <cmath>
#include <cstring>
#include <deque>

namespace penumbra::runtime {
namespace {

const xmprt_site declaration{"halo_test.c", 1, nullptr};
constexpr char hostMark = 0x5a;

template <typename Visit>
void forEachCell(const LocalSection &section, Visit visit) {
  for (Index offset = 0; offset < section.size; ++offset) {
    PerDimension<Index> cell{};
    for (int d = 0; d < section.rank; ++d)
      cell[d] = section.stored[d][offset / section.strides[d] % section.stored[d].size()];
    visit(offset, cell);
  }
}

bool owns(const LocalSection &section, const PerDimension<Index> &cell) {
  for (int d = 0; d < section.rank; ++d)
    if (!section.owned[d].contains(cell[d]))
      return false;
  return true;
}

double asDouble(const void *bytes) {
  double value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

testing::AssertionResult wrongCell(const Shape &shape, const PerDimension<Index> &cell) {
  testing::AssertionResult result = testing::AssertionFailure() << shape.name << ": wrong cell ";
  for (std::size_t d = 0; d < shape.axes.size(); ++d)
    result << '[' << cell[d] << ']';
  return result;
}

void restartHalos(const ExchangeSettings &settings) {
  stopService<Halos>();
  keepArraysSymmetric(false);
  startHalos(settings);
}

void runWith(const ExchangeSettings &settings, const std::string &name,
             const std::function<void()> &test) {
  SCOPED_TRACE(name);
  restartHalos(settings);
  test();
}

/// Pins each subset of `varied` that the method reads, and every other option to its default.
void forEachCombination(MethodId method, MethodId betweenHosts, const std::vector<Option> &varied,
                        const std::function<void()> &test) {
  if (!isBuilt(*methods()[method]) || !isBuilt(*methods()[betweenHosts]))
    return;
  Choice choice{method, betweenHosts, {}};
  for (unsigned subset = 0; subset < 1U << varied.size(); ++subset) {
    choice.options = {};
    for (std::size_t k = 0; k < varied.size(); ++k)
      choice.options =
          (subset >> k & 1U) != 0 ? choice.options | Options{varied[k]} : choice.options;
    if (choice.options.without(choice.relevantOptions()) == Options())
      runWith({method, betweenHosts, choice.relevantOptions(), choice.options}, choice.setting(),
              test);
  }
}

void forEachMethod(const std::vector<Option> &varied, const std::function<void()> &test) {
  const auto count = static_cast<MethodId>(methods().size());
  for (MethodId method = 0; method < count; ++method) {
    if (!methods()[method]->withinHostOnly)
      forEachCombination(method, method, varied, test);
    else if (world().hostCount == 1)
      forEachCombination(method, methodNamed("neighbor"), varied, test);
    else
      for (MethodId beyond = 0; beyond < count; ++beyond)
        if (!methods()[beyond]->withinHostOnly)
          forEachCombination(method, beyond, {Option::DirectCopy}, test);
  }
  runWith({}, "auto", test);
}

} // namespace

TestArray::TestArray(Shape wanted, Memory memory) : shape(std::move(wanted)) {
  std::vector<xmprt_bounds> bounds;
  std::vector<xmprt_format> formats;
  std::vector<xmprt_alignment> alignments;
  std::vector<xmprt_width> shadows;
  std::vector<xmprt_index> grid;
  const auto addTemplateAxis = [&](Index extent, xmprt_format_kind format) {
    bounds.push_back({0, extent});
    formats.push_back({format, XMPRT_NONE, nullptr, XMPRT_OPAQUE, XMPRT_NONE});
    if (format != XMPRT_WHOLE)
      grid.push_back(XMPRT_NONE);
  };
  for (const Axis &axis : shape.axes) {
    alignments.push_back({axis.extent, static_cast<int>(bounds.size()), 0});
    shadows.push_back(axis.shadow);
    addTemplateAxis(axis.extent, axis.format);
  }
  if (shape.replicated)
    addTemplateAxis(world().size, XMPRT_BLOCK);

  const bool entire = executingSet().size() == world().size;
  if (!entire)
    std::fill(grid.begin() + 1, grid.end(), 1);
  nodes = xmprt_declare_nodes(&declaration, "p", static_cast<int>(grid.size()), grid.data(),
                              entire ? XMPRT_FROM_ENTIRE : XMPRT_FROM_EXECUTING, nullptr);
  target =
      xmprt_declare_template(&declaration, "t", static_cast<int>(bounds.size()), bounds.data());
  xmprt_distribute(&declaration, target, formats.data(), nodes);
  const xmprt_element element = shape.elementSize == sizeof(double)
                                    ? xmprt_element{XMPRT_DOUBLE, sizeof(double), alignof(double)}
                                    : xmprt_element{XMPRT_OPAQUE, shape.elementSize, 1};
  array = xmprt_align(&declaration, "u", element, static_cast<int>(alignments.size()),
                      alignments.data(), target);
  xmprt_shadow(&declaration, array, shadows.data());
  if (memory == Memory::Runtime) {
    xmprt_define(&declaration, &array, XMPRT_AUTOMATIC, static_cast<void *>(&data));
  } else {
    plainBuffer.resize(1);
    xmprt_define(&declaration, &array, XMPRT_PARAMETER, data = plainBuffer.data());
  }
  const BoundArray bound = bind(&declaration, field());
  layout = bound.layout;
  node = bound.node;
  own = layout.sectionOf(node);
  if (memory == Memory::PlainBuffer) {
    plainBuffer.resize(own.size * shape.elementSize / sizeof(double) + 1);
    data = plainBuffer.data();
  }
  cells = OnHostAndDevice::isOnDevice ? FakeDevice::map(data, own.size * shape.elementSize) : data;
}

TestArray::~TestArray() {
  FakeDevice::unmap(data);
  xmprt_release_array(&array);
  xmprt_release_template(&target);
  xmprt_release_nodes(&nodes);
}

std::vector<xmprt_width> TestArray::widths() const {
  std::vector<xmprt_width> list;
  for (const Axis &axis : shape.axes)
    list.push_back(axis.width);
  return list;
}

// Doubles get mixed magnitudes, so that the order of a sum shows in its last bits.
std::string TestArray::valueOf(Origin origin) const {
  std::size_t hash = hashCombine(salt + 1, origin.owned ? 1 : 2);
  for (const Index index : origin.cell)
    hash = hashCombine(hash, index);
  std::string value(shape.elementSize, '\0');
  if (shape.elementSize == sizeof(double)) {
    const double number = std::ldexp(static_cast<double>(hash >> 11U), -53 - int(hash % 8));
    std::memcpy(value.data(), &number, sizeof number);
    return value;
  }
  for (char &byte : value)
    byte = static_cast<char>((hash = hashCombine(hash, 1)) >> 56U);
  return value;
}

void TestArray::fill(int newSalt) {
  salt = newSalt;
  if (cells != data) {
    std::memset(data, hostMark, own.size * shape.elementSize);
    // Now and then the array leaves the device, and returns at another address.
    if (salt % 3 == 2)
      cells = FakeDevice::map(data, own.size * shape.elementSize);
  }
  forEachCell(own, [&](Index offset, const Cell &cell) {
    valueOf({cell, owns(own, cell)})
        .copy(static_cast<char *>(cells) + offset * shape.elementSize, shape.elementSize);
  });
}

/// The cell of the sender that the exchange pairs with this one, if it selects this one.
std::optional<TestArray::Origin> TestArray::mirroredBy(const LocalSection &section,
                                                       const Cell &cell) const {
  Origin origin{cell, true};
  int selected = 0, outsideBlock = 0;
  for (int d = 0; d < section.rank; ++d) {
    if (section.owned[d].contains(cell[d]))
      continue;
    ++outsideBlock;
    const auto &[extent, format, shadow, width] = shape.axes[d];
    const Interval block = section.owned[d].hull();
    const bool full = (width.flags & XMPRT_FULL) != 0;
    if (!full && width.below == 0 && width.above == 0) {
      origin.owned = false; // travels with the face, from the sender's shadow
      continue;
    }
    if (!full && !Interval{block.begin - width.below, block.end + width.above}.contains(cell[d]))
      return std::nullopt;
    if ((width.flags & periodic) == 0 && !Interval{0, extent}.contains(cell[d]))
      return std::nullopt;
    origin.cell[d] = floorMod(cell[d], extent);
    ++selected;
  }
  if (selected == 0 || (outsideBlock > 1 && (shape.flags & XMPRT_ORTHOGONAL) != 0))
    return std::nullopt;
  return origin;
}

bool TestArray::hostIsUntouched() const {
  const std::string_view host(static_cast<const char *>(data), own.size * shape.elementSize);
  return cells == data || host.find_first_not_of(hostMark) == std::string_view::npos;
}

testing::AssertionResult TestArray::isReflected() const {
  if (!hostIsUntouched())
    return testing::AssertionFailure() << shape.name << ": the host copy has changed";
  std::optional<Cell> wrong;
  forEachCell(own, [&](Index offset, const Cell &cell) {
    const std::string expected =
        valueOf(mirroredBy(own, cell).value_or(Origin{cell, owns(own, cell)}));
    const char *found = static_cast<const char *>(cells) + offset * shape.elementSize;
    if (!wrong && std::memcmp(found, expected.data(), expected.size()) != 0)
      wrong = cell;
  });
  return wrong ? wrongCell(shape, *wrong) : testing::AssertionSuccess();
}

testing::AssertionResult TestArray::isReduced() const {
  if (!hostIsUntouched())
    return testing::AssertionFailure() << shape.name << ": the host copy has changed";
  std::vector<double> expected(own.size);
  forEachCell(own, [&](Index offset, const Cell &cell) {
    expected[offset] = asDouble(valueOf({cell, owns(own, cell)}).data());
  });
  const NodeGrid &grid = layout.grid();
  const int lastAxis = grid.rank - 1;
  for (int other = 0; other < grid.size(); ++other) {
    if (shape.replicated &&
        grid.coordinatesOf(other)[lastAxis] != grid.coordinatesOf(node)[lastAxis])
      continue;
    const LocalSection section = layout.sectionOf(other);
    forEachCell(section, [&](Index, const Cell &cell) {
      const std::optional<Origin> origin = mirroredBy(section, cell);
      if (origin && origin->owned && owns(own, origin->cell))
        expected[own.offsetOf(origin->cell)] += asDouble(valueOf({cell, false}).data());
    });
  }
  std::optional<Cell> wrong;
  forEachCell(own, [&](Index offset, const Cell &cell) {
    if (!wrong && std::abs(static_cast<const double *>(cells)[offset] - expected[offset]) > 1e-12)
      wrong = cell;
  });
  return wrong ? wrongCell(shape, *wrong) : testing::AssertionSuccess();
}

std::string TestArray::bytes() const {
  return {static_cast<const char *>(cells), static_cast<std::size_t>(own.size * shape.elementSize)};
}

xmprt_site *newSite() {
  static auto &sites = *new std::deque<xmprt_site>;
  return &sites.emplace_back(xmprt_site{"halo_test.c", 2, nullptr});
}

void reflect(xmprt_site *site, const std::vector<const TestArray *> &arrays, xmprt_index async) {
  std::vector<xmprt_field> fields;
  for (const TestArray *array : arrays)
    fields.push_back(array->field());
  const TestArray &first = *arrays.front();
  const int count = static_cast<int>(fields.size());
  if (OnHostAndDevice::isOnDevice)
    xmprt_device_reflect(site, count, fields.data(), first.widths().data(), first.shape.flags,
                         async, &FakeDevice::table);
  else
    xmprt_reflect(site, count, fields.data(), first.widths().data(), first.shape.flags, async);
}

void reduceShadow(xmprt_site *site, const TestArray &array, xmprt_index async) {
  const xmprt_field field = array.field();
  if (OnHostAndDevice::isOnDevice)
    xmprt_device_reduce_shadow(site, 1, &field, array.widths().data(), array.shape.flags, async,
                               &FakeDevice::table);
  else
    xmprt_reduce_shadow(site, 1, &field, array.widths().data(), array.shape.flags, async);
}

void waitAsync(xmprt_index id) { xmprt_wait_async(&declaration, 1, &id, nullptr); }

bool isBuilt(const Method &method) { return method.name != "shmem" || PENUMBRA_HAS_SHMEM; }

void useSettings(std::string_view method, std::string_view options) {
  ExchangeSettings settings;
  if (!method.empty())
    settings.method = methodNamed(method);
  settings.parseOptions(options);
  restartHalos(settings);
}

void forEachSetting(const std::function<void()> &test) {
  forEachMethod({Option::StagedCorners, Option::InPlace, Option::Split, Option::LateReceives,
                 Option::OrderedUnpack, Option::DirectCopy, Option::Streaming, Option::DirectPuts,
                 Option::Barriers},
                test);
}

void forEachProtocol(const std::function<void()> &test) {
  forEachMethod({Option::DirectCopy, Option::DirectPuts}, test);
}

} // namespace penumbra::runtime
