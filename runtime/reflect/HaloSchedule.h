// From a reflect or reduce_shadow to its Schedule: the traffic, the members, and the choices that
// are worth trying. Local.
#pragma once

#include "runtime/device/Device.h"
#include "runtime/exchange/Schedule.h"
#include "runtime/reflect/Recorded.h"

namespace penumbra::runtime {

/// One array of a directive, without its address.
struct HaloField {
  std::string name;
  Layout layout;
  NodeSet nodes;
  int node = outside;
  xmprt_element element{};
  HaloExtent extent;
  std::uint64_t filledLayers = 0; ///< the xmprt_layers that a call fills

  /// A node that owns no element need not have the array on its device.
  Resident resident() const;
};

enum class HaloKind : unsigned char { Reflect, ReduceShadow };

const char *nameOf(HaloKind kind);

/// What a schedule is built for.
struct HaloRequest {
  HaloKind kind = HaloKind::Reflect;
  const Device *device = nullptr; ///< null for the host
  bool async = false;
  std::vector<HaloField> fields;
  NodeSet executing;
};

/// What every rank knows alike from start-up.
struct HaloPolicy {
  ExchangeSettings settings;
  bool allHostsShareMemory = false;
};

/// The schedule of one directive for one mapping, widths and node set. Its members are the
/// executing nodes that the arrays are mapped onto.
struct HaloSchedule {
  /// Fails if the request needs an owner that is not executing.
  HaloSchedule(const Site *site, HaloRequest wanted, const HaloPolicy &policy);

  /// Leaves out the directive's place.
  HaloRecord record() const;

  const HaloRequest request;
  Schedule schedule;
};

} // namespace penumbra::runtime
