#include "runtime/exchange/Executor.h"

#include "runtime/base/Host.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/exchange/DeviceStage.h"
#include "runtime/memory/SharedMemory.h"

#include <algorithm>
#include <utility>

namespace penumbra::runtime {

/// The part of an executor that all its calls share.
struct Executor::Program {
  struct Leg {
    const Method *method;
    Route route;
  };
  struct Round {
    Copier local;
    std::vector<Leg> legs;
  };
  struct Sum {
    Copy copy;
    int target, source;
  };

  void addRound(const runtime::Round &round, const Choice &choice, bool async, Volume &volume);

  std::shared_ptr<Meter> meter;
  NodeSet members;
  bool barriers = false;
  std::string obstacle;
  std::vector<Round> rounds;
  std::vector<Index> scratch;
  std::vector<Sum> sums;
  std::shared_ptr<DeviceStage> stage;
};

void Executor::Program::addRound(const runtime::Round &round, const Choice &choice, bool async,
                                 Volume &volume) {
  const auto makeLeg = [&](MethodId id) {
    const Method *method = methods()[id];
    return Leg{
        method,
        {{}, choice.options & method->options, async, members, &meter->threading, &obstacle}};
  };
  Leg within = makeLeg(choice.method), beyond = makeLeg(choice.betweenHosts);
  for (const PeerLink &link : round.links) {
    const bool near = isOnThisHost(link.peer);
    const bool served = !within.method->withinHostOnly || (near && hostSharesMemory());
    (served ? within : beyond).route.links.push_back(link);
    (served ? volume.hasLinksWithin : volume.hasLinksBeyond) = true;
    volume.bytes += bytesOf(link.sends);
    volume.bytesBetweenHosts += near ? 0 : bytesOf(link.sends);
  }
  volume.bytes += bytesOf(round.local);

  const auto isNeeded = [this](const Leg &leg) {
    return !leg.route.links.empty() || (leg.method->collective && members.size() > 1);
  };
  Round &added = rounds.emplace_back(Round{Copier::local(round.local, meter->threading), {}});
  // The slower route starts first.
  if (choice.betweenHosts != choice.method && isNeeded(beyond))
    added.legs.push_back(std::move(beyond));
  if (isNeeded(within))
    added.legs.push_back(std::move(within));
}

/// One call at a time, through all rounds.
class Executor::Call final : public Operation {
public:
  /// Creates the exchanges, or takes siblings of those of `model`.
  Call(std::shared_ptr<Program> sharedProgram, const Call *model)
      : program(std::move(sharedProgram)) {
    for (const Program::Round &plan : program->rounds) {
      const std::size_t index = rounds.size();
      std::vector<Lane> &lanes = rounds.emplace_back();
      for (const Program::Leg &leg : plan.legs)
        lanes.push_back({model ? model->rounds[index][lanes.size()].exchange->sibling()
                               : leg.method->create(leg.route)});
    }
    for (const Index bytes : program->scratch)
      scratch.push_back(allocate(bytes, "the values to add"));
    if (!program->stage)
      return;
    staged = allocate(program->stage->bufferBytes(), "the halos of device arrays");
    for (const Index place : program->stage->places)
      arrays.push_back(staged->data + place);
  }

  void start(const Addresses &addresses) {
    if (staged) {
      hostArrays = addresses;
      program->stage->send(hostArrays, staged->data);
    } else {
      arrays.assign(addresses.begin(), addresses.end());
      for (const SharedBlock &buffer : scratch)
        arrays.push_back(buffer->data);
    }
    round = 0;
    startRound();
  }

  bool progress() override {
    for (;;) {
      bool complete = true;
      for (Lane &lane : rounds[round]) {
        lane.complete = lane.complete || lane.exchange->progress();
        complete = complete && lane.complete;
      }
      if (!complete || round + 1 == rounds.size())
        return complete;
      ++round;
      startRound();
    }
  }

  void awaited() override { awaitedSince = program->meter->timing ? now() : 0; }

  void finish() override {
    for (const auto &[copy, target, source] : program->sums)
      copy.run(arrays[target], arrays[source]);
    if (staged)
      program->stage->receive(hostArrays, staged->data);
    if (awaitedSince != 0)
      program->meter->seconds += now() - std::exchange(awaitedSince, 0);
  }

  void abandon() override {}

  int awaitedRank() const override {
    for (const Lane &lane : rounds[round])
      if (!lane.complete)
        return lane.exchange->awaitedRank();
    return unknownRank;
  }

  int messages() const {
    int count = 0;
    for (const std::vector<Lane> &lanes : rounds)
      for (const Lane &lane : lanes)
        count += lane.exchange->messages();
    return count;
  }

private:
  struct Lane {
    std::unique_ptr<Exchange> exchange;
    bool complete = true;
  };

  /// Peers may copy straight from such memory.
  static SharedBlock allocate(Index bytes, const char *purpose) {
    SharedBlock block(allocateStorage(bytes, 1, Fill::Anything));
    if (!block)
      fail(nullptr, "cannot allocate {} bytes for {}", bytes, purpose);
    return block;
  }

  void startRound() {
    for (Lane &lane : rounds[round]) {
      lane.complete = false;
      lane.exchange->start(arrays);
    }
    program->rounds[round].local.copy(arrays, arrays);
  }

  std::shared_ptr<Program> program;
  std::vector<std::vector<Lane>> rounds;
  std::vector<SharedBlock> scratch;
  SharedBlock staged; // what the methods move in the place of arrays on a device

  Addresses arrays, hostArrays;
  std::size_t round = 0;
  double awaitedSince = 0;
};

Executor::Executor(const Traffic &traffic, const Choice &choice, const NodeSet &members, bool async,
                   std::shared_ptr<Meter> meter, std::shared_ptr<DeviceStage> stage)
    : program(std::make_shared<Program>()) {
  program->meter = std::move(meter);
  program->members = members;
  perCall.bytes = stage ? stage->staging.localBytes() : 0;
  program->stage = std::move(stage);
  program->barriers = choice.options.has(Option::Barriers);
  for (const Round &round : traffic.rounds)
    program->addRound(round, choice, async, perCall);
  program->scratch = traffic.scratch;
  for (const auto &[part, type] : traffic.additions) {
    program->sums.push_back(
        {Copy::between(part.pieces, ElementOperation::add(type)), part.target, part.source});
    perCall.bytes += part.source == part.target ? part.bytes() : 0;
  }
  calls.push_back(std::make_shared<Call>(program, nullptr));
  perCall.messages = calls.front()->messages();
}

Executor::~Executor() = default;

void Executor::run(const Site *site, const Addresses &arrays) {
  Call &call = *calls.front();
  if (program->barriers)
    barrier(site, program->members);
  call.start(arrays);
  waitUntil(site, [&] { return call.progress(); }, [&] { return call.awaitedRank(); });
  if (program->barriers)
    barrier(site, program->members);
  call.finish();
}

std::shared_ptr<Operation> Executor::start(const Addresses &arrays) {
  // The table of pending operations holds the other reference to a call in flight.
  const auto idle = std::find_if(calls.begin(), calls.end(),
                                 [](const auto &call) { return call.use_count() == 1; });
  const std::shared_ptr<Call> &call =
      idle != calls.end()
          ? *idle
          : calls.emplace_back(std::make_shared<Call>(program, calls.front().get()));
  call->start(arrays);
  return call;
}

const std::string &Executor::obstacle() const { return program->obstacle; }

} // namespace penumbra::runtime
