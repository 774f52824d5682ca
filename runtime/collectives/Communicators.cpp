#include "runtime/collectives/Communicators.h"

#include "runtime/collectives/Collectives.h"

#include <unordered_map>

namespace penumbra::runtime {
namespace {

/// Well below the 2,048 communicators that MPICH has in all.
constexpr std::size_t mostCachedCommunicators = 128;

/// The communicators of subsets of `parent`.
///
/// A set is cached on all of its members or on none, and stays until XMP ends: evicting by use
/// would let one member form anew what another still has.
class CommunicatorCache {
public:
  explicit CommunicatorCache(MPI_Comm original) {
    Communicator duplicate;
    MPI_Comm_dup(original, duplicate.out());
    parent = share(std::move(duplicate));
  }

  SharedCommunicator get(const NodeSet &set) {
    if (set == world().entire)
      return parent;
    if (const auto found = cached.find(set); found != cached.end())
      return found->second;
    // This also brings the members together in a wait that drives pending operations.
    const bool keep = allAgree(currentSite(), set, cached.size() < mostCachedCommunicators);
    SharedCommunicator formed = form(set);
    if (keep)
      cached.emplace(set, formed);
    return formed;
  }

private:
  /// The last holder may be a descriptor that outlives MPI.
  static SharedCommunicator share(Communicator communicator) {
    return {new Communicator(std::move(communicator)), [](Communicator *dying) {
              int finalized = 0;
              MPI_Finalized(&finalized);
              if (finalized)
                dying->release();
              delete dying;
            }};
  }

  SharedCommunicator form(const NodeSet &set) const {
    Group all;
    Group members;
    Communicator formed;
    MPI_Comm_group(*parent, all.out());
    MPI_Group_incl(all, set.size(), set.ranks().data(), members.out());
    MPI_Comm_create_group(*parent, members, 0, formed.out());
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(*parent, &handler);
    MPI_Comm_set_errhandler(formed, handler);
    MPI_Errhandler_free(&handler);
    return share(std::move(formed));
  }

  SharedCommunicator parent;
  std::unordered_map<NodeSet, SharedCommunicator, NodeSetHash> cached;
};

struct Communicators {
  explicit Communicators(MPI_Comm program) : ofRuntime(world().communicator), ofProgram(program) {}

  CommunicatorCache ofRuntime, ofProgram;
};

} // namespace

void startCommunicators(MPI_Comm ofProgram) { startService<Communicators>(ofProgram); }

SharedCommunicator communicatorOf(const NodeSet &set) {
  return service<Communicators>().ofRuntime.get(set);
}

SharedCommunicator programCommunicatorOf(const NodeSet &set) {
  return service<Communicators>().ofProgram.get(set);
}

MPI_Comm executingCommunicator() {
  if (!communicatorOfTask())
    communicatorOfTask() = programCommunicatorOf(executingSet());
  return *communicatorOfTask();
}

} // namespace penumbra::runtime
