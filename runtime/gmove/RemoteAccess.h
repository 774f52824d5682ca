// The part of a `gmove in` or `out` that reaches nodes which do not take part: one-sided gets and
// puts, each through a buffer of its own. Local.
#pragma once

#include "runtime/gmove/Mover.h"
#include "runtime/onesided/OneSided.h"

namespace penumbra::runtime {

class RemoteAccesses {
public:
  /// Fails if the plan has gets or puts and there is no one-sided layer.
  RemoteAccesses(const MovePlan &plan, const MoveData &data, bool fills);

  /// What `buffers` must hold, from `start` until `finish` or `flush`.
  Index bufferBytes() const { return bytes; }

  /// Reads the source; `finish` writes the target.
  void start(const MoveData &data, std::byte *buffers) const;
  void finish(const MoveData &data, const std::byte *buffers) const;
  void flush() const;

private:
  struct Access {
    int peer = 0;
    std::unique_ptr<RemoteCopy> remote;
    Index offset = 0; ///< of its buffer
    Copy copy;        ///< between the buffer and this node's storage
  };

  Access compile(int peer, const Pieces &remote, Index elementSize, Copy copy);

  std::vector<Access> gets, puts;
  Index bytes = 0;
};

} // namespace penumbra::runtime
