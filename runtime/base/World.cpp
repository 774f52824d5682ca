#include "runtime/base/World.h"

#include "xmprt/coarrays.h"

xmprt_image_table xmprt_images;

namespace penumbra::runtime {

const World *detail::world = nullptr;

namespace {

struct Task {
  NodeSet set;
  int position;
  SharedCommunicator communicator; // once the program has asked for it
};

// Never destroyed: a program may ask for its node number until its very end.
World &theWorld = *new World;
std::vector<Task> &tasks = *new std::vector<Task>;

Task &currentTask() {
  if (tasks.empty())
    detail::failNotRunning();
  return tasks.back();
}

struct WorldCommunicators {
  ~WorldCommunicators() {
    for (Task &task : tasks)
      task.communicator.reset();
    theWorld.communicator.reset();
  }
};

int largestTag() {
  int *value = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void *>(&value), &found);
  return found ? *value : World().largestTag;
}

} // namespace

void startWorld(MPI_Comm communicator) {
  World &world = theWorld = World();
  MPI_Comm_dup(communicator, world.communicator.out());
  reportErrorsOf(world.communicator);
  MPI_Comm_rank(communicator, &world.rank);
  MPI_Comm_size(communicator, &world.size);
  MPI_Query_thread(&world.threadLevel);
  world.largestTag = largestTag();
  world.entire = NodeSet::strided(0, world.size);
  tasks.assign(1, {world.entire, world.rank, nullptr});
  detail::world = &world;
  startService<WorldCommunicators>();
}

void numberHosts(std::vector<int> lowestRanks) {
  // A host's lowest rank is renumbered before the others look it up.
  std::vector<int> &hosts = theWorld.hostOfRank = std::move(lowestRanks);
  theWorld.hostCount = 0;
  for (int rank = 0; rank < theWorld.size; ++rank)
    hosts[rank] = hosts[rank] == rank ? theWorld.hostCount++ : hosts[hosts[rank]];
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

SharedCommunicator &communicatorOfTask() { return currentTask().communicator; }

} // namespace penumbra::runtime
