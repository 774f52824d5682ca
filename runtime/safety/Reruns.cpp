#include "runtime/safety/Reruns.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Threads.h"
#include "runtime/safety/Rerun.h"
#include "runtime/safety/Verifier.h"
#include "runtime/tiling/Queue.h"

#include <set>

namespace penumbra::runtime {
namespace {

constexpr Index mostSavedBytes = Index{1} << 28;
/// A nest's first rerun is always made, and so is one that saves no more than this.
constexpr Index negligibleBytes = Index{1} << 14;
constexpr double shareOfTime = 0.002; // of the run, for the others
constexpr double secondsToWait = 1;

class Reruns {
public:
  void begin(const Site *site, std::list<HeldCells> differing,
             std::vector<Rerun::WrittenArray> written) {
    Index bytes = 0;
    for (const Rerun::WrittenArray &array : written)
      bytes += array.part.bytes();
    began = now();
    const bool isFirst = tried.insert(site).second;
    if (bytes > mostSavedBytes ||
        (!isFirst && bytes > negligibleBytes && seconds > shareOfTime * began))
      return;
    // No exchange may touch the arrays while they are put back.
    waitUntil(site, [&] { return progressPending() || now() > began + secondsToWait; });
    if (!progressPending())
      return;
    values = std::move(differing);
    std::vector<StaleCell> cells;
    for (const HeldCells &some : values)
      for (const StaleCell &cell : some.staleCells())
        cells.push_back(cell);
    try {
      current.emplace(site, std::move(cells), std::move(written));
    } catch (const std::bad_alloc &) {
      end(); // the program itself fits, and nothing has been changed yet
    }
  }

  void end() {
    current.reset();
    values.clear();
    seconds += now() - began;
  }

  std::optional<Rerun> current;

private:
  std::list<HeldCells> values; // that the cells of the current rerun point at
  std::set<const Site *> tried;
  double began = 0, seconds = 0;
};

Rerun &currentRerun() { return service<Reruns>().current.value(); }

} // namespace

bool areRerunsPossible() {
  return (programNeeds() & (XMPRT_NEEDS_REMOTE | XMPRT_NEEDS_IMAGES | XMPRT_RECEIVES_MESSAGES)) ==
         0;
}

void startReruns() { startService<Reruns>(); }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

int xmprt_begin_rerun(const xmprt_site *site, int count, const xmprt_written_array *arrays) {
  std::list<HeldCells> differing = service<Verifier>().takeDiffering();
  if (differing.empty() || isInParallelRegion())
    return 0;
  std::vector<Rerun::WrittenArray> written;
  for (int k = 0; k < count; ++k) {
    const auto &[field, numberCount, numbers] = arrays[k];
    const ArrayRecord *record = recordOf(const_cast<const void *>(field.data));
    if (!record)
      return 0;
    written.push_back({StoredArray(*record, ""), {numbers, numbers + numberCount}});
  }
  auto &reruns = service<Reruns>();
  reruns.begin(site, std::move(differing), std::move(written));
  return reruns.current ? 1 : 0;
}

void xmprt_save_variable(const void *variable, std::size_t size) {
  currentRerun().save(variable, size);
}

void xmprt_restore_variable(void *variable, std::size_t size) {
  currentRerun().restore(variable, size);
}

void xmprt_add_result(const void *variable, std::size_t size, xmprt_type type) {
  currentRerun().addResult(variable, static_cast<Index>(size), type);
}

int xmprt_repeat_nest(void) {
  runQueue();
  if (currentRerun().repeats())
    return 1;
  service<Reruns>().end();
  return 0;
}
