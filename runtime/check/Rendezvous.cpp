#include "runtime/check/Rendezvous.h"

#include "runtime/base/Host.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/transport/SharedSlots.h"
#include "xmprt/check.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <map>
#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

constexpr int probeTag = 0;
constexpr double secondsBeforeProbing = 1, secondsBetweenLooks = 0.05;

/// "the 'barrier' at heat.c:12 on ranks 0 to 3"
struct Description {
  std::string text;
  std::size_t hash;
};

/// The text is read only if the hashes differ.
struct Word {
  std::size_t hash;
  std::uint64_t bits;
  std::array<char, 480> text;
};

/// Between hosts, where every word spills into an MPI message.
class NoSlots final : public Slots {
  std::uint64_t location() const override { return 0; }
  const std::byte *connect(std::uint64_t /*peerLocation*/) override { return nullptr; }
  std::byte *reserve(int /*slot*/) override { return nullptr; }
  void stamp(int /*slot*/, Stamp /*value*/) override {}
};

struct Neighbour {
  explicit Neighbour(int rank)
      : channel(rank, slotsFor(rank), layout(), /*overlapping=*/true, MeetingHandshakeTag) {}

  static SlotLayout layout() { return SlotLayout::forShortMessages(sizeof(Word)); }
  static std::unique_ptr<Slots> slotsFor(int rank) {
    if (hostSharesMemory() && isOnThisHost(rank))
      return std::make_unique<SharedSlots>(rank, layout(), /*streaming=*/false);
    return std::make_unique<NoSlots>();
  }

  Channel channel;
  std::uint64_t wordsSent = 0;
};

struct Rendezvous {
  std::shared_ptr<const Description> describeMeeting(const Site *site, const char *directive,
                                                     const NodeSet &set) {
    Last &last = lastAt[site];
    if (last.directive != directive || last.set != set || last.file != site->file ||
        last.line != site->line) {
      std::string text =
          fmt::format("the '{}' at {} on {}", directive, describe(site), set.describe())
              .substr(0, sizeof(Word::text) - 1);
      const std::size_t hash = std::hash<std::string>()(text);
      last = {directive, site->file, site->line, set,
              std::make_shared<Description>(Description{std::move(text), hash})};
    }
    return last.description;
  }

  struct Last {
    const char *directive, *file;
    int line;
    NodeSet set;
    std::shared_ptr<const Description> description;
  };

  Communicator communicator = duplicateEntire();
  std::map<int, Neighbour> neighbours; // by rank
  std::unordered_map<const Site *, Last> lastAt;
  std::list<std::string> probesSent; // MPI may still be reading them
};

/// One word to and from each of the members that stand `distance` away in the ring.
class Meeting final : public Operation {
public:
  Meeting(const Site *site, const char *directive, const NodeSet &set, bool blocks,
          std::uint64_t bits = 0, int distance = 1)
      : site(site), mine(service<Rendezvous>().describeMeeting(site, directive, set)),
        blocks(blocks), bits(bits) {
    const int position = set.positionOf(world().rank), size = set.size();
    const int next = set[(position + distance) % size],
              previous = set[(position + size - distance) % size];
    tell(next);
    if (previous != next)
      tell(previous);
  }

  std::uint64_t heardBits() const { return bits; }

  bool progress() override {
    // Both are looked at, since one that has come may show why the other never will.
    for (int k = awaitedCount - 1; k >= 0; --k)
      if (hear(awaited[k]))
        awaited[k] = awaited[--awaitedCount];
    constexpr unsigned pollsBetweenClocks = 16;
    if (awaitedCount > 0 && blocks && ++polls % pollsBetweenClocks == 0)
      probeIfDue();
    return awaitedCount == 0;
  }

  int awaitedRank() const override { return awaited[0].channel->peer(); }

private:
  struct Awaited {
    Channel *channel;
    std::uint64_t number;
    bool isProbed;
  };

  void tell(int rank) {
    Neighbour &neighbour = service<Rendezvous>().neighbours.try_emplace(rank, rank).first->second;
    const std::size_t length = mine->text.size() + 1;
    std::byte *word = neighbour.channel.reserve(static_cast<Index>(offsetof(Word, text) + length));
    std::memcpy(word + offsetof(Word, text), mine->text.c_str(), length);
    std::memcpy(word + offsetof(Word, hash), &mine->hash, sizeof mine->hash);
    std::memcpy(word + offsetof(Word, bits), &bits, sizeof bits);
    neighbour.wordsSent = neighbour.channel.announce();
    awaited[awaitedCount++] = {&neighbour.channel, neighbour.wordsSent, false};
  }

