// What happens before and after a nest: the nodes meet, learn what the owners of their shadow cells
// hold if any of them will need that, and check their boxes.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Runtime.h"
#include "runtime/check/Accesses.h"
#include "runtime/check/Boxes.h"
#include "runtime/check/Rendezvous.h"
#include "runtime/exchange/Executor.h"

namespace penumbra::runtime {
namespace {

/// What the nodes tell each other as they meet. A bit that any sets is set for all.
enum : std::uint64_t { SomeShadowWraps = 1, NoRoomForExecutor = 2 };
/// That a node wants to learn of the field. Those of a very long list share bits.
std::uint64_t bitOfField(int field) { return std::uint64_t{4} << field % 62; }

/// The executors that have run learnings. All the nodes of a learning have it, or none.
class Learnings {
public:
  bool isFull() const { return known.size() >= 256; }

  void run(const Site *site, const std::vector<Watch *> &watches, std::uint64_t agreed) {
    const bool wraps = (agreed & SomeShadowWraps) != 0;
    const NodeSet &present = executingSet();
    addresses.clear();
    for (Watch *watch : watches)
      watch->listLearningAddresses(addresses);
    for (Known &learning : known)
      if (learning.wraps == wraps && learning.present == present &&
          std::equal(learning.arrays.begin(), learning.arrays.end(), watches.begin(),
                     watches.end()))
        return learning.executor->run(site, addresses);

    Known learning{present, wraps, {}, {}};
    Traffic traffic;
    int nextAddress = 0;
    for (const Watch *watch : watches) {
      watch->addLearning(traffic, nextAddress, present, wraps);
      learning.arrays.push_back(
          {watch->layout, watch->nodes, watch->elementSize, watch->isInOrderedNest()});
    }
    const bool isKept = (agreed & NoRoomForExecutor) == 0;
    const MethodId pack = methodNamed("pack"), within = isKept ? methodNamed("shared") : pack;
    learning.executor = std::make_unique<Executor>(traffic, Choice{within, pack, {}, 1}, present,
                                                   CallStyle(), std::make_shared<Meter>());
    learning.executor->run(site, addresses);
    if (isKept)
      known.push_back(std::move(learning));
  }

private:
  struct LearntArray {
    Layout layout;
    NodeSet nodes;
    Index elementSize;
    bool isOrdered;

    bool operator==(const Watch *watch) const {
      return layout == watch->layout && nodes == watch->nodes &&
             elementSize == watch->elementSize && isOrdered == watch->isInOrderedNest();
    }
  };
  struct Known {
    NodeSet present;
    bool wraps;
    std::vector<LearntArray> arrays;
    std::unique_ptr<Executor> executor;
  };

  std::vector<Known> known;
  Addresses addresses;
};

/// A nest may name a pointer that it never uses, before xmp_malloc or after free.
bool hasStorage(const xmprt_field &field) {
  const auto *array = static_cast<const Array *>(field.array);
  return array && array->layout && field.data &&
         (!array->isPointer() || recordOf(const_cast<void *>(field.data)));
}

/// The fields of a nest.
class NestFields {
public:
  NestFields(const Site *site, int count, const xmprt_nest_field *fields)
      : site(site), fields(fields) {
    const std::uint64_t generation = Watch::generation();
    all.clear();
    for (int k = 0; k < count; ++k)
      all.push_back(hasStorage(fields[k].field) ? &findWatch(site, fields[k].field) : nullptr);
    // Another view of the same storage may have replaced one of them.
    for (int k = 0; k < count && Watch::generation() != generation; ++k)
      if (all[k])
        all[k] = held.emplace_back(watchOf(site, fields[k].field)).get();
  }

  const std::vector<Watch *> &watches() const { return all; }
  bool has(int field, unsigned use) const { return (fields[field].uses & use) != 0; }

  /// Of those with a shadow that pass the test.
  template <typename Test>
  std::uint64_t bitsOf(Test test) const {
    std::uint64_t bits = 0;
    for (int k = 0; k < static_cast<int>(all.size()); ++k)
      if (all[k] && all[k]->hasShadow() && test(k))
        bits |= bitOfField(k);
    return bits;
  }

