// Owners of MPI objects.
//
// An MPI error on one of the runtime's communicators ends the job and names currentSite(), so calls
// need no check of their own. An owner must die before MPI does: keep it in a service.
#pragma once

#include "runtime/base/Failure.h"

#include <cstdint>
#include <limits>
#include <memory>
#include <mpi.h>
#include <string>
#include <utility>
#include <vector>

namespace penumbra::runtime {

/// Move-only. Converts to the handle; `out()` is the address for the call that creates one.
template <typename Traits>
class MpiOwner {
public:
  using Handle = decltype(Traits::null());

  MpiOwner() = default;
  explicit MpiOwner(Handle handle) : handle(handle) {}
  MpiOwner(MpiOwner &&other) noexcept : handle(other.release()) {}
  MpiOwner &operator=(MpiOwner &&other) noexcept {
    const Handle taken = other.release();
    *out() = taken;
    return *this;
  }
  ~MpiOwner() { reset(); }

  operator Handle() const { return handle; }
  Handle get() const { return handle; }
  bool empty() const { return handle == Traits::null(); }
  /// For MPI_Start, MPI_Test, MPI_Type_commit and the like.
  Handle *address() { return &handle; }
  Handle *out() {
    reset();
    return &handle;
  }
  Handle release() { return std::exchange(handle, Traits::null()); }
  void reset() {
    if (!empty())
      Traits::free(&handle);
    handle = Traits::null();
  }

private:
  Handle handle = Traits::null();
};

// Traits, since MPICH's handles are all `int` and Open MPI's null handles are not constants.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PENUMBRA_MPI_OWNER(Name, Handle, nullHandle, freeFunction)                                 \
  struct Name##Traits {                                                                            \
    static Handle null() { return nullHandle; }                                                    \
    static void free(Handle *handle) { freeFunction(handle); }                                     \
  };                                                                                               \
  using Name = MpiOwner<Name##Traits>

PENUMBRA_MPI_OWNER(Communicator, MPI_Comm, MPI_COMM_NULL, MPI_Comm_free);
PENUMBRA_MPI_OWNER(Datatype, MPI_Datatype, MPI_DATATYPE_NULL, MPI_Type_free);
PENUMBRA_MPI_OWNER(Group, MPI_Group, MPI_GROUP_NULL, MPI_Group_free);
PENUMBRA_MPI_OWNER(Info, MPI_Info, MPI_INFO_NULL, MPI_Info_free);
PENUMBRA_MPI_OWNER(ReduceOp, MPI_Op, MPI_OP_NULL, MPI_Op_free);
PENUMBRA_MPI_OWNER(Request, MPI_Request, MPI_REQUEST_NULL, MPI_Request_free);
PENUMBRA_MPI_OWNER(Window, MPI_Win, MPI_WIN_NULL, MPI_Win_free);
// NOLINTEND(bugprone-macro-parentheses)
#undef PENUMBRA_MPI_OWNER

using SharedCommunicator = std::shared_ptr<const Communicator>;

/// MPI_Test; true for a null request.
inline bool hasCompleted(Request &request) {
  int complete = 1;
  if (!request.empty())
    MPI_Test(request.address(), &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

// These three are collective, and serve start-up, before the runtime's own collectives are ready.

/// Every rank's value, by rank.
template <typename Value>
std::vector<Value> gatherFromAll(MPI_Comm communicator, const Value &own) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  std::vector<Value> all(size);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, communicator);
  return all;
}

inline bool holdsOnAll(MPI_Comm communicator, bool holds) {
  int all = holds ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, communicator);
  return all != 0;
}

/// Gives every rank the text of rank 0.
inline void broadcastText(MPI_Comm communicator, std::string &text) {
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, communicator);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, 0, communicator);
}

std::string mpiErrorText(int code);

/// For calls whose errors are returned.
inline void checkMpi(int code, const char *call) {
  if (code != MPI_SUCCESS)
    fail(nullptr, "{} failed: {}", call, mpiErrorText(code));
}

/// Makes MPI errors on the communicator, and on those derived from it, name currentSite().
void reportErrorsOf(MPI_Comm communicator);

/// Narrows a count at an MPI call.
inline int mpiCount(std::int64_t count) {
  if (count > std::numeric_limits<int>::max())
    fail(nullptr, "a count of {} is too large for one MPI call", count);
  return static_cast<int>(count);
}

} // namespace penumbra::runtime
