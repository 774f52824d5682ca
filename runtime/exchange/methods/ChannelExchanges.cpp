#include "runtime/exchange/methods/ChannelExchanges.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

struct Mailbox {
  Mailbox(const Route &route, const PeerLink &link, SlotsFactory makeSlots)
      : packer(Copier::packing(link.sends, *route.threading)),
        unpacker(Copier::unpacking(link.receives, *route.threading)),
        channel(
            link.peer,
            makeSlots(route, link.peer, SlotLayout(packer.bytes()), SlotLayout(unpacker.bytes())),
            SlotLayout(unpacker.bytes()), route.style.async) {}

  Copier packer, unpacker;
  Channel channel;
};

/// Siblings share their mailboxes, whose channels keep the calls in order.
class MailboxExchange final : public Exchange {
public:
  MailboxExchange(const Route &route, const PeerLink *first, const PeerLink *last,
                  SlotsFactory makeSlots)
      : async(route.style.async) {
    for (const PeerLink *link = first; link != last; ++link)
      calls.push_back({std::make_shared<Mailbox>(route, *link, makeSlots)});
  }

  void start(const Addresses &addresses) override {
    arrays = &addresses;
    for (Call &call : calls)
      call.step = Step::Unsent;
    send();
  }

  bool progress() override {
    if (anyUnsent)
      send();
    bool complete = true;
    for (Call &call : calls) {
      if (call.step == Step::Sent)
        receive(call);
      complete = complete && call.step == Step::Received;
    }
    return complete;
  }

  int awaitedRank() const override {
    for (const Call &call : calls)
      if (call.step != Step::Received)
        return call.mailbox->channel.peer();
    return unknownRank;
  }

  int messages() const override {
    return static_cast<int>(std::count_if(calls.begin(), calls.end(), [](const Call &call) {
      return call.mailbox->packer.bytes() > 0;
    }));
  }

  std::unique_ptr<Exchange> sibling() const override {
    return std::make_unique<MailboxExchange>(*this);
  }

private:
  enum class Step { Unsent, Delivering, Sent, Received };
  struct Call {
    std::shared_ptr<Mailbox> mailbox;
    Step step = Step::Received;
    std::uint64_t number = 0;
  };

  void send() {
    anyUnsent = false;
    for (Call &call : calls) {
      auto &[packer, unpacker, channel] = *call.mailbox;
      if (call.step != Step::Unsent)
        continue;
      if (!channel.canSendDirectly() && !async) {
        anyUnsent = true;
        continue;
      }
      packer.pack(channel.reserve(packer.bytes()), *arrays);
      call.step = Step::Delivering;
      if (!channel.deliver())
        announce(call);
    }
    for (Call &call : calls)
      if (call.step == Step::Delivering)
        announce(call);
  }

  static void announce(Call &call) {
    call.number = call.mailbox->channel.announce();
    call.step = Step::Sent;
  }

  void receive(Call &call) const {
    if (const std::byte *message = call.mailbox->channel.peek(call.number)) {
      call.mailbox->unpacker.unpack(*arrays, message);
      call.mailbox->channel.take();
      call.step = Step::Received;
    }
  }

  bool async;
  std::vector<Call> calls;
  const Addresses *arrays = nullptr;
  bool anyUnsent = false;
};

/// The direct protocol on one link.
class DirectLink {
public:
  DirectLink(const Route &route, const PeerLink &link, SlotsFactory makeSlots,
             AccessFactory makeAccess)
      : route(route), link(link), makeSlots(makeSlots), access(makeAccess(route, link)),
        channel(link.peer,
                makeSlots(route, link.peer, SlotLayout(bytesFor(access->offered())),
                          SlotLayout(bytesFor(access->needed()))),
                SlotLayout(bytesFor(access->needed())), /*overlapping=*/false) {}

  int peer() const { return link.peer; }
  bool complete() const { return step == Step::Complete; }

  void start(const Addresses &arrays) {
    step = Step::Unready;
    sayReady(arrays);
  }

