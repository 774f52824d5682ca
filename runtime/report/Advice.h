// What is most worth doing about a run. Pure.
//
// Each rule finds the place that it has most to say about, and the seconds that are spent there.
// Those rank the advice. They bound the gain, and do not predict it.
#pragma once

#include "runtime/report/RunSummary.h"

namespace penumbra::runtime {

struct Advice {
  double seconds = 0;
  std::string title;
  std::string place; ///< empty if it is about the whole run
  std::string text;
};

/// At most three, the weightiest first.
std::vector<Advice> adviceFor(const RunSummary &run);

} // namespace penumbra::runtime
