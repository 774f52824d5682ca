// `rdma`: one-sided puts, with flags between neighbours and no fence. ChannelExchanges.h has the
// protocols.
//
//   puts=packed:  edge --pack--> buffer --put--> the receiver's slot --unpack--> halo
//   puts=direct:  edge -------------------put----------------------------------> halo
//
// A stamp is signalled only after a flush of the puts that it announces.
#include "runtime/onesided/OneSided.h"
#include "runtime/reflect/methods/ChannelExchanges.h"

namespace penumbra::runtime {
namespace {

class RemoteSlots final : public Medium {
public:
  RemoteSlots(int peer, SlotLayout outgoing, SlotLayout incoming)
      : peer(peer), outgoing(outgoing), slots(allocateBuffer(incoming.bytes())),
        buffer(allocateBuffer(outgoing.room())), own(layer.expose(slots->data).value_or(0)) {}

  std::uint64_t location() const override { return own; }
  bool needsPeerToSend() const override { return true; }

  const std::byte *connect(std::uint64_t peerLocation) override {
    remote = peerLocation;
    return slots->data;
  }

  std::byte *draft(int /*slot*/) override { return remote != 0 ? buffer->data : nullptr; }

  bool deliver(int slot, Index bytes) override {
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
  OneSided &layer = *oneSided();
  int peer;
  SlotLayout outgoing;
  SharedBlock slots, buffer;
  RemoteAddress own, remote = 0;
  bool unflushed = false;
};

class Put final : public DirectAccess {
public:
  explicit Put(const PeerLink &link) : link(link) {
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
  OneSided &layer = *oneSided();
  const PeerLink &link;
  std::vector<std::unique_ptr<RemoteCopy>> copies;
};

std::unique_ptr<Medium> makeMedium(const Route &route, int peer, SlotLayout outgoing,
                                   SlotLayout incoming) {
  auto slots = std::make_unique<RemoteSlots>(peer, outgoing, incoming);
  if (slots->location() == 0)
    *route.obstacle = "MPI_Win_attach failed";
  return slots;
}

std::unique_ptr<DirectAccess> makeAccess(const Route & /*route*/, const PeerLink &link) {
  return std::make_unique<Put>(link);
}

std::unique_ptr<Exchange> create(const Route &route) {
  if (!oneSided())
    fail(nullptr, "the method rdma cannot work here: {}", whyNoOneSided());
  return route.options.has(Option::DirectPuts) ? makeDirectExchange(route, makeMedium, makeAccess)
                                               : makeMailboxExchange(route, makeMedium);
}

} // namespace

extern const Method rdmaMethod{"rdma", {Option::DirectPuts, Option::Barriers}, create};

} // namespace penumbra::runtime
