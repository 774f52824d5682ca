#include "runtime/exchange/Executor.h"

#include "runtime/base/Host.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/exchange/DeviceStage.h"
#include "runtime/memory/Scratch.h"
#include "runtime/memory/SharedMemory.h"

#include <algorithm>
#include <utility>

namespace penumbra::runtime {

/// The part of an executor that all its calls share.
struct Executor::Program {
  struct MethodRoute {
    const Method *method;
    Route route;
  };
  struct Round {
    Copier local;
    std::vector<MethodRoute> routes;
  };
  struct CompiledCopy {
    Copy copy;
    int target, source;
  };

  void addRound(const runtime::Round &round, const Choice &choice, CallStyle style, Volume &volume);

  std::shared_ptr<Meter> meter;
  NodeSet members;
  bool barriers = false;
  std::string obstacle;
  std::vector<Round> rounds;
  CallStyle style;
  std::vector<Index> scratchOffsets;
  Index scratchBytes = 0;
  std::vector<CompiledCopy> finalCopies;
  std::shared_ptr<DeviceStage> stage;
};

void Executor::Program::addRound(const runtime::Round &round, const Choice &choice, CallStyle style,
                                 Volume &volume) {
  const auto makeRoute = [&](MethodId id) {
    const Method *method = methods()[id];
    return MethodRoute{
        method,
        {{}, choice.options & method->options, style, members, &meter->threading, &obstacle}};
  };
  MethodRoute within = makeRoute(choice.method), beyond = makeRoute(choice.betweenHosts);
  for (const PeerLink &link : round.links) {
    const bool near = isOnThisHost(link.peer);
    const bool served = !within.method->withinHostOnly || (near && hostSharesMemory());
    (served ? within : beyond).route.links.push_back(link);
    (served ? volume.hasLinksWithin : volume.hasLinksBeyond) = true;
    volume.bytes += bytesOf(link.sends);
    volume.bytesBetweenHosts += near ? 0 : bytesOf(link.sends);
  }
  volume.bytes += bytesOf(round.local);

  const auto isNeeded = [this](const MethodRoute &each) {
    return !each.route.links.empty() || (each.method->collective && members.size() > 1);
  };
  Round &added = rounds.emplace_back(Round{Copier::local(round.local, meter->threading), {}});
  // The slower route starts first.
  if (choice.betweenHosts != choice.method && isNeeded(beyond))
    added.routes.push_back(std::move(beyond));
  if (isNeeded(within))
    added.routes.push_back(std::move(within));
}

/// One call at a time, through all rounds.
class Executor::Call final : public Operation {
public:
  /// Creates the exchanges, or takes siblings of those of `model`.
  Call(std::shared_ptr<Program> sharedProgram, const Call *model)
      : program(std::move(sharedProgram)) {
    for (const Program::Round &plan : program->rounds) {
      const std::size_t index = rounds.size();
      std::vector<Running> &exchanges = rounds.emplace_back();
      for (const Program::MethodRoute &each : plan.routes)
        exchanges.push_back({model ? model->rounds[index][exchanges.size()].exchange->sibling()
                                   : each.method->create(each.route)});
    }
    if (!program->stage)
      return;
    staged = Scratch(program->stage->bufferBytes());
    for (const Index place : program->stage->places)
      arrays.push_back(staged.data() + place);
  }

  void start(const Addresses &addresses) {
    if (program->stage) {
      hostArrays = addresses;
      program->stage->send(hostArrays, staged.data());
    } else {
      arrays.assign(addresses.begin(), addresses.end());
      if (program->scratchBytes > 0 && !scratch.data())
        scratch = Scratch(program->scratchBytes);
      for (const Index offset : program->scratchOffsets)
        arrays.push_back(scratch.data() + offset);
    }
    round = 0;
    startRound();
  }

  bool progress() override {
    for (;;) {
      bool complete = true;
      for (Running &running : rounds[round]) {
        running.complete = running.complete || running.exchange->progress();
        complete = complete && running.complete;
      }
      if (!complete)
        return false;
      if (round + 1 == rounds.size())
        break;
      ++round;
      startRound();
    }
    if (program->style.finishesEarly)
      runFinalCopies();
    return true;
  }

  void awaited() override { awaitedSince = program->meter->timing ? now() : 0; }

  void finish() override {
    if (!program->style.finishesEarly)
      runFinalCopies();
    if (program->stage)
      program->stage->receive(hostArrays, staged.data());
    if (!program->style.keepsBuffers)
      scratch = {};
    if (awaitedSince != 0)
      program->meter->seconds += now() - std::exchange(awaitedSince, 0);
  }

  void abandon() override {}

  int awaitedRank() const override {
    for (const Running &running : rounds[round])
      if (!running.complete)
        return running.exchange->awaitedRank();
    return unknownRank;
  }

  int messages() const {
    int count = 0;
    for (const std::vector<Running> &exchanges : rounds)
      for (const Running &running : exchanges)
        count += running.exchange->messages();
    return count;
  }

private:
  struct Running {
    std::unique_ptr<Exchange> exchange;
    bool complete = true;
  };

  void runFinalCopies() const {
    for (const auto &[copy, target, source] : program->finalCopies)
      copy.run(arrays[target], arrays[source]);
  }

  void startRound() {
    for (Running &running : rounds[round]) {
      running.complete = false;
      running.exchange->start(arrays);
    }
    program->rounds[round].local.copy(arrays, arrays);
  }

  std::shared_ptr<Program> program;
  std::vector<std::vector<Running>> rounds;
  Scratch scratch;
  Scratch staged; // what the methods move in the place of arrays on a device

  Addresses arrays, hostArrays;
  std::size_t round = 0;
  double awaitedSince = 0;
};

Executor::Executor(const Traffic &traffic, const Choice &choice, const NodeSet &members,
                   CallStyle style, std::shared_ptr<Meter> meter,
                   std::shared_ptr<DeviceStage> stage)
    : program(std::make_shared<Program>()) {
  program->meter = std::move(meter);
  program->members = members;
  perCall.bytes = stage ? stage->staging.localBytes() : 0;
  program->stage = std::move(stage);
  program->barriers = choice.options.has(Option::Barriers);
  for (const Round &round : traffic.rounds)
    program->addRound(round, choice, style, perCall);
  program->style = style;
  for (const Index bytes : traffic.scratch) {
    program->scratchOffsets.push_back(program->scratchBytes);
    program->scratchBytes += inCacheLines(bytes);
  }
  for (const auto &[part, operation] : traffic.finalCopies) {
    program->finalCopies.push_back(
        {Copy::between(part.pieces, operation), part.target, part.source});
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
