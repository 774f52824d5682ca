// Runs Copies on a device, many in one launch. The copy engine has ordered and fused their loops;
// here those become the list of boxes that the one kernel takes. Local.
//
// A list holds addresses and stays on the device. The last few are kept, so a program that swaps
// its buffers soon uploads none.
#pragma once

#include "runtime/copy/Copy.h"
#include "runtime/device/Device.h"

namespace penumbra::runtime {

class DeviceCopy {
public:
  /// `offset` bytes past the `index`-th address of a run.
  struct Place {
    int index = 0;
    Index offset = 0;
  };

  /// `operation` assigns, or adds a type of up to 8 bytes or its complex form. Assignments must
  /// have distinct targets. Additions to one target happen in the order given, which takes more
  /// launches.
  void add(const Pieces &pieces, ElementOperation operation, Place target, Place source);

  /// Leaves out whatever has a null address. Returns the number of launches.
  int run(const Device &device, const std::vector<std::byte *> &addresses);

private:
  struct Step {
    Place target, source;
    std::vector<Sweep> loops; ///< innermost first
    Index cellBytes = 0;
    ElementOperation operation;
    Interval written;
    int launch = 0;
  };
  struct Launch {
    int first = 0, count = 0;
    Index words = 0;
  };
  struct Binding {
    std::vector<std::byte *> addresses;
    DeviceMemory boxes;
    std::vector<Launch> launches;
  };

  Binding bind(const Device &device, const std::vector<std::byte *> &addresses) const;

  std::vector<Step> steps;
  int launchCount = 0;
  std::vector<Binding> bindings; // the most recently used first
};

} // namespace penumbra::runtime
