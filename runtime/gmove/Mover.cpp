#include "runtime/gmove/Mover.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/gmove/RemoteDevice.h"
#include "runtime/gmove/Routes.h"
#include "runtime/memory/Scratch.h"
#include "runtime/onesided/Directory.h"
#include "runtime/transport/RegionType.h"

#include <list>
#include <map>
#include <tuple>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

using Message = MoveRoutes::Message;
using Access = MoveRoutes::Access;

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

/// A plan for sides on a device, with the routes of what is left of it.
struct StagedRoutes {
  StagedPlan plan;
  Interval read, written; // in bytes
  std::shared_ptr<const MoveRoutes> routes = nullptr;
};

/// A plan, with its routes compiled when first needed.
class MoveSchedule {
public:
  MoveSchedule(const Move &move, ElementOperation operation)
      : move(move), operation(operation), plan(planMove(move, world().rank)),
        read(spanOf(&Piece::source, plan.messages.local, plan.messages.sends, plan.puts)),
        written(spanOf(&Piece::target, plan.messages.local, plan.messages.receives, plan.gets)) {}

  bool isFor(const Move &otherMove, ElementOperation otherOperation) const {
    return move == otherMove && operation == otherOperation;
  }
  std::size_t hash() const { return move.hash(); }

  std::shared_ptr<const MoveRoutes> routesFor(const MoveData &data) {
    requireAddresses(data);
    requireReach(plan, data);
    const bool bufferAll = data.mayVanish || overlaps(data);
    std::shared_ptr<const MoveRoutes> &routes = bufferAll ? buffered : direct;
    if (!routes)
      routes = std::make_shared<MoveRoutes>(plan, operation, move.fills(), bufferAll);
    return routes;
  }

  std::shared_ptr<StagedRoutes> stagedRoutesFor(const MoveData &data) {
    requireAddresses(data);
    const Variant variant{data.devices.target, data.devices.source, overlaps(data), data.mayVanish};
    std::shared_ptr<StagedRoutes> &found = staged[variant];
    if (found)
      return found;
    StagedRoutes made{{plan, operation, move.fills(), data.devices, overlaps(data)},
                      inBytes(read, operation.sourceSize),
                      inBytes(written, operation.targetSize)};
    requireReach(made.plan.onHost, data);
    made.routes =
        std::make_shared<MoveRoutes>(made.plan.onHost, operation, move.fills(), data.mayVanish);
    return found = std::make_shared<StagedRoutes>(std::move(made));
  }

private:
  using Variant = std::tuple<const Device *, const Device *, bool, bool>;

  static Interval inBytes(Interval elements, Index size) {
    return {elements.begin * size, elements.end * size};
  }

  void requireAddresses(const MoveData &data) const {
    if ((!data.source && !read.empty()) || (!data.target && !written.empty()))
      fail(nullptr, "the {} side is a null pointer",
           data.target || written.empty() ? "right" : "left");
  }

  static void requireReach(const MovePlan &onHost, const MoveData &data) {
    if (!(onHost.gets.empty() && onHost.puts.empty()) && !oneSided())
      fail(nullptr, "cannot reach '{}' outside the executing node set: {}", data.remoteName,
           whyNoOneSided());
  }

  bool overlaps(const MoveData &data) const {
    const auto addresses = [](const void *base, Interval elements, Index size) {
      return inBytes(elements, size).shifted(reinterpret_cast<std::intptr_t>(base));
    };
    return !addresses(data.source, read, operation.sourceSize)
                .clippedTo(addresses(data.target, written, operation.targetSize))
                .empty();
  }

  Move move;
  ElementOperation operation;
  MovePlan plan;
  Interval read, written; // of this node's two storages
  std::shared_ptr<const MoveRoutes> direct, buffered;
  std::map<Variant, std::shared_ptr<StagedRoutes>> staged;
};

