// The checks that generated code makes as it computes.
#include "runtime/arrays/Descriptors.h"
#include "runtime/check/Pending.h"
#include "runtime/check/Watch.h"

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
  std::array<Recent, 64> recent;
  Moment moment;
};

thread_local ThreadState thisThread;

Watch &findWatch(ThreadState &thread, const xmprt_access &access) {
  const Array &array = static_cast<const Array &>(*access.field.array);
  const auto address = reinterpret_cast<std::uintptr_t>(access.field.data);
  ThreadState::Recent &recent =
      thread.recent[(hashCombine(0, address) >> 40U) % thread.recent.size()];
  if (!recent.watch || recent.generation != Watch::generation() ||
      recent.watch->data != access.field.data || array.layout != recent.watch->layout) {
    recent.watch = watchOf(access.site, access.field).get();
    recent.generation = Watch::generation();
  }
  return *recent.watch;
}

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

Index check(const xmprt_access &access, const Index *first, int dimension, Index count,
            Index step) {
  ThreadState &thread = thisThread;
  Watch &watch = findWatch(thread, access);
  for (const PendingOperand &operand : pendingOperands()) {
    if (!operand.isGlobal || operand.data != access.field.data)
      continue;
    Watch::Indices indices{};
    std::copy_n(first, watch.layout.rank(), indices.begin());
    for (Index k = 0; k < count; ++k, indices[dimension] += step)
      requireNotPending(access.site, access.flags, operand, indices.data());
  }
  const NestState nest{reshapedNests.load(std::memory_order_relaxed) > 0,
                       staleNests.load(std::memory_order_relaxed) > 0,
                       orderedNests.load(std::memory_order_relaxed) > 0 ? &thread.moment : nullptr};
  return watch.access(access, nest, first, dimension, count, step);
}

void countNest(unsigned flags, int change) {
  nests += change;
  reshapedNests += (flags & XMPRT_RESHAPED) != 0 ? change : 0;
  staleNests += (flags & XMPRT_STALE) != 0 ? change : 0;
  orderedNests += (flags & XMPRT_ORDERED) != 0 ? change : 0;
}

} // namespace

std::list<PendingOperand> &pendingOperands() {
  static auto &operands = *new std::list<PendingOperand>;
  return operands;
}

bool isInsideNest() { return nests > 0; }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_index xmprt_check_element(const xmprt_access *access, const xmprt_index *indices) {
  return check(*access, indices, 0, 1, 1);
}

void xmprt_check_run(const xmprt_access *access, const xmprt_index *first, int dimension,
                     xmprt_index count, xmprt_index step) {
  check(*access, first, dimension, count, step);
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

unsigned xmprt_enter_nest(unsigned flags) {
  countNest(flags, 1);
  return flags;
}

void xmprt_leave_nest(const unsigned *flags) { countNest(*flags, -1); }

void xmprt_check_iteration(xmprt_index a, xmprt_index b, xmprt_index c, xmprt_index d) {
  const auto narrow = [](Index x) {
    return static_cast<std::int32_t>(std::clamp<Index>(x, INT32_MIN, INT32_MAX));
  };
  thisThread.moment = {{narrow(a), narrow(b), narrow(c), narrow(d)}, true};
}
