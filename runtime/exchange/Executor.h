// Runs a Traffic in the way that a Choice says, call after call. It knows nothing of halos, so any
// set of planned transfers can use it.
//
// Each round's links are divided between two methods, one inside the host and one beyond. All
// `members` make their executors, and start their calls, in the same order.
#pragma once

#include "runtime/exchange/methods/Method.h"

namespace penumbra::runtime {

/// What the calls of one schedule have cost this rank. Shared with the calls in flight.
struct Meter {
  bool timing = false;
  double seconds = 0; ///< in starts and in waits, while `timing`
  Threading threading;
};

/// What one call moves on this rank.
struct Volume {
  std::int64_t messages = 0, bytes = 0, bytesBetweenHosts = 0;
  bool hasLinksWithin = false, hasLinksBeyond = false; ///< by the method that serves them
};

struct DeviceStage;

class Executor {
public:
  /// For `async` calls, the traffic has one round and the choice no option that needs a peer's
  /// help. With a `stage` the traffic is that stage's, and calls still take the arrays' host
  /// addresses.
  Executor(const Traffic &traffic, const Choice &choice, const NodeSet &members, CallStyle style,
           std::shared_ptr<Meter> meter, std::shared_ptr<DeviceStage> stage = nullptr);
  Executor(const Executor &) = delete;
  Executor &operator=(const Executor &) = delete;
  ~Executor();

  /// For an executor that is not `async`.
  void run(const Site *site, const Addresses &arrays);
  /// For one that is. The operation may outlive the executor.
  std::shared_ptr<Operation> start(const Addresses &arrays);

  const Volume &volume() const { return perCall; }
  /// What keeps this rank from running the choice as meant; usually nothing. Calls work regardless.
  const std::string &obstacle() const;

private:
  struct Program;
  class Call;

  std::shared_ptr<Program> program;
  std::vector<std::shared_ptr<Call>> calls; // as many as have been in flight at once
  Volume perCall;
};

} // namespace penumbra::runtime
