// The schedule descriptor: all that one directive needs for one mapping, widths and node set.
//
// It is built once and holds no addresses. Its members, the executing nodes that the arrays are
// mapped onto, build it and call it in step. For an asynchronous directive, neither waits for a
// peer.
#pragma once

#include "runtime/device/Device.h"
#include "runtime/exchange/Executor.h"
#include "runtime/reflect/Recorded.h"
#include "runtime/report/HaloRecord.h"
#include "runtime/tune/Tuning.h"
#include "xmprt.h"

namespace penumbra::runtime {

/// One array of a directive, without its address.
struct HaloField {
  std::string name;
  Layout layout;
  NodeSet nodes;
  int node = outside;
  xmprt_element element{};
  HaloExtent extent;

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
  HaloSettings settings;
  bool allHostsShareMemory = false;
};

class Schedule {
public:
  /// Fails if the request needs an owner that is not executing.
  Schedule(const Site *site, HaloRequest request, const HaloPolicy &policy);

  const HaloRequest &request() const { return wanted; }
  const NodeSet &members() const { return memberSet; }

  /// `async` is an id or XMPRT_NONE, in agreement with the request.
  void call(const Site *site, const Addresses &arrays, std::int64_t async) {
    if (meter->timing)
      callMeasured(site, arrays, async);
    else
      execute(site, arrays, async);
  }

  /// Leaves out the directive's place. Counts are kept only if a report is wanted.
  HaloRecord record() const;

private:
  void execute(const Site *site, const Addresses &arrays, std::int64_t async) {
    if (wanted.async)
      addPending(site, async, executor->start(arrays));
    else
      executor->run(site, arrays);
  }
  void callMeasured(const Site *site, const Addresses &arrays, std::int64_t async);
  void tune(const Site *site);
  void dropCurrent(const Site *site);
  void use(const Site *site, int candidate);

  HaloRequest wanted;
  NodeSet memberSet;
  bool forced;

  std::shared_ptr<DeviceStage> stage; // null on the host
  std::vector<Choice> candidates;
  std::vector<std::int64_t> callsByCandidate;
  std::unique_ptr<Tuning> tuning; // null if there is one candidate
  int current = 0;
  /// Only the current candidate has buffers, and the favourite until the choice is made.
  std::unique_ptr<Executor> executor, favourite;

  std::shared_ptr<Meter> meter = std::make_shared<Meter>();
  HaloRecord totals;
};

} // namespace penumbra::runtime
