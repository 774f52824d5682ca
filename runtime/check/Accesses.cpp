// The checks that generated code makes as it computes.
#include "runtime/check/Accesses.h"

#include "runtime/arrays/Descriptors.h"

#include <algorithm>
#include <atomic>

namespace penumbra::runtime {
namespace {

std::atomic<int> nests{0}, reshapedNests{0}, staleNests{0}, orderedNests{0};

/// What one thread remembers between accesses.
struct ThreadState {
  struct Recent {
    Watch *watch;
    std::uint64_t generation;
  };
  using Table = std::array<Recent, 256>;
  /// On the heap, since dlopen has room for only some hundred bytes of this library's thread-local
  /// data. Never freed, since exit handlers may still access arrays.
  Table *recent;
  Moment moment;
};

thread_local ThreadState thisThread;

void requireNotPending(const Site *site, unsigned flags, const PendingOperand &operand,
                       const Index *indices) {
  const bool writes = (flags & XMPRT_WRITES) != 0;
  if (!writes && !operand.isWritten)
    return;
  for (std::size_t d = 0; d < operand.selected.size(); ++d)
    if (operand.selected[d].ordinalsIn({indices[d], indices[d] + 1}).empty())
      return;
  std::string element = operand.name;
  for (std::size_t d = 0; d < operand.selected.size(); ++d)
    element += fmt::format("[{}]", indices[d]);
  fail(site, "{} {} before wait_async: the directive at {} is still {} it",
       writes ? "write to" : "read of", element, describe(operand.site),
       operand.isWritten ? "writing" : "reading");
}

} // namespace

Watch &findWatch(const Site *site, const xmprt_field &field) {
  if (!thisThread.recent)
    thisThread.recent = new ThreadState::Table();
  auto &all = *thisThread.recent;
  const auto address = reinterpret_cast<std::uintptr_t>(field.data);
  ThreadState::Recent &recent = all[(hashCombine(0, address) >> 40U) % all.size()];
  if (!recent.watch || recent.generation != Watch::generation() ||
      recent.watch->data != field.data ||
      static_cast<const Array &>(*field.array).layout != recent.watch->layout) {
    recent.watch = watchOf(site, field).get();
    recent.generation = Watch::generation();
  }
  return *recent.watch;
}

Index checkRun(const xmprt_access &access, const NestState &nest, const Index *first, int dimension,
               Index count, Index step) {
  Watch &watch = findWatch(access.site, access.field);
  for (const PendingOperand &operand : pendingOperands()) {
    if (!operand.isGlobal || operand.data != access.field.data)
      continue;
    Watch::Indices indices{};
    std::copy_n(first, watch.layout.rank(), indices.begin());
    for (Index k = 0; k < count; ++k, indices[dimension] += step)
      requireNotPending(access.site, access.flags, operand, indices.data());
  }
  return watch.access(access, nest, first, dimension, count, step);
}

void countNest(unsigned flags, int change) {
  nests += change;
  if ((flags & XMPRT_RESHAPED) != 0)
    reshapedNests += change;
  if ((flags & XMPRT_STALE) != 0)
    staleNests += change;
  if ((flags & XMPRT_ORDERED) != 0)
    orderedNests += change;
}

NestState runningNests() {
  return {reshapedNests.load(std::memory_order_relaxed) > 0,
          staleNests.load(std::memory_order_relaxed) > 0,
          orderedNests.load(std::memory_order_relaxed) > 0 ? &thisThread.moment : nullptr};
}

std::list<PendingOperand> &pendingOperands() {
  static auto &operands = *new std::list<PendingOperand>;
  return operands;
}

bool isInsideNest() { return nests > 0; }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_index xmprt_check_element(const xmprt_access *access, const xmprt_index *indices) {
  return checkRun(*access, runningNests(), indices, 0, 1, 1);
}

void xmprt_check_run(const xmprt_access *access, const xmprt_index *first, int dimension,
                     xmprt_index count, xmprt_index step) {
  checkRun(*access, runningNests(), first, dimension, count, step);
}

void xmprt_check_local(const xmprt_site *site, unsigned flags, const volatile void *address) {
  for (const PendingOperand &operand : pendingOperands()) {
    Index element = floorDiv(reinterpret_cast<std::intptr_t>(address) -
                                 reinterpret_cast<std::intptr_t>(operand.data),
                             operand.elementSize);
    if (operand.isGlobal || (operand.extents.empty() && element != 0))
      continue;
    PerDimension<Index> indices{};
    for (std::size_t d = operand.extents.size(); d-- > 1;
         element = floorDiv(element, operand.extents[d]))
      indices[d] = floorMod(element, operand.extents[d]);
    indices[0] = element;
    requireNotPending(site, flags, operand, indices.data());
  }
}

void xmprt_check_iteration(xmprt_index a, xmprt_index b, xmprt_index c, xmprt_index d) {
  const auto narrow = [](Index x) {
    return static_cast<std::int32_t>(std::clamp<Index>(x, INT32_MIN, INT32_MAX));
  };
  thisThread.moment = {{narrow(a), narrow(b), narrow(c), narrow(d)}, true};
}
