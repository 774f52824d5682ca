// Failures of I/O, and making a node set agree on them.
#pragma once

#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"

#include <functional>
#include <optional>
#include <stdexcept>

namespace penumbra::runtime {

/// A request that cannot be met. The C interface turns it into a warning and a result.
class IoError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

enum class Flow : unsigned char { Read, Write };

/// Runs `step` on every node. If it throws IoError on one, this throws on all: with the cause on
/// the lowest rank that failed, and with no text elsewhere. Collective; calls do not nest.
inline void together(const NodeSet &nodes, const std::function<void()> &step) {
  std::optional<std::string> cause;
  try {
    step();
  } catch (const IoError &error) {
    cause = error.what();
  }
  int firstToFail = cause ? world().rank : world().size;
  allReduce(currentSite(), nodes, &firstToFail, 1, XMPRT_INT32, XMPRT_MIN);
  if (firstToFail < world().size)
    throw IoError(firstToFail == world().rank ? *cause : "");
}

} // namespace penumbra::runtime
