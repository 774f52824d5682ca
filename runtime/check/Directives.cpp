// The directives under -fxmp-check: each meets the other nodes, runs, and records what it did.
#include "runtime/arrays/Reference.h"
#include "runtime/base/Progress.h"
#include "runtime/base/World.h"
#include "runtime/check/Accesses.h"
#include "runtime/check/Rendezvous.h"
#include "runtime/check/Watch.h"
#include "runtime/reflect/Recorded.h"
#include "xmprt/optimize.h"

namespace penumbra::runtime {
namespace {

void meet(const Site *site, const char *directive, const NodeSet &set, Index async) {
  meetAt(site, directive, set, async == XMPRT_NONE && mayWait());
}

NodeSet setOf(const Site *site, const xmprt_ref *on) {
  return on ? Selection(site, *on).ranks() : executingSet();
}

/// Stands in the table of pending operations behind the real one.
class AfterWait final : public Operation {
public:
  AfterWait(const Site *site, Index id, std::function<void()> action)
      : site(site), id(id), action(std::move(action)) {}

  bool progress() override { return true; }
  void finish() override { action(); }
  void abandon() override {
    fail(site, "the program ends without a wait_async({}) for this directive", id);
  }

private:
  const Site *site;
  Index id;
  std::function<void()> action;
};

void addPendingOperand(const Site *site, const xmprt_operand &operand, bool isWritten,
                       Index async) {
  if (async == XMPRT_NONE)
    return;
  PendingOperand pending{site,
                         operand.name,
                         operand.data,
                         operand.element_size,
                         operand.array != nullptr,
                         isWritten,
                         {},
                         {}};
  pending.extents = operand.array
                        ? bind(site, operand).layout.extents()
                        : std::vector<Index>(operand.extents, operand.extents + operand.rank);
  for (int d = 0; d < static_cast<int>(pending.extents.size()); ++d) {
    const Index extent = pending.extents[d];
    pending.selected.push_back(
        operand.subscripts ? resolveSubscript(site, operand.name, d, operand.subscripts[d], extent)
                           : Triplet{0, extent == XMPRT_NONE ? 1 : extent, 1});
  }
  const auto entry = pendingOperands().insert(pendingOperands().end(), std::move(pending));
  addPending(site, async,
             std::make_shared<AfterWait>(site, async, [entry] { pendingOperands().erase(entry); }));
}

void recordExchange(const Site *site, const xmprt_field &field, const xmprt_width *given,
                    unsigned flags, bool reduces, Index async) {
  const std::shared_ptr<Watch> watch = watchOf(site, field);
  const std::shared_ptr<const ExchangeCells> cells =
      watch->cellsOf(extentOf(site, field, given, flags, /*onDevice=*/false), reduces);
  if (async != XMPRT_NONE)
    watch->beginExchange(site, *cells);
  auto finish = [=] {
    if (async != XMPRT_NONE)
      watch->endExchange(*cells);
    reduces ? watch->markReduced() : watch->markFilled(site, *cells);
  };
  if (async == XMPRT_NONE)
    finish();
  else
    addPending(site, async, std::make_shared<AfterWait>(site, async, std::move(finish)));
}

void exchange(Site *site, int count, const xmprt_field *fields, const xmprt_width *widths,
              unsigned flags, bool reduces, Index async) {
  const AtSite at(site);
  if (!isInsideNest())
    meet(site, reduces ? "reduce_shadow" : "reflect", executingSet(), async);
  (reduces ? xmprt_reduce_shadow : xmprt_reflect)(site, count, fields, widths, flags, async);
  for (int k = 0; k < count; ++k)
    recordExchange(site, fields[k], widths, flags, reduces, async);
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_checked_reflect(xmprt_site *site, int count, const xmprt_field *fields,
                           const xmprt_width *widths, unsigned flags, xmprt_index async) {
  exchange(site, count, fields, widths, flags, false, async);
}

void xmprt_checked_exchange(xmprt_site *site, int count, const xmprt_field *fields,
                            const xmprt_halo *halos, int *is_done, xmprt_index async) {
  if (is_done && *is_done != 0)
    return;
  const AtSite at(site);
  if (!isInsideNest())
    meet(site, "reflect", executingSet(), async);
  xmprt_exchange(site, count, fields, halos, is_done, async);
  for (int k = 0; k < count; ++k)
    recordExchange(site, fields[k], halos[k].widths, halos[k].flags, false, async);
}

void xmprt_checked_reduce_shadow(xmprt_site *site, int count, const xmprt_field *fields,
                                 const xmprt_width *widths, unsigned flags, xmprt_index async) {
  exchange(site, count, fields, widths, flags, true, async);
}

void xmprt_checked_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                             const xmprt_ref *on, xmprt_index async) {
  const NodeSet set = setOf(site, on);
  meet(site, "reduction", set, async);
  xmprt_reduction(site, count, items, on, async);
  for (int k = 0; k < count && set.contains(world().rank); ++k) {
    addPendingOperand(site, items[k].value, true, async);
    for (int location = 0; location < items[k].location_count; ++location)
      addPendingOperand(site, items[k].locations[location], true, async);
  }
}

void xmprt_checked_end_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                      const xmprt_ref *on) {
  meet(site, "loop reduction", loopReductionGroup(site, *on), XMPRT_NONE);
  xmprt_end_loop_reduction(site, count, items, on);
}

void xmprt_checked_bcast(xmprt_site *site, int count, const xmprt_operand *variables,
                         const xmprt_ref *from, const xmprt_ref *on, xmprt_index async) {
  const NodeSet set = setOf(site, on);
  meet(site, "bcast", set, async);
  xmprt_bcast(site, count, variables, from, on, async);
  if (async == XMPRT_NONE || !set.contains(world().rank))
    return;
  const bool isSource = from ? xmprt_is_member(site, from) != 0 : set[0] == world().rank;
  for (int k = 0; k < count; ++k)
    addPendingOperand(site, variables[k], !isSource, async);
}

void xmprt_checked_barrier(xmprt_site *site, const xmprt_ref *on) {
  // Sibling tasks meet at different lines for one `barrier on p`.
  const NodeSet set = setOf(site, on);
  if (set.firstOutside(executingSet()) == NodeSet::absent)
    meet(site, "barrier", set, XMPRT_NONE);
  xmprt_barrier(site, on);
}

void xmprt_checked_gmove(xmprt_site *site, const xmprt_operand *left, const xmprt_operand *right,
                         xmprt_gmove_mode mode, xmprt_index async) {
  if (!isInsideNest() && mode == XMPRT_GMOVE_COLLECTIVE)
    meet(site, "gmove", executingSet(), async);
  xmprt_gmove(site, left, right, mode, async);
  addPendingOperand(site, *left, true, async);
  addPendingOperand(site, *right, false, async);
}
