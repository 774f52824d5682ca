// Arrays whose every cell tells where it came from, and a serial model of what a halo exchange does
// to them. The model looks at one cell at a time and shares no code with the planner.
#pragma once

#include "runtime/exchange/Choice.h"
#include "runtime/mapping/Layout.h"
#include "runtime/reflect/Reflect.h"
#include "xmprt.h"

#include <functional>
#include <gtest/gtest.h>
#include <string>
#include <vector>

namespace penumbra::runtime {

struct Axis {
  Index extent;
  xmprt_format_kind format;
  xmprt_width shadow;
  xmprt_width width; ///< of the exchange
};

constexpr unsigned periodic = XMPRT_PERIODIC;

struct Shape {
  std::string name;
  std::vector<Axis> axes;
  unsigned flags = 0; ///< XMPRT_ORTHOGONAL
  Index elementSize = sizeof(double);
  bool replicated = false; ///< over one more dimension of the node array
};

/// Runs a suite twice. On the device, test arrays have their cells in a FakeDevice and a mark in
/// their host copies, and directives have `acc`.
class OnHostAndDevice : public testing::TestWithParam<bool> {
public:
  static inline bool isOnDevice = false;

protected:
  void SetUp() override { isOnDevice = GetParam(); }
  void TearDown() override { isOnDevice = false; }
};

/// A block-scope array on the executing nodes.
class TestArray {
public:
  enum class Memory { Runtime, PlainBuffer };

  explicit TestArray(Shape shape, Memory memory = Memory::Runtime);
  TestArray(const TestArray &) = delete;
  TestArray &operator=(const TestArray &) = delete;
  ~TestArray();

  xmprt_field field() const { return {array, data}; }
  std::vector<xmprt_width> widths() const;

  /// Gives each stored cell a value made from its global index, from whether it is owned, and from
  /// `salt`.
  void fill(int salt);
  /// Whether the selected shadow cells, and no other cells, have changed as they should since
  /// `fill`.
  testing::AssertionResult isReflected() const;
  /// Likewise for reduce_shadow, on doubles and to rounding.
  testing::AssertionResult isReduced() const;

  std::string bytes() const;

  Shape shape;

private:
  using Cell = PerDimension<Index>;
  struct Origin {
    Cell cell;
    bool owned;
  };

  std::string valueOf(Origin origin) const;
  bool hostIsUntouched() const;
  std::optional<Origin> mirroredBy(const LocalSection &section, const Cell &cell) const;

  xmprt_nodes *nodes = nullptr;
  xmprt_template *target = nullptr;
  xmprt_array *array = nullptr;
  void *data = nullptr;
  void *cells = nullptr; // `data`, or its copy on the device
  std::vector<double> plainBuffer;
  Layout layout;
  int node = outside;
  LocalSection own;
  int salt = 0;
};

/// One directive. Sites must outlive the runtime, so it is never freed.
xmprt_site *newSite();

void reflect(xmprt_site *site, const std::vector<const TestArray *> &arrays,
             xmprt_index async = XMPRT_NONE);
void reduceShadow(xmprt_site *site, const TestArray &array, xmprt_index async);
void waitAsync(xmprt_index id);

/// An empty `method` is `auto`.
void useSettings(std::string_view method, std::string_view options = {});

/// Runs `test` under `auto` and under every registered method with each combination of its options.
void forEachSetting(const std::function<void()> &test);
/// The same, with fewer combinations: one for each protocol.
void forEachProtocol(const std::function<void()> &test);

/// OpenSHMEM is optional.
bool isBuilt(const struct Method &method);

} // namespace penumbra::runtime