/// Forgets the schedule that has gone unused longest.
class ScheduleCache {
public:
  MoveSchedule &find(const Move &move, ElementOperation operation) {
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

  std::list<MoveSchedule> byRecency;
  std::unordered_multimap<std::size_t, std::list<MoveSchedule>::iterator> byHash;
};

struct MoveState {
  /// One tag serves all moves: a start posts every message, two nodes start the moves that they
  /// share in the same order, and MPI keeps that order.
  static constexpr int tag = 0;
  Communicator channel = duplicateEntire();
  ScheduleCache schedules;
  const Device *served = nullptr;
};

/// One move in flight. Its constructor starts it, and needs no help from any peer.
class MoveOperation final : public Operation {
public:
  MoveOperation(const Site *site, std::shared_ptr<const MoveRoutes> compiled, const MoveData &data)
      : site(site), routes(std::move(compiled)), data(data), scratch(routes->scratchBytes) {
    // Everything that is buffered is read before anything is written.
    routes->saveLocal.run(scratch.data(), data.source);
    startAccesses();
    startMessages();
    routes->local.run(data.target, routes->saveLocal.empty() ? data.source : scratch.data());
  }

  bool progress() override {
    if (pending == 0)
      return true;
    int count = 0;
    MPI_Testsome(static_cast<int>(requests.size()), requests.data(), &count, completed.data(),
                 statuses.data());
    for (int i = 0; i < count; ++i)
      if (completed[i] < static_cast<int>(routes->receives.size()))
        accept(routes->receives[completed[i]], statuses[i]);
    pending -= count;
    return pending == 0;
  }

  void finish() override {
    flushAccesses();
    for (const Access &get : routes->gets)
      get.copy.run(data.target, scratch.data() + get.offset);
    if (data.mayVanish)
      for (const Message &receive : routes->receives)
        unpack(receive);
  }

  void abandon() override { flushAccesses(); }

  int awaitedRank() const override {
    for (std::size_t i = 0; i < routes->receives.size(); ++i)
      if (requests[i] != MPI_REQUEST_NULL)
        return routes->receives[i].peer;
    return unknownRank;
  }

private:
  template <class Start>
  void post(const Message &message, const void *storage, Start start) {
    // MPI only reads the storage of a send.
    auto *base =
        message.buffered ? scratch.data() : static_cast<std::byte *>(const_cast<void *>(storage));
    const ByteCount bytes(message.bytes);
    start(base + message.offset, bytes.count(), bytes.type(), message.peer, MoveState::tag,
          service<MoveState>().channel.get(), &requests.emplace_back());
  }

  void startMessages() {
    pending = static_cast<int>(routes->receives.size() + routes->sends.size());
    requests.reserve(pending);
    completed.resize(pending);
    statuses.resize(pending);
    for (const Message &receive : routes->receives)
      post(receive, data.target, MPI_Irecv);
    for (const Message &send : routes->sends) {
      if (send.buffered)
        send.copy.run(scratch.data() + send.offset, data.source);
      post(send, data.source, MPI_Isend);
    }
  }

  void accept(const Message &receive, const MPI_Status &status) const {
    MPI_Count bytes = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    if (bytes != receive.bytes)
      fail(site, "rank {} sent {} bytes where {} were due: the nodes disagree on the sections",
           receive.peer, bytes, receive.bytes);
    if (!data.mayVanish)
      unpack(receive);
  }

  void unpack(const Message &receive) const {
    if (receive.buffered)
      receive.copy.run(data.target, scratch.data() + receive.offset);
  }

  RemoteAddress remoteStorage(int rank) const {
    const std::optional<RemoteAddress> address =
        data.remoteKey == 0 ? std::nullopt : findRemoteStorage(rank, data.remoteKey);
    if (!address)
      fail(site,
           "'{}' is not remotely accessible on rank {}: that node must have allocated it as "
           "a global array before a barrier",
           data.remoteName, rank);
    return *address;
  }

  void startAccesses() const {
    for (const Access &get : routes->gets)
      get.remote->get(scratch.data() + get.offset, get.peer, remoteStorage(get.peer));
    for (const Access &put : routes->puts) {
      put.copy.run(scratch.data() + put.offset, data.source);
      put.remote->put(put.peer, remoteStorage(put.peer), scratch.data() + put.offset);
    }
  }

