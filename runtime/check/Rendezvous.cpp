#include "runtime/check/Rendezvous.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <map>
#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

enum Tag { wordTag, probeTag };
constexpr double secondsBeforeProbing = 1, secondsBetweenLooks = 0.05;

/// "the 'barrier' at heat.c:12 on ranks 0 to 3", cut to a fixed size.
using Word = std::array<char, 512>;

struct Rendezvous {
  Communicator communicator = duplicateEntire();
  std::map<int, std::uint64_t> wordsTo, wordsFrom; // by rank
  std::list<std::string> probesSent;               // MPI may still be reading them
};

class Meeting final : public Operation {
public:
  Meeting(const Site *site, const char *directive, const NodeSet &set, int position, bool blocks)
      : site(site), previous(set[(position + set.size() - 1) % set.size()]), blocks(blocks) {
    fmt::format("the '{}' at {} on {}", directive, describe(site), set.describe())
        .copy(mine.data(), mine.size() - 1);
    const int next = set[(position + 1) % set.size()];
    ++service<Rendezvous>().wordsTo[next];
    MPI_Irecv(theirs.data(), theirs.size(), MPI_CHAR, previous, wordTag,
              service<Rendezvous>().communicator, &requests[0]);
    MPI_Isend(mine.data(), static_cast<int>(std::strlen(mine.data())), MPI_CHAR, next, wordTag,
              service<Rendezvous>().communicator, &requests[1]);
  }

  bool progress() override {
    int complete = 0;
    MPI_Testall(requests.size(), requests.data(), &complete, MPI_STATUSES_IGNORE);
    if (complete && mine != theirs)
      fail(site,
           "the nodes have reached different directives: rank {} is at {}, but rank {} is at {}",
           world().rank, mine.data(), previous, theirs.data());
    if (!complete && blocks && now() >= nextProbe)
      probe();
    return complete != 0;
  }

  int awaitedRank() const override { return previous; }

private:
  void send(nlohmann::json waits) const {
    waits.push_back({{"rank", world().rank}, {"awaits", awaitedWord}, {"at", mine.data()}});
    const std::string &text = service<Rendezvous>().probesSent.emplace_back(
        waits.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    Request request;
    MPI_Isend(text.data(), mpiCount(text.size()), MPI_CHAR, previous, probeTag,
              service<Rendezvous>().communicator, request.out());
  }

  void probe() {
    nextProbe = now() + secondsBetweenLooks;
    if (!std::exchange(hasProbed, true))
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
    if (waits.back()["awaits"] <= service<Rendezvous>().wordsTo[waits.back()["rank"].get<int>()])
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
  int previous;
  bool blocks, hasProbed = false;
  std::uint64_t awaitedWord = ++service<Rendezvous>().wordsFrom[previous];
  double nextProbe = now() + secondsBeforeProbing;
  Word mine{}, theirs{};
  std::array<MPI_Request, 2> requests{};
};

} // namespace

void startRendezvous() { startService<Rendezvous>(); }

void meetAt(const Site *site, const char *directive, const NodeSet &set, bool blocks) {
  const int position = set.positionOf(world().rank);
  if (set.size() < 2 || position == NodeSet::absent || !findService<Rendezvous>())
    return;
  auto meeting = std::make_shared<Meeting>(site, directive, set, position, blocks);
  if (blocks)
    complete(site, *meeting);
  else
    addBackground(site, std::move(meeting));
}

} // namespace penumbra::runtime
