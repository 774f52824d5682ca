// `post` and `wait`. A post may wait for long, among thousands, so it is an MPI message.
#include "runtime/arrays/Reference.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/coarray/Images.h"

#include <deque>

namespace penumbra::runtime {
namespace {

class Posts {
public:
  Posts() = default;
  Posts(const Posts &) = delete;
  Posts &operator=(const Posts &) = delete;

  /// Receives the posts that nobody has waited for.
  ~Posts() {
    std::int64_t due = 0;
    MPI_Reduce_scatter_block(sentTo.data(), &due, 1, MPI_INT64_T, MPI_SUM, channel);
    while (received < due)
      receive();
    for (Sent &post : underWay)
      MPI_Wait(post.request.address(), MPI_STATUS_IGNORE);
  }

  void send(int rank, int tag) {
    Sent &post = underWay.emplace_back();
    post.tag = tag;
    MPI_Isend(&post.tag, 1, MPI_INT, rank, 0, channel, post.request.out());
    ++sentTo[rank];
    for (int complete = 1; complete && !underWay.empty();) {
      MPI_Test(underWay.front().request.address(), &complete, MPI_STATUS_IGNORE);
      if (complete)
        underWay.pop_front();
    }
  }

  /// Consumes the oldest post that matches. `examined` counts those that are known not to.
  bool take(int rank, Index tag, std::size_t &examined) {
    for (; examined < waiting.size() || receive(); ++examined) {
      const Received &post = waiting[examined];
      if ((rank == unknownRank || post.rank == rank) && (tag == XMPRT_NONE || post.tag == tag)) {
        waiting.erase(waiting.begin() + static_cast<std::ptrdiff_t>(examined));
        return true;
      }
    }
    return false;
  }

private:
  struct Sent {
    int tag = 0;
    Request request;
  };
  struct Received {
    int rank, tag;
  };

  bool receive() {
    int found = 0, tag = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, 0, channel, &found, &message, &status);
    if (!found)
      return false;
    MPI_Mrecv(&tag, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    waiting.push_back({status.MPI_SOURCE, tag});
    ++received;
    return true;
  }

  Communicator channel = duplicateEntire();
  std::deque<Sent> underWay;
  std::deque<Received> waiting;
  std::vector<std::int64_t> sentTo = std::vector<std::int64_t>(world().size);
  std::int64_t received = 0;
};

int singleNode(const Site *site, const char *directive, const xmprt_ref &node) {
  const NodeSet ranks = Selection(site, node).ranks();
  if (ranks.size() != 1)
    fail(site, "'{}' must name exactly one node, but names {}", directive, ranks.size());
  return ranks[0];
}

} // namespace

void startPosts() { startService<Posts>(); }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_post(const xmprt_site *site, const xmprt_ref *node, xmprt_index tag) {
  const int rank = singleNode(site, "post", *node);
  images(site).fence();
  const std::lock_guard lock(libraryMutex());
  const AtSite at(site);
  service<Posts>().send(rank, static_cast<int>(tag));
}

void xmprt_wait(const xmprt_site *site, const xmprt_ref *node, xmprt_index tag) {
  const int rank = node ? singleNode(site, "wait", *node) : unknownRank;
  Images &all = images(site);
  all.fence();
  std::size_t examined = 0;
  all.await(site, rank, false, [&] {
    const std::lock_guard lock(libraryMutex());
    const AtSite at(site);
    return service<Posts>().take(rank, tag, examined);
  });
  all.refresh();
}
