// Memory on a device, reached through the table of functions that generated code passes. Local.
//
// A device address is only ever computed with and handed back to the table: the host cannot read
// it.
#pragma once

#include "runtime/mapping/Index.h"
#include "xmprt/device.h"

#include <cstddef>
#include <string>

namespace penumbra::runtime {

using Device = xmprt_device;

/// Host memory that must have a device copy.
struct Resident {
  std::string name;
  Interval bytes; ///< from the start of its storage
  bool mayBeAbsent = false;

  /// What stands for `host` on the device. A copy may move between two directives, so ask each
  /// time. Null if there are no bytes or they may be absent and are; otherwise their absence fails.
  std::byte *addressOn(const Device &device, const void *host) const;
};

/// Owns a block on the device that was current when it was made.
///
/// The program may have shut its device down by the time that XMP ends. So a block that is given
/// up is kept until the next allocation on that device, which reuses or frees it.
class DeviceMemory {
public:
  DeviceMemory() = default;
  DeviceMemory(const Device &device, Index bytes);
  DeviceMemory(DeviceMemory &&other) noexcept { std::swap(block, other.block); }
  DeviceMemory &operator=(DeviceMemory &&other) noexcept {
    std::swap(block, other.block);
    return *this;
  }
  ~DeviceMemory();

  std::byte *data() const { return block.data; }
  Index size() const { return block.bytes; }
  bool isOn(const Device &device) const;

  struct Block {
    const Device *device = nullptr;
    int number = 0;
    std::byte *data = nullptr;
    Index bytes = 0;
  };

private:
  Block block;
};

/// The one buffer for packed data, valid until the next call. No directive leaves anything in it
/// while it waits, so all of them share it.
std::byte *deviceScratch(const Device &device, Index bytes);
/// Frees that buffer if it has grown far beyond what halos need.
void trimDeviceScratch(const Device &device);

} // namespace penumbra::runtime
