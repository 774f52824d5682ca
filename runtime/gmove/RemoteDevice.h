// `gmove in` and `out` on the device copies of a node that does not take part.
//
// No one-sided call reaches device memory, so the owner has to help. It answers whenever it waits
// in the runtime, as it does at the barrier that must follow such a move:
//
//   asker  -- regions, and for a write the elements -->  owner: stages them on its device
//          <-- verdict, and for a read the elements --
#pragma once

#include "runtime/device/Device.h"
#include "runtime/mapping/Region.h"

#include <cstdint>

namespace penumbra::runtime {

struct RemoteRequest {
  int peer = 0;
  std::uint64_t key = 0; ///< of the peer's storage
  const char *name = "";
  bool writes = false;
  std::vector<Region> regions;
  Index elementSize = 1;
};

/// Collective.
void startRemoteDevices();

/// Waits until the packed `elements` have been read or written.
void askRemoteDevice(const RemoteRequest &request, std::byte *elements);

} // namespace penumbra::runtime
