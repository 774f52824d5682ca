// The communicator and the tags of the messages that exchanges and channels send.
//
// MPI keeps the messages between two ranks in order, both ranks start their exchanges in the same
// order, and an asynchronous one posts its receives as it starts. So one tag serves all their data.
#pragma once

#include "runtime/base/Mpi.h"

#include <atomic>

namespace penumbra::runtime {

enum MessageTag : int {
  DataTag,
  ExchangeHandshakeTag,
  CollectiveHandshakeTag,
  MeetingHandshakeTag,
  ArrivalTag,
  ShadowValuesTag,
  FirstLeasedTag
};

/// Collective.
void startMessaging();

/// Spans the entire node set.
MPI_Comm messageCommunicator();

/// MPI orders only a message's own bytes. These go before a send and after a receive that also tell
/// a rank of this host when it may touch shared memory. On x86 they are no instructions.
inline void releaseThroughMpi() { std::atomic_thread_fence(std::memory_order_release); }
inline void acquireThroughMpi() { std::atomic_thread_fence(std::memory_order_acquire); }

/// Two successive tags that no other lease for the same peer has. Local.
class TagLease {
public:
  explicit TagLease(int peer);
  TagLease(const TagLease &) = delete;
  TagLease &operator=(const TagLease &) = delete;
  ~TagLease();

  int first() const { return tag; }

private:
  int peer;
  int tag;
};

} // namespace penumbra::runtime
