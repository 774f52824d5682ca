// The communicator and the tags of the messages that exchanges and channels send.
//
// MPI keeps the messages between two ranks in order, both ranks start their exchanges in the same
// order, and an asynchronous one posts its receives as it starts. So one tag serves all their data.
#pragma once

#include "runtime/base/Mpi.h"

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
