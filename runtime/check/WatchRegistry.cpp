// Which watch belongs to which storage, and the doubts that are still open when XMP ends.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/base/Runtime.h"
#include "runtime/check/Watch.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

namespace penumbra::runtime {
namespace {

constexpr std::size_t mostPlainBuffers = 4096;

std::atomic<std::uint64_t> deaths{0};
std::mutex &mutex = *new std::mutex;

struct Watches {
  std::map<const void *, std::shared_ptr<Watch>> ofPlainBuffers;
  std::vector<std::shared_ptr<Watch::Doubt>> doubts;

  ~Watches() {
    for (const auto &doubt : doubts)
      if (doubt->site)
        failWith(doubt->site, doubt->message);
  }
};

} // namespace

std::shared_ptr<Watch> watchOf(const Site *site, const xmprt_field &field) {
  const std::lock_guard lock(mutex);
  const BoundArray array = bind(site, field);
  const ArrayRecord *record = recordOf(array.data);
  const bool isAllocated = record && record->layout.rank() == array.layout.rank() &&
                           record->elementSize == array.element.size;
  if (!isAllocated && localService<Watches>().ofPlainBuffers.size() > mostPlainBuffers)
    localService<Watches>().ofPlainBuffers.clear();
  std::shared_ptr<Watch> &watch =
      isAllocated ? record->watch : localService<Watches>().ofPlainBuffers[array.data];
  if (!watch || watch->layout != array.layout || watch->nodes != array.nodes ||
      watch->elementSize != array.element.size)
    watch = std::make_shared<Watch>(array);
  return watch;
}

Watch::~Watch() { ++deaths; }

std::uint64_t Watch::generation() { return deaths.load(std::memory_order_relaxed); }

void Watch::raiseDoubt(const Site *site, const std::string &message) {
  const std::lock_guard lock(mutex);
  *doubt = {site, message};
  auto &doubts = localService<Watches>().doubts;
  doubts.erase(std::remove_if(doubts.begin(), doubts.end(), [](const auto &d) { return !d->site; }),
               doubts.end());
  doubts.push_back(doubt);
}

} // namespace penumbra::runtime
