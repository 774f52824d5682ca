// What the report says about the tiling of one time loop, named by the exchange that begins its
// steps. Plain values.
#pragma once

#include "runtime/report/HaloRecord.h"

namespace penumbra::runtime {

struct ChainRecord {
  std::string file;
  int line = 0;
  std::string way;    ///< "off", "overlap", "tiles of ..."
  std::string tuning; ///< as in HaloRecord
  std::int64_t calls = 0;
  std::vector<TrialRecord> tried;
};

} // namespace penumbra::runtime
