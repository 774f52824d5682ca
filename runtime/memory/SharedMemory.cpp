#include "runtime/memory/SharedMemory.h"

#include "runtime/base/Host.h"
#include "runtime/base/Runtime.h"
#include "runtime/memory/PeerSegments.h"

#include <system_error>

namespace penumbra::runtime {
namespace {

/// Returns the reason if `action` fails, or else nothing.
template <typename Action>
std::string attempt(Action action) {
  try {
    action();
    return {};
  } catch (const std::system_error &error) {
    return error.what();
  }
}

struct SharedMemory {
  SharedMemory() {
    SegmentName own;
    problem = attempt([&] { own = createOwnSegment(); });
    const std::vector<SegmentName> names = gatherFromAll(hostCommunicator(), own);
    for (std::size_t k = 0; k < names.size() && problem.empty(); ++k)
      problem = attempt([&] { addPeerSegment(hostRanks()[k], names[k]); });
    if (!holdsOnAll(hostCommunicator(), problem.empty()) && problem.empty())
      problem = "another rank of this host cannot share memory";
  }
  ~SharedMemory() { dropPeerSegments(); }

  std::string problem;
};

} // namespace

void startSharedMemory() { startService<SharedMemory>(); }

bool hostSharesMemory() { return findService<SharedMemory>() && whyNoSharedMemory().empty(); }
const std::string &whyNoSharedMemory() { return service<SharedMemory>().problem; }

} // namespace penumbra::runtime
