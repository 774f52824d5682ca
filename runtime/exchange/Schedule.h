// The schedule descriptor: an exchange that is repeated, with the tuner that picks its method.
// Halos and gmove both run through it.
//
// It is built once and holds no addresses. Its members build it and call it in step. For an
// asynchronous directive, neither waits for a peer. One with a single choice that opens no channel
// has no state in common with its peers, so each member may keep or drop it as it likes.
#pragma once

#include "runtime/exchange/Executor.h"
#include "runtime/report/HaloRecord.h"
#include "runtime/tune/Tuning.h"

namespace penumbra::runtime {

class Schedule {
public:
  struct Description {
    NodeSet members;
    std::vector<Choice> candidates; ///< not empty; the one expected to win first
    std::function<Traffic(bool stagedCorners)> traffic;
    CallStyle style;
    bool isForced = false;              ///< a method that cannot work is then an error
    std::shared_ptr<DeviceStage> stage; ///< null on the host
    /// Tells this exchange from others of its line in XMP_TUNING. Equal on all members.
    std::string size = {};
  };

  Schedule(const Site *site, Description description);

  const NodeSet &members() const { return wanted.members; }

  /// `async` is an id or XMPRT_NONE, in agreement with the description.
  void call(const Site *site, const Addresses &arrays, std::int64_t async) {
    if (meter->timing)
      callMeasured(site, arrays, async);
    else
      execute(site, arrays, async);
  }

  /// Leaves out the directive and its arrays. Counts are kept only if a report is wanted.
  HaloRecord record() const;

private:
  void execute(const Site *site, const Addresses &arrays, std::int64_t async) {
    if (wanted.style.async)
      addPending(site, async, executor->start(arrays));
    else
      executor->run(site, arrays);
  }
  void callMeasured(const Site *site, const Addresses &arrays, std::int64_t async);
  void tune(const Site *site);
  void dropCurrent(const Site *site);
  void use(const Site *site, int candidate);

  Description wanted;
  std::vector<std::int64_t> callsByCandidate;
  std::unique_ptr<Tuning> tuning; // null if there is one candidate
  int current = 0;
  /// Only the current candidate has buffers, and the favourite until the choice is made.
  std::unique_ptr<Executor> executor, favourite;

  std::shared_ptr<Meter> meter = std::make_shared<Meter>();
  HaloRecord totals;
};

} // namespace penumbra::runtime
