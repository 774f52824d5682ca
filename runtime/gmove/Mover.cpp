#include "runtime/gmove/Mover.h"

#include "runtime/base/Host.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/exchange/Schedule.h"
#include "runtime/gmove/RemoteAccess.h"
#include "runtime/gmove/RemoteDevice.h"
#include "runtime/memory/Scratch.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/transport/Channel.h"

#include <list>
#include <map>
#include <tuple>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

/// The span of one end of everything that a node copies, exchanges or accesses.
Interval spanOf(Region Piece::*end, const Pieces &local, const std::vector<Transfer> &messages,
                const std::vector<Transfer> &accesses) {
  Interval span;
  const auto cover = [&](const Pieces &pieces) {
    for (const Piece &piece : pieces) {
      const Interval hull = (piece.*end).hull();
      span = span.empty()
                 ? hull
                 : Interval{std::min(span.begin, hull.begin), std::max(span.end, hull.end)};
    }
  };
  cover(local);
  for (const auto *transfers : {&messages, &accesses})
    for (const Transfer &transfer : *transfers)
      cover(transfer.pieces);
  return span;
}

/// The positions of the two sides in a call's addresses.
enum : int { SourceArray, TargetArray };

/// Below this many bytes a node, agreeing on a method costs more than any method can save.
constexpr Index leastBytesToTune = Index{4} << 10;

/// One packed message to each peer, or the elements where they lie if they are one run. The two
/// ends need to know nothing of each other's storage.
constexpr Options packedOrInPlace{Option::InPlace, Option::OneMessage};

Choice choiceOf(std::string_view withinHost, std::string_view betweenHosts, Options options) {
  return {methodNamed(withinHost), methodNamed(betweenHosts), options};
}

// Mailboxes and packed puts are left out, since they would keep twice the message resident.
std::vector<Choice> tunedChoices() {
  std::vector<Choice> choices{
      choiceOf("shared", "pack", packedOrInPlace | Options{Option::DirectCopy}),
      choiceOf("pack", "pack", packedOrInPlace)};
  if (world().hostCount > 1)
    choices.push_back(choiceOf("shared", "datatype", {Option::DirectCopy}));
  return choices;
}

/// With `defersWrites`, the source is read completely before the target is written.
Schedule::Description descriptionOf(const Move &move, const Stage &messages,
                                    ElementOperation operation, bool defersWrites, CallStyle style,
                                    std::vector<Choice> candidates) {
  Traffic traffic;
  traffic.add({{messages}}, world().entire, move.executing, SourceArray, TargetArray,
              operation.sourceSize);
  if (defersWrites || move.fills() || operation.kind != ElementOperation::Kind::Assign)
    traffic.deferWrites({operation, operation}, /*savesLocal=*/defersWrites, move.fills());
  return {move.executing,
          std::move(candidates),
          [traffic = std::move(traffic)](bool) { return traffic; },
          style,
          /*isForced=*/false,
          nullptr,
          fmt::format("gmove of {} bytes", move.source.size() * operation.sourceSize)};
}

CallStyle styleOf(bool async, const MoveData &data) {
  return {async, /*keepsBuffers=*/false, /*finishesEarly=*/!data.mayVanish};
}

Addresses addressesOf(const MoveData &data) {
  return {static_cast<std::byte *>(const_cast<void *>(data.source)),
          static_cast<std::byte *>(data.target)};
}

/// A plan, compiled for one way of being called. It has no state in common with other nodes.
struct CompiledMove {
  CompiledMove(const Site *site, const Move &move, const MovePlan &plan, const MoveData &data,
               bool overlaps, bool async)
      : staged(data.devices.any() ? std::make_unique<StagedPlan>(plan, data.operation, move.fills(),
                                                                 data.devices, overlaps)
                                  : nullptr),
        accesses(staged ? staged->onHost : plan, data, move.fills()),
        schedule(site,
                 descriptionOf(
                     move, (staged ? staged->onHost : plan).messages, data.operation,
                     data.mayVanish || (overlaps && !staged), styleOf(async, data),
                     {choiceOf("pack", "pack", data.mayVanish ? Options() : packedOrInPlace)})) {}

