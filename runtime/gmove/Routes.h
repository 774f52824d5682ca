// A move's plan, compiled for one kind of element: the way that each transfer's bytes take.
//
//     in place    storage ------------------------------> MPI     one contiguous run
//     buffered    storage ---- copy ----> scratch ------> MPI     anything else
//
// Sender and receiver choose independently, since both routes carry the same bytes: the source's
// elements in the order of the pieces. Derived datatypes would save the buffer, but measure slower
// even on long runs. Nothing here communicates or holds an address.
#pragma once

#include "runtime/copy/Copy.h"
#include "runtime/onesided/OneSided.h"
#include "runtime/plan/MovePlan.h"

namespace penumbra::runtime {

struct MoveRoutes {
  struct Message {
    int peer = 0;
    Index bytes = 0;
    bool buffered = false;
    Index offset = 0; ///< in bytes, within the scratch memory if buffered, else the storage
    Copy copy;        ///< to or from the buffer; empty for a send that shares an earlier one's
  };

  /// A one-sided transfer between a buffer and the peer's storage.
  struct Access {
    int peer = 0;
    std::unique_ptr<RemoteCopy> remote;
    Index offset = 0; ///< of the buffer in the scratch memory
    Copy copy;        ///< between the buffer and this node's storage
  };

  /// With `bufferAll`, the source is read completely by the copies of `sends`, `puts` and
  /// `saveLocal`, and the target is written by copies alone. `fills` is Move::fills().
  /// A plan with gets or puts needs the one-sided layer.
  MoveRoutes(const MovePlan &plan, ElementOperation operation, bool fills, bool bufferAll);

  ElementOperation operation;
  std::vector<Message> sends, receives;
  std::vector<Access> gets, puts;
  Copy saveLocal; ///< if not empty, `local` reads the start of the scratch memory, which this fills
  Copy local;
  Index scratchBytes = 0;

private:
  Index reserve(Index bytes);
  bool routeInPlace(const std::vector<Region> &regions, Message &message) const;
  void addSends(const std::vector<Transfer> &transfers, bool fills, bool bufferAll);
  void addReceive(const Transfer &transfer, bool fills, bool bufferAll);
  void addGet(const Transfer &transfer, bool fills);
  void addPut(const Transfer &transfer);
};

} // namespace penumbra::runtime
