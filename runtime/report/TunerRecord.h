// What the report says about one tuner, whatever it chooses among. Plain values.
#pragma once

#include "runtime/report/HaloRecord.h"

namespace penumbra::runtime {

struct TunerRecord {
  std::string place, subject, size; ///< as in TuningQuestion
  std::string tuning;               ///< as in HaloRecord
  std::string choice;               ///< empty while unfinished
  std::vector<TrialRecord> tried;   ///< with the calls up to the choice
};

} // namespace penumbra::runtime