  void progress(const Addresses &arrays) {
    if (step == Step::Unready)
      sayReady(arrays);
    if (step == Step::AwaitingReady)
      moveIfReady(arrays);
    if (step == Step::AwaitingDone && channel.peek(number)) {
      channel.take();
      step = Step::Complete;
    }
    if (step == Step::InMailbox && mailbox->progress())
      step = Step::Complete;
  }

private:
  enum class Step { Unready, AwaitingReady, AwaitingDone, InMailbox, Complete };

  static Index bytesFor(std::size_t locations) {
    return static_cast<Index>(locations * sizeof(std::uint64_t));
  }
  static bool allReachable(const std::uint64_t *locations, std::size_t count) {
    return std::find(locations, locations + count, 0) == locations + count;
  }

  void sayReady(const Addresses &arrays) {
    if (!channel.canSendDirectly())
      return;
    auto *locations =
        reinterpret_cast<std::uint64_t *>(channel.reserve(bytesFor(access->offered())));
    access->locate(arrays, locations);
    reachable = allReachable(locations, access->offered());
    channel.deliver();
    number = channel.announce();
    step = Step::AwaitingReady;
  }

  void moveIfReady(const Addresses &arrays) {
    const auto *locations = reinterpret_cast<const std::uint64_t *>(channel.peek(number));
    if (!locations)
      return;
    const bool direct = reachable && allReachable(locations, access->needed());
    if (direct)
      access->move(arrays, locations);
    channel.take();
    if (!direct) {
      useMailbox(arrays);
    } else if (route.options.has(Option::Barriers)) {
      step = Step::Complete;
    } else {
      channel.reserve(0);
      number = channel.announce();
      step = Step::AwaitingDone;
    }
  }

  void useMailbox(const Addresses &arrays) {
    if (!mailbox)
      mailbox = std::make_unique<MailboxExchange>(route, &link, &link + 1, makeSlots);
    mailbox->start(arrays);
    step = Step::InMailbox;
  }

  const Route &route;
  const PeerLink &link;
  SlotsFactory makeSlots;
  std::unique_ptr<DirectAccess> access;
  Channel channel;
  std::unique_ptr<MailboxExchange> mailbox;

  Step step = Step::Complete;
  std::uint64_t number = 0;
  bool reachable = false;
};

class DirectExchange final : public Exchange {
public:
  DirectExchange(const Route &route, SlotsFactory makeSlots, AccessFactory makeAccess)
      : senders(countSenders(route.links)) {
    for (const PeerLink &link : route.links)
      links.push_back(std::make_unique<DirectLink>(route, link, makeSlots, makeAccess));
  }

  void start(const Addresses &addresses) override {
    arrays = &addresses;
    for (const auto &link : links)
      link->start(addresses);
  }

  bool progress() override {
    bool complete = true;
    for (const auto &link : links) {
      link->progress(*arrays);
      complete = complete && link->complete();
    }
    return complete;
  }

  int awaitedRank() const override {
    for (const auto &link : links)
      if (!link->complete())
        return link->peer();
    return unknownRank;
  }

  int messages() const override { return senders; }

  std::unique_ptr<Exchange> sibling() const override {
    fail(nullptr, "a blocking exchange was started again before it had ended");
  }

private:
  std::vector<std::unique_ptr<DirectLink>> links;
  int senders;
  const Addresses *arrays = nullptr;
};

} // namespace

std::unique_ptr<Exchange> makeMailboxExchange(const Route &route, SlotsFactory makeSlots) {
  const PeerLink *first = route.links.data();
  return std::make_unique<MailboxExchange>(route, first, first + route.links.size(), makeSlots);
}

std::unique_ptr<Exchange> makeDirectExchange(const Route &route, SlotsFactory makeSlots,
                                             AccessFactory makeAccess) {
  return std::make_unique<DirectExchange>(route, makeSlots, makeAccess);
}

} // namespace penumbra::runtime