  bool hear(const Awaited &from) {
    const auto *word = reinterpret_cast<const Word *>(from.channel->peek(from.number));
    if (!word)
      return false;
    if (word->hash != mine->hash)
      fail(site,
           "the nodes have reached different directives: rank {} is at {}, but rank {} is at {}",
           world().rank, mine->text, from.channel->peer(), word->text.data());
    bits |= word->bits;
    from.channel->take();
    return true;
  }

  void send(nlohmann::json waits) const {
    waits.push_back({{"rank", world().rank}, {"awaits", awaited[0].number}, {"at", mine->text}});
    const std::string &text = service<Rendezvous>().probesSent.emplace_back(
        waits.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    Request request;
    MPI_Isend(text.data(), mpiCount(text.size()), MPI_CHAR, awaitedRank(), probeTag,
              service<Rendezvous>().communicator, request.out());
  }

  void probeIfDue() {
    if (!nextProbe)
      nextProbe = now() + secondsBeforeProbing;
    if (now() < *nextProbe)
      return;
    nextProbe = now() + secondsBetweenLooks;
    if (!std::exchange(awaited[0].isProbed, true))
      send(nlohmann::json::array());
    int arrived = 0, length = 0;
    MPI_Status status;
    while (
        MPI_Iprobe(MPI_ANY_SOURCE, probeTag, service<Rendezvous>().communicator, &arrived, &status),
        arrived) {
      MPI_Get_count(&status, MPI_CHAR, &length);
      std::string text(length, ' ');
      MPI_Recv(text.data(), length, MPI_CHAR, status.MPI_SOURCE, probeTag,
               service<Rendezvous>().communicator, MPI_STATUS_IGNORE);
      passOn(nlohmann::json::parse(text));
    }
  }

  void passOn(const nlohmann::json &waits) const {
    // A probe may have lain here since before its sender got the word that it was waiting for.
    const std::map<int, Neighbour> &neighbours = service<Rendezvous>().neighbours;
    const auto sender = neighbours.find(waits.back()["rank"].get<int>());
    if (sender != neighbours.end() && waits.back()["awaits"] <= sender->second.wordsSent)
      return;
    const auto own = std::find_if(waits.begin(), waits.end(),
                                  [](const auto &wait) { return wait["rank"] == world().rank; });
    if (own == waits.end())
      return send(waits);
    std::string circle;
    for (auto wait = own; wait != waits.end(); ++wait)
      circle += fmt::format("; rank {} is at {}", (*wait)["rank"].get<int>(),
                            (*wait)["at"].get<std::string>());
    fail(site, "the nodes wait for each other at different directives{}", circle);
  }

  const Site *site;
  std::shared_ptr<const Description> mine;
  bool blocks;
  std::uint64_t bits;
  std::array<Awaited, 2> awaited{};
  int awaitedCount = 0;
  unsigned polls = 0;
  std::optional<double> nextProbe;
};

bool hasOthersToMeet(const NodeSet &set) {
  return set.size() > 1 && set.contains(world().rank) && findService<Rendezvous>();
}

} // namespace

void startRendezvous() { startService<Rendezvous>(); }

void meetAt(const Site *site, const char *directive, const NodeSet &set, bool blocks) {
  if (!hasOthersToMeet(set))
    return;
  Meeting meeting(site, directive, set, blocks);
  if (blocks)
    complete(site, meeting);
  else
    addBackground(site, std::make_shared<Meeting>(std::move(meeting)));
}

// After the words at distance d, a node has heard from 3 d members around it.
std::uint64_t meetAndTell(const Site *site, const char *directive, const NodeSet &set,
                          std::uint64_t bits) {
  for (int distance = 1; distance < set.size() && hasOthersToMeet(set); distance *= 3) {
    Meeting meeting(site, directive, set, /*blocks=*/true, bits, distance);
    complete(site, meeting);
    bits = meeting.heardBits();
  }
  return bits;
}

bool mayWait() { return (programNeeds() & XMPRT_RECEIVES_MESSAGES) == 0; }

} // namespace penumbra::runtime
