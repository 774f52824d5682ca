// `rdma` and `shmem`: one-sided puts, with flags between neighbours and no fence. The first goes
// over the back end that XMP_ONESIDED chooses, the second over OpenSHMEM. ChannelExchanges.h has
// the protocols.
//
//   puts=packed:  edge --pack--> buffer --put--> the receiver's slot --unpack--> halo
//   puts=direct:  edge -------------------put----------------------------------> halo
//
// A stamp is signalled only after a flush of the puts that it announces. Where the library maps the
// peer's memory, an edge is packed straight into the slot.
#include "runtime/base/World.h"
#include "runtime/exchange/methods/ChannelExchanges.h"
#include "runtime/onesided/OneSided.h"

namespace penumbra::runtime {
namespace {

class RemoteSlots final : public Slots {
public:
  RemoteSlots(OneSided &layer, int peer, SlotLayout outgoing, SlotLayout incoming)
      : layer(layer), peer(peer), outgoing(outgoing), slots(layer.allocate(incoming.bytes())),
        buffer(allocateBuffer(outgoing.room())),
        own(slots ? layer.expose(slots->data).value_or(0) : 0) {}

  std::uint64_t location() const override { return own; }
  bool needsPeerToSend() const override { return true; }

  const std::byte *connect(std::uint64_t peerLocation) override {
    remote = peerLocation;
    mapped = remote != 0 ? layer.mapped(peer, remote) : nullptr;
    return slots ? slots->data : nullptr;
  }

  std::byte *reserve(int slot) override {
    return mapped ? mapped + outgoing.payloadAt(slot) : remote != 0 ? buffer->data : nullptr;
  }

  bool deliver(int slot, Index bytes) override {
    if (mapped)
      return false;
    layer.put(peer, remote + outgoing.payloadAt(slot), buffer->data, bytes);
    unflushed = true;
    return true;
  }

  void stamp(int slot, Stamp value) override {
    if (std::exchange(unflushed, false))
      layer.flush(peer);
    layer.signal(peer, remote + outgoing.stampAt(slot), value);
  }

  void refresh() override { layer.synchronize(); }

private:
  OneSided &layer;
  int peer;
  SlotLayout outgoing;
  SharedBlock slots, buffer;
  RemoteAddress own, remote = 0;
  std::byte *mapped = nullptr; // the peer's slots
  bool unflushed = false;
};

class Put final : public DirectAccess {
public:
  Put(OneSided &layer, const PeerLink &link) : layer(layer), link(link) {
    for (const ArrayPart &part : link.sends)
      copies.push_back(layer.compile(part.pieces, part.elementSize));
  }

  std::size_t offered() const override { return link.receives.size(); }
  std::size_t needed() const override { return link.sends.size(); }

  void locate(const Addresses &arrays, std::uint64_t *locations) const override {
    for (const ArrayPart &part : link.receives)
      *locations++ = layer.expose(arrays[part.target]).value_or(0);
    layer.synchronize();
  }

  void move(const Addresses &arrays, const std::uint64_t *peerLocations) override {
    for (std::size_t k = 0; k < copies.size(); ++k)
      copies[k]->put(link.peer, peerLocations[k], arrays[link.sends[k].source]);
    if (!copies.empty())
      layer.flush(link.peer);
  }

private:
  OneSided &layer;
  const PeerLink &link;
  std::vector<std::unique_ptr<RemoteCopy>> copies;
};

BackEndKind shmemBackEnd() { return BackEndKind::Shmem; }

template <BackEndKind (*kind)()>
struct MethodOver {
  static std::unique_ptr<Slots> makeSlots(const Route &route, int peer, SlotLayout outgoing,
                                          SlotLayout incoming) {
    auto slots = std::make_unique<RemoteSlots>(*oneSided(kind()), peer, outgoing, incoming);
    if (slots->location() == 0)
      *route.obstacle =
          kind() == BackEndKind::Mpi ? "MPI_Win_attach failed" : "the symmetric heap is full";
    return slots;
  }

  static std::unique_ptr<DirectAccess> makeAccess(const Route & /*route*/, const PeerLink &link) {
    return std::make_unique<Put>(*oneSided(kind()), link);
  }

  static std::unique_ptr<Exchange> create(const Route &route) {
    return route.options.has(Option::DirectPuts) ? makeDirectExchange(route, makeSlots, makeAccess)
                                                 : makeMailboxExchange(route, makeSlots);
  }

  static std::string prepare() {
    startOneSided(kind());
    if (OneSided *layer = oneSided(kind()))
      layer->placeArrays();
    return whyNoOneSided(kind());
  }

  static Method named(std::string_view name) {
    Method method{name, {Option::DirectPuts, Option::Barriers}, create};
    method.prepare = prepare;
    return method;
  }
};

} // namespace

extern const Method rdmaMethod = MethodOver<chosenBackEnd>::named("rdma");
extern const Method shmemMethod = MethodOver<shmemBackEnd>::named("shmem");

} // namespace penumbra::runtime
