// Finds the time steps of a program in its sequence of exchanges.
//
// All nodes make the exchanges that span them in the same order, so they find the same steps with
// no message, whichever functions and files the loop is spread over. One exchange *leads*, and each
// call of it begins a step. Another takes over once it has recurred while the leader stayed away
// for unusually long:
//
//   exchanges   init  u  v  u  v  u  v
//   leader      init  .  .  u  .  u  .
#pragma once

#include "runtime/tiling/Ways.h"

#include <unordered_map>

namespace penumbra::runtime {

class Steps {
public:
  Steps() = default;
  Steps(const Steps &) = delete;
  Steps &operator=(const Steps &) = delete;
  /// Hands each leader's choice to the report.
  ~Steps();

  /// Notes a call. If it begins a step, returns the place for its loop's tuner.
  std::optional<WayTuning> *note(const Site *site);

  /// Null before the first exchange.
  const WayTuning *leader() const { return leading ? &*leading->tuning : nullptr; }

private:
  struct Exchange {
    std::int64_t lastCall = 0, longestGap = 0;
    std::optional<WayTuning> tuning;
  };

  std::unordered_map<const Site *, Exchange> exchanges;
  Exchange *leading = nullptr;
  std::int64_t calls = 0;
};

} // namespace penumbra::runtime