  void flushAccesses() const {
    for (const auto *accesses : {&routes->gets, &routes->puts})
      for (const Access &access : *accesses)
        oneSided()->flush(access.peer);
  }

  const Site *site;
  std::shared_ptr<const MoveRoutes> routes;
  MoveData data;
  Scratch scratch;
  std::vector<MPI_Request> requests; // the receives, then the sends
  std::vector<int> completed;
  std::vector<MPI_Status> statuses;
  int pending = 0;
};

/// A move with a side on a device: a MoveOperation between the two halves of the staging.
class StagedMove final : public Operation {
public:
  StagedMove(const Site *site, std::shared_ptr<StagedRoutes> compiled, const MoveData &data)
      : staged(std::move(compiled)), plan(staged->plan), data(data), onHost(data),
        outgoing(plan.staging.outgoingBytes()), incoming(plan.staging.incomingBytes()) {
    plan.staging.send({addressOf(data.devices.source, data.sourceName, staged->read, data.source),
                       targetAddress()},
                      outgoing.data());
    if (data.devices.source)
      onHost.source = outgoing.data();
    if (data.devices.target)
      onHost.target = incoming.data();
    for (const Transfer &put : plan.puts) {
      const Copy packing = Copy::pack(put.pieces, data.operation);
      packing.run(toPut.emplace_back(packing.bytes()).data(), onHost.source);
    }
    move.emplace(site, staged->routes, onHost);
  }

  bool progress() override { return move->progress(); }
  int awaitedRank() const override { return move->awaitedRank(); }
  void abandon() override { move->abandon(); }

  void finish() override {
    move->finish();
    for (std::size_t k = 0; k < toPut.size(); ++k)
      ask(plan.puts[k].peer, /*writes=*/true, targetsOf(plan.puts[k].pieces), toPut[k]);
    for (const Transfer &get : plan.gets) {
      const Scratch fetched(elementCount(get.pieces) * data.operation.sourceSize);
      ask(get.peer, /*writes=*/false, sourcesOf(get.pieces), fetched);
      Copy::unpack(get.pieces, data.operation).run(onHost.target, fetched.data());
    }
    plan.staging.receive({nullptr, targetAddress()}, incoming.data());
  }

private:
  static std::byte *addressOf(const Device *device, const char *name, Interval bytes,
                              const void *host) {
    return device ? Resident{name, bytes}.addressOn(*device, host) : nullptr;
  }
  std::byte *targetAddress() const {
    return addressOf(data.devices.target, data.targetName, staged->written, data.target);
  }

  void ask(int peer, bool writes, std::vector<Region> regions, const Scratch &elements) const {
    askRemoteDevice(service<MoveState>().channel,
                    {peer, data.remoteKey, data.remoteName, writes, std::move(regions),
                     writes ? data.operation.targetSize : data.operation.sourceSize},
                    elements.data());
  }

  std::shared_ptr<StagedRoutes> staged;
  StagedPlan &plan;
  MoveData data, onHost;
  Scratch outgoing, incoming;
  std::vector<Scratch> toPut;
  std::optional<MoveOperation> move;
};

template <typename SomeMove, typename Routes>
void run(const Site *site, Routes routes, const MoveData &data, Index async) {
  if (async != XMPRT_NONE) {
    addPending(site, async, std::make_shared<SomeMove>(site, std::move(routes), data));
    return;
  }
  SomeMove operation(site, std::move(routes), data);
  complete(site, operation);
}

} // namespace

void startMoves() { startService<MoveState>(); }

void runMove(const Site *site, const Move &move, const MoveData &data, Index async) {
  MoveSchedule &schedule = service<MoveState>().schedules.find(move, data.operation);
  if (data.devices.any())
    run<StagedMove>(site, schedule.stagedRoutesFor(data), data, async);
  else
    run<MoveOperation>(site, schedule.routesFor(data), data, async);
}

} // namespace penumbra::runtime

void xmprt_serve_device(const xmprt_device *device) {
  using namespace penumbra::runtime;
  service<MoveState>().served = device;
  serveWhileWaiting(
      [] { answerRequests(service<MoveState>().channel, *service<MoveState>().served); });
}