  std::unique_ptr<StagedPlan> staged; // null unless a side is on a device
  RemoteAccesses accesses;
  Schedule schedule;
};

/// What surrounds the messages of one call: the gets and puts, and the staging of device sides.
/// Its constructor comes before the messages start, and `finish` after they have ended.
class MoveCall final : public Operation {
public:
  /// `read` and `written` are the bytes of the two storages that this node touches.
  MoveCall(std::shared_ptr<CompiledMove> move, const MoveData &data, Interval read,
           Interval written)
      : compiled(std::move(move)), data(data), onHost(data), written(written),
        accessBuffers(compiled->accesses.bufferBytes()) {
    if (compiled->staged)
      download(*compiled->staged, read);
    compiled->accesses.start(onHost, accessBuffers.data());
  }

  Addresses addresses() const { return addressesOf(onHost); }

  bool progress() override { return true; }
  void abandon() override { compiled->accesses.flush(); }

  void finish() override {
    compiled->accesses.finish(onHost, accessBuffers.data());
    if (compiled->staged)
      upload(*compiled->staged);
  }

private:
  void download(StagedPlan &plan, Interval read) {
    outgoing = Scratch(plan.staging.outgoingBytes());
    incoming = Scratch(plan.staging.incomingBytes());
    plan.staging.send(
        {addressOn(data.devices.source, data.sourceName, read, data.source), targetOnDevice()},
        outgoing.data());
    if (data.devices.source)
      onHost.source = outgoing.data();
    if (data.devices.target)
      onHost.target = incoming.data();
    for (const Transfer &put : plan.puts) {
      const Copy packing = Copy::pack(put.pieces, data.operation);
      packing.run(toPut.emplace_back(packing.bytes()).data(), onHost.source);
    }
  }

  void upload(StagedPlan &plan) {
    for (std::size_t k = 0; k < toPut.size(); ++k)
      ask(plan.puts[k].peer, /*writes=*/true, targetsOf(plan.puts[k].pieces), toPut[k]);
    for (const Transfer &get : plan.gets) {
      const Scratch fetched(elementCount(get.pieces) * data.operation.sourceSize);
      ask(get.peer, /*writes=*/false, sourcesOf(get.pieces), fetched);
      Copy::unpack(get.pieces, data.operation).run(onHost.target, fetched.data());
    }
    plan.staging.receive({nullptr, targetOnDevice()}, incoming.data());
  }

  static std::byte *addressOn(const Device *device, const char *name, Interval bytes,
                              const void *host) {
    return device ? Resident{name, bytes}.addressOn(*device, host) : nullptr;
  }
  std::byte *targetOnDevice() const {
    return addressOn(data.devices.target, data.targetName, written, data.target);
  }

  void ask(int peer, bool writes, std::vector<Region> regions, const Scratch &elements) const {
    askRemoteDevice({peer, data.remoteKey, data.remoteName, writes, std::move(regions),
                     writes ? data.operation.targetSize : data.operation.sourceSize},
                    elements.data());
  }

  std::shared_ptr<CompiledMove> compiled;
  MoveData data, onHost;
  Interval written;
  Scratch accessBuffers, outgoing, incoming;
  std::vector<Scratch> toPut;
};

/// A plan, with its schedules.
class PlannedMove {
public:
  PlannedMove(const Move &move, ElementOperation operation)
      : move(move), operation(operation), plan(planMove(move, world().rank)),
        read(inBytes(spanOf(&Piece::source, plan.messages.local, plan.messages.sends, plan.puts),
                     operation.sourceSize)),
        written(
            inBytes(spanOf(&Piece::target, plan.messages.local, plan.messages.receives, plan.gets),
                    operation.targetSize)) {}

  bool isFor(const Move &otherMove, ElementOperation otherOperation) const {
    return move == otherMove && operation == otherOperation;
  }
  std::size_t hash() const { return move.hash(); }

