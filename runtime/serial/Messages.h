// Runs Transfers through a Schedule, and so through the methods and the tuner that halos use.
#pragma once

#include "runtime/exchange/Schedule.h"
#include "runtime/serial/Division.h"
#include "runtime/serial/Objects.h"

namespace penumbra::runtime::serial {

class Messages {
public:
  /// Plain messages, which need nothing of the ranks that this one has none for. Local.
  Messages(const Site *site, const Transfers &transfers);
  /// With the tuner's candidates. Collective over all ranks.
  Messages(const Site *site, const DividedCall &call);
  Messages(const Messages &) = delete;
  Messages &operator=(const Messages &) = delete;
  /// Hands its record to the report.
  ~Messages();

  Schedule &schedule() { return *built; }
  const Addresses &addresses(const Objects &objects);
  void run(const Objects &objects) { built->call(site, addresses(objects), XMPRT_NONE); }

private:
  Traffic trafficOf(const Transfers &transfers);

  const Site *site;
  std::vector<int> objectNumbers; // the arrays of the traffic
  Addresses starts;
  std::unique_ptr<Schedule> built;
};

} // namespace penumbra::runtime::serial
