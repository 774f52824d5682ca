#include "runtime/safety/StaleShadows.h"

#include "runtime/safety/Reruns.h"
#include "runtime/safety/Verifier.h"
#include "runtime/tiling/Queue.h"

#include <thread>

namespace penumbra::runtime {
namespace {

struct Suspicion {
  std::vector<Suspect> suspects; ///< of the nest that is beginning
  std::thread::id mainThread = std::this_thread::get_id();
};

/// Null on other threads than the one that started XMP, and while XMP is not running.
Suspicion *suspicionOfThisThread() {
  auto *suspicion = findService<Suspicion>();
  return suspicion && std::this_thread::get_id() == suspicion->mainThread ? suspicion : nullptr;
}

/// The site itself counts the suspect runs of its nest.
std::uintptr_t nextSuspectRun(const Site &site) {
  return reinterpret_cast<std::uintptr_t>(site.cache) + 1;
}

/// The first four, and the powers of 4.
bool isVerified(std::uintptr_t run) { return run <= 4 || ((run & (run - 1)) == 0 && run % 3 == 1); }

/// Makes every shadow a suspect. Arrays of one name and layout are told apart by their order.
void suspectAll(std::vector<Suspect> &suspects) {
  std::map<std::uint64_t, int> namesakes;
  for (const ArrayRecord *record : recordsWithShadow()) {
    const std::uint64_t name =
        hashCombine(std::hash<std::string_view>()(record->name), record->layout.hash());
    const std::uint64_t identity = hashCombine(name, namesakes[name]++);
    if (!record->shadow.hasOwnValues)
      suspects.push_back(
          {unlisted, record->name, record, true, hashCombine(identity, record->shadow.changes)});
  }
}

/// A nest that updates elements in place may be a stage of a pipeline, whose shadow the program
/// fills with values that the owner has yet to compute, as seen from here. The translator has left
/// out such reads where it is the same name that is written.
bool isWrittenByOtherName(const xmprt_nest_array *first, const xmprt_nest_array *last,
                          const xmprt_nest_array &read) {
  return std::any_of(first, last, [&](const xmprt_nest_array &array) {
    return &array != &read && (array.flags & XMPRT_NEST_WRITES) != 0 &&
           array.field.data == read.field.data;
  });
}

xmprt_layers staleLayers(ShadowState &shadow, bool isAwaited) {
  if (shadow.arriving != 0 && !isPending(shadow.asyncId))
    shadow.arriving = 0;
  const xmprt_layers fresh =
      shadow.isExposed ? 0 : shadow.filled & ~(isAwaited ? 0 : shadow.arriving);
  return shadow.hasOwnValues ? 0 : shadow.declared & ~fresh;
}

} // namespace

void startStaleShadowChecks() {
  startService<Suspicion>();
  startService<Verifier>();
  startReruns();
}

} // namespace penumbra::runtime

using namespace penumbra::runtime;

int xmprt_begin_nest(xmprt_site *site, int count, const xmprt_nest_array *arrays,
                     xmprt_rerun_kind rerun) {
  Suspicion *suspicion = suspicionOfThisThread();
  if (!suspicion)
    return 0;
  std::vector<Suspect> &suspects = suspicion->suspects;
  suspects.clear();
  if (rerun != XMPRT_NO_RERUN && !areRerunsPossible())
    rerun = XMPRT_NO_RERUN;
  const std::uintptr_t run = nextSuspectRun(*site);
  if (rerun == XMPRT_RERUN_OF_ALL && isVerified(run))
    suspectAll(suspects);
  for (int k = 0; k < count; ++k) {
    const auto &[field, reads, mayRead, flags] = arrays[k];
    auto &array = static_cast<Array &>(*field.array);
    const void *data = const_cast<const void *>(field.data);
    const ArrayRecord *record = recordOf(data);
    if (record && array.layout && !isMadeFor(*record, array))
      record = adoptStorage(site, array, data);
    if (!record || !array.layout)
      continue;
    ShadowState &shadow = record->shadow;
    shadow.isExposed |= (flags & XMPRT_EXPOSED) != 0;
    const xmprt_layers stale = staleLayers(shadow, (flags & XMPRT_AWAITED) != 0);
    const bool needsRerun = (mayRead & stale) != 0 && rerun == XMPRT_RERUN_OF_NAMED;
    if (needsRerun ||
        ((reads & stale) != 0 && !isWrittenByOtherName(arrays, arrays + count, arrays[k])))
      suspects.push_back({k, array.object.name, record, needsRerun, shadow.changes});
    if ((flags & XMPRT_NEST_WRITES) != 0)
      shadow.noteWrite((flags & XMPRT_SETS_SHADOW) != 0);
  }
  if (suspects.empty() && rerun != XMPRT_RERUN_OF_ALL)
    return 0;
  site->cache = reinterpret_cast<void *>(run); // NOLINT(performance-no-int-to-ptr)
  if (!isVerified(run))
    return 0;
  const std::size_t place = hashCombine(std::hash<std::string_view>()(site->file), site->line);
  for (Suspect &suspect : suspects)
    suspect.key = hashCombine(hashCombine(hashCombine(place, run), suspect.number), suspect.key);
  return 1;
}

void xmprt_verify_shadows(const xmprt_site *site, const int *table, const xmprt_index *values) {
  runQueue();
  const AtSite at(site);
  service<Verifier>().verify(site, service<Suspicion>().suspects, ReadTable(table, values));
}

void xmprt_note_plain_write(xmprt_array *descriptor, int dimension, xmprt_index index) {
  auto &array = static_cast<Array &>(*descriptor);
  if (!suspicionOfThisThread() || !array.layout || index < 0 ||
      index >= array.layout->dimension(dimension).extent)
    return;
  const LocalSection section = array.layout->sectionOf(array.nodes().node);
  if (section.owned[dimension].contains(index) || !section.stored[dimension].contains(index))
    return;
  service<Verifier>().exempt(*array.layout);
  array.quiet[dimension] = {array.stored[dimension].first, array.stored[dimension].end};
}
