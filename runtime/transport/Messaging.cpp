#include "runtime/transport/Messaging.h"

#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"

#include <map>
#include <vector>

namespace penumbra::runtime {
namespace {

struct TagPool {
  int next = FirstLeasedTag;
  std::vector<int> returned;
};

struct Messaging {
  Communicator communicator = duplicateEntire();
  std::map<int, TagPool> tagsByPeer;
};

} // namespace

void startMessaging() { startService<Messaging>(); }

MPI_Comm messageCommunicator() { return service<Messaging>().communicator; }

TagLease::TagLease(int peer) : peer(peer) {
  TagPool &pool = service<Messaging>().tagsByPeer[peer];
  if (!pool.returned.empty()) {
    tag = pool.returned.back();
    pool.returned.pop_back();
    return;
  }
  if (pool.next >= world().largestTag)
    fail(nullptr, "the schedules shared with rank {} have used up MPI's {} tags", peer,
         world().largestTag);
  tag = std::exchange(pool.next, pool.next + 2);
}

TagLease::~TagLease() { service<Messaging>().tagsByPeer[peer].returned.push_back(tag); }

} // namespace penumbra::runtime
