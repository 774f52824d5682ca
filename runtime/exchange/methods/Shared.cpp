// `shared`: loads and stores between the ranks of one host. ChannelExchanges.h has the protocols.
//
//   copy=mailbox:  edge --pack--> the sender's slot --unpack--> halo
//     streaming:   edge --pack--> buffer --past the caches--> the sender's slot --unpack--> halo
//   copy=direct:   edge ----------the receiver copies---------> halo
//
// A rank writes only its own memory: its slots, its stamps and its halo. Where two cores share no
// cache, lines change hands more slowly than they come from main memory, and streaming wins.
#include "runtime/base/Host.h"
#include "runtime/exchange/methods/ChannelExchanges.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/transport/SharedSlots.h"

namespace penumbra::runtime {
namespace {

class Pull final : public DirectAccess {
public:
  Pull(const Route &route, const PeerLink &link)
      : link(link), copier(Copier::pulling(link.receives, *route.threading)),
        offsets(link.receives.size(), notShared), sources(link.receives.size()) {}

  std::size_t offered() const override { return link.sends.size(); }
  std::size_t needed() const override { return link.receives.size(); }

  void locate(const Addresses &arrays, std::uint64_t *locations) const override {
    for (const ArrayPart &part : link.sends)
      *locations++ = sharedOffsetOf(arrays[part.source]);
  }

  void move(const Addresses &arrays, const std::uint64_t *peerLocations) override {
    for (std::size_t k = 0; k < sources.size(); ++k)
      if (std::exchange(offsets[k], peerLocations[k]) != peerLocations[k])
        sources[k] = requirePeerAddress(link.peer, offsets[k]);
    copier.copy(arrays, sources);
  }

private:
  const PeerLink &link;
  Copier copier;
  std::vector<SharedOffset> offsets; // as in the last call
  Addresses sources;
};

std::unique_ptr<Slots> makeSlots(const Route &route, int peer, SlotLayout outgoing,
                                 SlotLayout /*incoming*/) {
  auto slots = std::make_unique<SharedSlots>(peer, outgoing, route.options.has(Option::Streaming));
  if (slots->location() == notShared)
    *route.obstacle = fmt::format("cannot allocate {} bytes of shared memory", outgoing.bytes());
  return slots;
}

std::unique_ptr<DirectAccess> makeAccess(const Route &route, const PeerLink &link) {
  return std::make_unique<Pull>(route, link);
}

std::unique_ptr<Exchange> create(const Route &route) {
  return route.options.has(Option::DirectCopy) ? makeDirectExchange(route, makeSlots, makeAccess)
                                               : makeMailboxExchange(route, makeSlots);
}

std::string prepare() {
  return hostSharesMemory() || hostRanks().size() == 1 ? std::string() : whyNoSharedMemory();
}

} // namespace

extern const Method sharedMethod{"shared",
                                 {Option::DirectCopy, Option::Streaming},
                                 create,
                                 /*withinHostOnly=*/true,
                                 /*collective=*/false,
                                 /*servesAsync=*/nullptr,
                                 prepare};

} // namespace penumbra::runtime
