#include "runtime/tiling/Steps.h"

#include "runtime/report/Report.h"

namespace penumbra::runtime {

/// A longer absence is another phase of the program, and not part of a step.
constexpr std::int64_t mostExchangesInStep = 64;

std::optional<WayTuning> *Steps::note(const Site *site) {
  Exchange &exchange = exchanges[site];
  const std::int64_t previous = std::exchange(exchange.lastCall, ++calls);
  if (previous > 0 && calls - previous <= mostExchangesInStep)
    exchange.longestGap = std::max(exchange.longestGap, calls - previous);
  if (!leading ||
      (previous > leading->lastCall && calls - leading->lastCall > 2 * leading->longestGap))
    leading = &exchange;
  return leading == &exchange ? &exchange.tuning : nullptr;
}

Steps::~Steps() {
  for (const auto &[site, exchange] : exchanges)
    if (exchange.tuning && exchange.longestGap > 0) {
      ChainRecord record = exchange.tuning->record();
      record.file = site->file;
      record.line = site->line;
      addToReport(std::move(record));
    }
}

} // namespace penumbra::runtime