  void run(const Site *site, const MoveData &data, Index async) {
    if ((!data.source && !read.empty()) || (!data.target && !written.empty()))
      fail(site, "the {} side is a null pointer",
           data.target || written.empty() ? "right" : "left");
    if (agreesToTune(site, data))
      return tuned->call(site, addressesOf(data), XMPRT_NONE);

    const bool isAsync = async != XMPRT_NONE;
    std::shared_ptr<CompiledMove> &compiled = variants[{data.devices.target, data.devices.source,
                                                        overlaps(data), data.mayVanish, isAsync}];
    if (!compiled)
      compiled = std::make_shared<CompiledMove>(site, move, plan, data, overlaps(data), isAsync);
    const auto call = std::make_shared<MoveCall>(compiled, data, read, written);
    compiled->schedule.call(site, call->addresses(), async);
    if (isAsync)
      addPending(site, async, call);
    else
      call->finish();
  }

private:
  using Variant = std::tuple<const Device *, const Device *, bool, bool, bool>;

  static Interval inBytes(Interval elements, Index size) {
    return {elements.begin * size, elements.end * size};
  }

  bool overlaps(const MoveData &data) const {
    return !read.shifted(reinterpret_cast<std::intptr_t>(data.source))
                .clippedTo(written.shifted(reinterpret_cast<std::intptr_t>(data.target)))
                .empty();
  }

  /// The nodes must use a tuned schedule in step, but may differ in their addresses, and in what
  /// their caches have dropped. So before each call they compare what they are about to do.
  bool agreesToTune(const Site *site, const MoveData &data) {
    const int nodes = move.executing.size();
    if (!data.synchronises || data.devices.any() || nodes == 1 ||
        move.source.size() * operation.sourceSize / nodes < leastBytesToTune)
      return false;
    const bool isReachable = plan.messages.sends.empty() || hostRanks().size() == 1 ||
                             !hostSharesMemory() || sharedOffsetOf(data.source) != notShared;
    const bool fits = isReachable && !overlaps(data);
    const std::uint64_t state = fits ? hashCombine(hash(), agreedCalls) : 0;
    std::array<std::uint64_t, 2> largest{state, ~state};
    allReduce(site, move.executing, largest.data(), largest.size(), XMPRT_UINT64, XMPRT_MAX);
    agreedCalls = fits && largest[0] == ~largest[1] ? agreedCalls + 1 : 0;
    if (agreedCalls == 0)
      tuned.reset();
    else if (agreedCalls == 2)
      tuned.emplace(site, descriptionOf(move, plan.messages, operation, /*defersWrites=*/false,
                                        styleOf(/*async=*/false, data), tunedChoices()));
    Channel::releaseClosed();
    return tuned.has_value();
  }

  Move move;
  ElementOperation operation;
  MovePlan plan;
  Interval read, written; // the bytes of this node's two storages
  std::map<Variant, std::shared_ptr<CompiledMove>> variants;
  std::uint64_t agreedCalls = 0;
  std::optional<Schedule> tuned;
};

/// Forgets the move that has gone unused longest.
class MoveCache {
public:
  PlannedMove &find(const Move &move, ElementOperation operation) {
    const std::size_t hash = move.hash();
    const auto [first, last] = byHash.equal_range(hash);
    for (auto entry = first; entry != last; ++entry)
      if (entry->second->isFor(move, operation)) {
        byRecency.splice(byRecency.begin(), byRecency, entry->second);
        return byRecency.front();
      }
    if (byRecency.size() == capacity)
      forgetOldest();
    byRecency.emplace_front(move, operation);
    byHash.emplace(hash, byRecency.begin());
    return byRecency.front();
  }

private:
  static constexpr std::size_t capacity = 256;

  void forgetOldest() {
    const auto oldest = std::prev(byRecency.end());
    const auto [first, last] = byHash.equal_range(oldest->hash());
    byHash.erase(
        std::find_if(first, last, [&](const auto &entry) { return entry.second == oldest; }));
    byRecency.erase(oldest);
  }

  std::list<PlannedMove> byRecency;
  std::unordered_multimap<std::size_t, std::list<PlannedMove>::iterator> byHash;
};

} // namespace

void runMove(const Site *site, const Move &move, const MoveData &data, Index async) {
  localService<MoveCache>().find(move, data.operation).run(site, data, async);
}

} // namespace penumbra::runtime