  /// Returns the fields that any node wants. Collective.
  std::uint64_t meet(std::uint64_t wanted) {
    const bool wraps = bitsOf([&](int k) { return all[k]->wrapsRound(); }) != 0;
    agreed = meetAndTell(
        site, "loop", executingSet(),
        wanted | (wraps ? SomeShadowWraps : std::uint64_t{0}) |
            (localService<Learnings>().isFull() ? NoRoomForExecutor : std::uint64_t{0}));
    return agreed & ~(SomeShadowWraps | NoRoomForExecutor);
  }

  /// Collective, after `meet`. Returns the watches, each once.
  const std::vector<Watch *> &learn(std::uint64_t bits) {
    learnt.clear();
    for (int k = 0; k < static_cast<int>(all.size()); ++k)
      if ((bits & bitOfField(k)) != 0 && all[k] && all[k]->hasShadow() &&
          std::count(learnt.begin(), learnt.end(), all[k]) == 0)
        learnt.push_back(all[k]);
    if (!learnt.empty())
      localService<Learnings>().run(site, learnt, agreed);
    for (Watch *watch : learnt)
      watch->endLearning();
    return learnt;
  }

private:
  /// Reused, so that a nest allocates nothing.
  static std::array<std::vector<Watch *>, 2> &listsOfThisThread() {
    thread_local std::array<std::vector<Watch *>, 2> lists;
    return lists;
  }

  const Site *site;
  const xmprt_nest_field *fields;
  std::vector<Watch *> &all = listsOfThisThread()[0], &learnt = listsOfThisThread()[1];
  std::vector<std::shared_ptr<Watch>> held;
  std::uint64_t agreed = 0;
};

/// If so, every change is learnt, since nothing precedes such a read.
bool readsOutsideNests() { return (programNeeds() & XMPRT_READS_OUTSIDE_NESTS) != 0; }

/// Returns whether the order of the iterations can matter.
bool learnBeforeNest(NestFields &nest, const Boxes *boxes, bool isOrdered) {
  const std::uint64_t written = nest.bitsOf([&](int k) { return nest.has(k, XMPRT_WRITES); });
  const std::uint64_t wanted = nest.meet(nest.bitsOf([&](int k) {
    return nest.has(k, XMPRT_READS_UNBOXED) || (boxes && boxes->readsShadowOf(k)) ||
           (readsOutsideNests() && nest.has(k, XMPRT_READS));
  }));
  isOrdered = isOrdered && wanted != 0;
  nest.learn(isOrdered ? wanted | written : wanted);
  for (int k = 0; isOrdered && k < static_cast<int>(nest.watches().size()); ++k)
    if (Watch *watch = nest.watches()[k]; watch && watch->hasShadow() && nest.has(k, XMPRT_WRITES))
      watch->beginOrderedNest();
  return isOrdered;
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

unsigned xmprt_enter_nest(const xmprt_site *site, unsigned flags, int count,
                          const xmprt_nest_field *fields, const xmprt_boxes *given) {
  if (isInsideNest() || !mayWait())
    flags &= ~(XMPRT_LEARNS | XMPRT_LEARNS_AFTER);
  if (given || (flags & XMPRT_LEARNS) != 0) {
    const AtSite at(site);
    NestFields nest(site, count, fields);
    const Boxes *boxes = given ? &Boxes::of(*given, nest.watches()) : nullptr;
    if ((flags & XMPRT_LEARNS) != 0 && !learnBeforeNest(nest, boxes, (flags & XMPRT_ORDERED) != 0))
      flags &= ~XMPRT_ORDERED;
    countNest(flags, 1);
    if (boxes && (flags & XMPRT_ORDERED) == 0)
      boxes->check(fields, nest.watches(), runningNests());
  } else {
    countNest(flags, 1);
  }
  return flags;
}

void xmprt_end_nest(const xmprt_site *site, unsigned flags, int count,
                    const xmprt_nest_field *fields) {
  const bool learnsAll = (flags & XMPRT_ORDERED) != 0 || readsOutsideNests();
  if ((flags & XMPRT_LEARNS_AFTER) == 0 || !(learnsAll || (flags & XMPRT_RESHAPED) != 0))
    return;
  const AtSite at(site);
  NestFields nest(site, count, fields);
  const std::uint64_t wanted = nest.meet(
      nest.bitsOf([&](int k) { return learnsAll || nest.watches()[k]->hasComputedShadow(); }));
  for (Watch *watch : nest.learn(wanted))
    watch->endOrderedNest();
}

void xmprt_leave_nest(const unsigned *flags) { countNest(*flags, -1); }
