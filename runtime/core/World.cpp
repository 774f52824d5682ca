#include "runtime/core/World.h"

#include "runtime/collectives/Collectives.h"
#include "runtime/core/Environment.h"
#include "runtime/core/Lifetime.h"
#include "runtime/shared/Host.h"
#include "xmprt/coarrays.h"

#include <unordered_map>

namespace penumbra::runtime {

const World *detail::world = nullptr;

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
  CommunicatorCache ofRuntime, ofProgram;
};

struct Task {
  NodeSet set;
  int position;
  SharedCommunicator communicator; // once the program has asked for it
};

// Never destroyed: a program may ask for its node number until its very end.
World &theWorld = *new World;
std::vector<Task> &tasks = *new std::vector<Task>;
Communicators *communicators = nullptr;

Task &currentTask() {
  if (tasks.empty())
    detail::failNotRunning();
  return tasks.back();
}

Communicators &runningCommunicators() {
  if (!communicators)
    detail::failNotRunning();
  return *communicators;
}

void findHosts(World &world) {
  world.hostCount = 1;
  world.hostOfRank.clear();
  if (static_cast<int>(hostRanks().size()) == world.size)
    return;
  // First each rank's lowest neighbour, which is renumbered before it is looked up.
  std::vector<int> &hosts = world.hostOfRank;
  hosts.resize(world.size);
  MPI_Allgather(hostRanks().data(), 1, MPI_INT, hosts.data(), 1, MPI_INT, world.communicator);
  world.hostCount = 0;
  for (int rank = 0; rank < world.size; ++rank)
    hosts[rank] = hosts[rank] == rank ? world.hostCount++ : hosts[hosts[rank]];
}

int largestTag() {
  int *value = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void *>(&value), &found);
  return found ? *value : World().largestTag;
}

} // namespace

void startWorld(MPI_Comm communicator) {
  World &world = theWorld;
  MPI_Comm_dup(communicator, world.communicator.out());
  reportErrorsOf(world.communicator);
  MPI_Comm_rank(communicator, &world.rank);
  MPI_Comm_size(communicator, &world.size);
  MPI_Query_thread(&world.threadLevel);
  world.largestTag = largestTag();
  world.entire = NodeSet::strided(0, world.size);
  tasks.assign(1, {world.entire, world.rank, nullptr});
  detail::world = &world;

  world.blockedPlacement =
      choiceSetting<bool>("XMP_PLACEMENT", {{"linear", false}, {"blocked", true}}).value_or(false);
  communicators =
      new Communicators{CommunicatorCache(world.communicator), CommunicatorCache(communicator)};
  startHost(world.communicator);
  findHosts(world);
}

void stopWorld() {
  stopHost();
  for (Task &task : tasks)
    task.communicator.reset();
  delete std::exchange(communicators, nullptr);
  theWorld.communicator.reset();
}

Communicator duplicateEntire() {
  Communicator duplicate;
  MPI_Comm_dup(world().communicator, duplicate.out());
  return duplicate;
}

const NodeSet &executingSet() { return currentTask().set; }

int executingPosition() { return currentTask().position; }

void pushExecutingSet(NodeSet set) {
  const int position = set.positionOf(world().rank);
  tasks.push_back({std::move(set), position, nullptr});
  xmprt_images.is_in_task = 1;
}

void popExecutingSet() {
  if (tasks.size() > 1) // XMP may have started again within the task
    tasks.pop_back();
  xmprt_images.is_in_task = tasks.size() > 1;
}

SharedCommunicator communicatorOf(const NodeSet &set) {
  return runningCommunicators().ofRuntime.get(set);
}

SharedCommunicator programCommunicatorOf(const NodeSet &set) {
  return runningCommunicators().ofProgram.get(set);
}

MPI_Comm executingCommunicator() {
  Task &task = currentTask();
  if (!task.communicator)
    task.communicator = programCommunicatorOf(task.set);
  return *task.communicator;
}

} // namespace penumbra::runtime
