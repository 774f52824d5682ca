// From one call of a nest to its footprint, and from that and the owners to its plan. Both are
// remembered, so a steady step looks them up and plans nothing.
//
// Ranks may differ in which inspections they remember, since those hold addresses. They agree on
// every footprint and plan, so only those may decide anything collective.
#pragma once

#include "runtime/serial/Memory.h"
#include "runtime/serial/Pipeline.h"
#include "runtime/serial/Rows.h"

#include <list>
#include <unordered_map>

namespace penumbra::runtime::serial {

struct KnownFootprint {
  Footprint footprint;
  std::size_t hash = 0;
  bool writesText = false;
};

/// A call, by its inputs and the tables that they lead to.
struct InspectedCall {
  std::vector<Index> inputs;
  Inspection inspection;
  std::uint64_t generation = 0; ///< of the objects, for which the rest holds
  std::shared_ptr<KnownFootprint> footprint =
      nullptr;          ///< null if the nest must take the plain path
  Runs plainReads = {}; ///< of memory that no nest divides
  bool readsStack = false;
  const char *obstacle = nullptr; ///< if it has no footprint
};

struct CallPlan {
  std::shared_ptr<KnownFootprint> footprint;
  std::shared_ptr<const Owners> before;
  std::optional<Division> division; ///< absent if all ranks run all of it
  std::optional<DividedCall> call;
  std::shared_ptr<const Owners> after;
  Runs fetched; ///< if it is not divided
  const char *obstacle = nullptr;
  int uses = 0;
  std::unique_ptr<Messages> messages;

  QueuedCall queued;
  std::uint64_t queuedGeneration = 0;

  Pipeline pipeline;
  std::optional<PipelineBlock> turn; ///< where ranks run their whole parts in turn
};

/// What one nest keeps from call to call.
struct NestState {
  std::list<InspectedCall> calls; // the latest first
  int wastedCalls = 0;            // in a row
};

class Calls {
public:
  explicit Calls(Memory &memory);

  /// `variables` are the bytes of the nest's results, which nothing else in it may touch.
  /// Collective.
  const InspectedCall &inspect(NestState &state, const xmprt_serial_nest &nest,
                               const xmprt_range *box, const Index *inputs, const Runs &variables);
  CallPlan &planFor(const InspectedCall &call, const DivisionPolicy &policy);

  /// If too much is remembered, runs the queue and starts afresh.
  void trim();

  Shapes shapes;

private:
  void locate(InspectedCall &call, const xmprt_serial_nest &nest, const xmprt_range *box,
              const Runs &variables);
  std::shared_ptr<const Owners> shared(const std::shared_ptr<const Owners> &owners);

  Memory &memory;
  Interval stack;
  std::vector<Index> key;
  std::map<std::vector<Index>, std::shared_ptr<KnownFootprint>> footprints;
  std::unordered_multimap<std::size_t, std::shared_ptr<const Owners>> states;
  std::set<const Owners *> isShared;
  // Destroyed in the order of their making, which is the same on all ranks.
  std::deque<CallPlan> plans;
  std::map<std::tuple<const KnownFootprint *, const Owners *, bool, int>, CallPlan *> plansByCall;
  std::size_t remembered = 0;
};

} // namespace penumbra::runtime::serial
