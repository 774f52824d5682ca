// Where a variable of a `reduction` or `bcast` lies in this node's memory. Local.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/base/NodeSet.h"
#include "runtime/collectives/Payload.h"

namespace penumbra::runtime {

Bytes bytesOfArray(const Site *site, const xmprt_operand &operand, const NodeSet &set);

/// Fails for a section that is out of bounds or not contiguous, and for a whole global array of
/// which the nodes of `set` hold different parts.
inline Bytes bytesOf(const Site *site, const xmprt_operand &operand, const NodeSet &set) {
  if (operand.rank > 0)
    return bytesOfArray(site, operand, set);
  return {static_cast<std::byte *>(const_cast<void *>(operand.data)),
          static_cast<std::size_t>(operand.element_size)};
}

} // namespace penumbra::runtime
