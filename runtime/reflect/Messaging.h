// The communicator and the tags of halo messages.
//
// MPI keeps the messages between two ranks in order, both ranks start their exchanges in the same
// order, and an asynchronous one posts its receives as it starts. So one tag serves all halo data.
#pragma once

#include "runtime/core/Mpi.h"

namespace penumbra::runtime {

enum HaloTag : int { DataTag, GreetingTag, ArrivalTag, FirstLeasedTag };

/// Spans the entire node set.
MPI_Comm haloCommunicator();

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

/// MPI_Test; true for a null request.
inline bool hasCompleted(Request &request) {
  int complete = 1;
  if (!request.empty())
    MPI_Test(request.address(), &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

} // namespace penumbra::runtime
