// The kernels and exchanges that the program has asked for, and that have not run yet.
//
// Exchanges keep their order, so nodes need not run their queues at the same moments. But a node
// must run its queue before it waits for another in any other way.
#pragma once

#include "runtime/base/Runtime.h"
#include "runtime/exchange/Schedule.h"
#include "runtime/report/NestRecord.h"
#include "runtime/tiling/Steps.h"
#include "runtime/tiling/Storages.h"
#include "xmprt/kernels.h"

#include <deque>
#include <list>
#include <thread>

namespace penumbra::runtime {

class Queue {
public:
  /// Collective.
  Queue();
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;
  ~Queue();

  /// Before each exchange that spans all nodes, queued or not. Collective. `bytesPerNode` gives a
  /// node's share of the largest of its arrays, alike on all.
  template <typename BytesPerNode>
  void noteExchange(const Site *site, BytesPerNode bytesPerNode) {
    if (std::optional<WayTuning> *tuning = steps.note(site))
      beginStep(site, *tuning, *tuning ? 0 : bytesPerNode());
  }

  const Way &way() const { return current; }
  /// Whether a kernel should be added, given the size of the largest storage that it touches.
  bool wants(Index bytes);

  /// These two return the step, to which the caller adds what it touches, by way of `storages`.
  Step &addKernel(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box);
  /// The same for a part of a call, with the axis of each loop. Its coordinates count the loops'
  /// turns.
  Step &addPart(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box,
                const Box &turns, const std::array<int, XMPRT_AXES> &axes, bool isUndivided);
  /// The schedule is asynchronous if the way overlaps.
  Step &addExchange(const Site *site, Schedule &schedule, const Addresses &arrays);
  /// After the caller has done so. Runs the queue if it is due.
  void finishEntry();

  void run();
  /// Runs a kernel that is not to be queued, after the queue.
  void runAlone(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box);
  /// The same for a part of a call, which the caller counts.
  void runPart(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box,
               bool isUndivided);
  /// The same for an exchange.
  void runAlone(const Site *site, Schedule &schedule, const Addresses &arrays);

  NestRecord &recordOf(xmprt_kernel &kernel);
  /// For the report: a clock that stands still while kernels run.
  double clockOutside() const { return now() - seconds; }

  Storages storages;

private:
  struct alignas(64) Block {
    std::array<std::byte, 64> bytes;
  };
  struct Entry {
    xmprt_kernel *kernel = nullptr;
    std::vector<Block> arguments;
    std::array<xmprt_range, XMPRT_AXES> box{};
    std::array<int, XMPRT_AXES> axes{};
    std::optional<Box> turns;   // of a part
    bool isUndivided = false;   // all ranks run it
    const Site *site = nullptr; // of an exchange
    Schedule *schedule = nullptr;
    Addresses arrays;
  };
  struct Order {
    std::vector<Step> steps;
    Tiling tiling;
    std::vector<Action> actions;
  };

  void beginStep(const Site *site, std::optional<WayTuning> &tuning, Index bytesPerNode);
  Entry &addEntry(Step::Kind kind);
  Entry &addCall(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box);
  QueueSize size();
  const std::vector<Action> &orderFor(const Tiling &tiling);
  void runPiece(const Entry &entry, const Box &piece);
  void runKernel(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box,
                 bool isUndivided);
  void countCalls(const Tiling &tiling);

  TileSettings settings = TileSettings::fromEnvironment();
  Caches caches = Caches::measure();
  std::thread::id mainThread = std::this_thread::get_id();
  bool isReported;
  /// The schedules of serial C are all blocking.
  bool mayOverlap = (programNeeds() & XMPRT_NEEDS_SERIAL) == 0;
  Steps steps;
  Way current;
  int smallKernels = 0; // seen before the first exchange

  // Entries and steps keep their memory, so that a steady step allocates nothing.
  std::vector<Entry> entries;
  std::vector<Step> queued, spareSteps;
  std::vector<int> countedViews;
  std::list<Order> orders; // the most recently used first
  double seconds = 0;
  std::deque<std::pair<xmprt_kernel *, NestRecord>> records;
};

void startQueue();
/// Does nothing if the queue is empty, or XMP is not running.
void runQueue();

} // namespace penumbra::runtime
