// What an Executor needs besides its traffic when the arrays are on a device. The executors of one
// schedule share it. Local.
#pragma once

#include "runtime/device/Staging.h"
#include "runtime/exchange/Traffic.h"

namespace penumbra::runtime {

struct DeviceStage {
  /// Stages `whole`; see Traffic::stageThrough.
  DeviceStage(const Device &device, std::vector<Resident> arrays, Traffic whole,
              const std::vector<ElementOperation> &operations)
      : arrays(std::move(arrays)), staging(device), traffic(std::move(whole)),
        places(traffic.stageThrough(staging, operations)) {}

  Index bufferBytes() const { return staging.outgoingBytes() + staging.incomingBytes(); }

  void send(const Addresses &hosts, std::byte *buffer) { staging.send(find(hosts), buffer); }
  void receive(const Addresses &hosts, const std::byte *buffer) {
    staging.receive(find(hosts), buffer + staging.outgoingBytes());
  }

  std::vector<Resident> arrays;
  Staging staging;
  Traffic traffic;
  std::vector<Index> places;

private:
  const Addresses &find(const Addresses &hosts) {
    found.clear();
    for (const Resident &array : arrays)
      found.push_back(array.addressOn(staging.device, hosts[found.size()]));
    return found;
  }

  Addresses found;
};

} // namespace penumbra::runtime
