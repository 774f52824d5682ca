#include "runtime/serial/Calls.h"

#include "runtime/base/World.h"
#include "runtime/tiling/Queue.h"

#include <pthread.h>

namespace penumbra::runtime::serial {
namespace {

constexpr std::size_t mostCallsOfNest = 32, mostPlans = 1024;
constexpr Index mostOverhang = 4096;
/// In entries of owners, and numbers that describe accesses.
constexpr std::size_t mostRemembered = std::size_t{1} << 22;

Interval stackOfThread() {
  pthread_attr_t attributes;
  void *lowest = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return everywhere;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return bytesAt(lowest, size);
}

Access accessOf(Interval bytes) {
  return {Access::Kind::Read, true, true, bytes.begin, bytes.size(), {}, {}};
}

/// Whether the nest may change what was read before it ran, or reach its own variables by a
/// pointer.
bool writesOwnInputs(const Inspection &inspection, const Runs &variables) {
  std::vector<Access> fixed;
  for (const Table &table : inspection.tables) {
    if (table.bytes.empty())
      continue;
    fixed.push_back(accessOf({table.hull().begin, table.hull().begin + table.size}));
    fixed.back().inner = {{table.count, std::max<Index>(std::abs(table.stride), 1)}};
  }
  Runs written;
  for (const Access &access : inspection.accesses) {
    if (access.kind == Access::Kind::ReadAbove)
      fixed.push_back(access);
    if (access.writes())
      written.push_back(access.hull());
  }
  normalize(written);
  const auto isWritten = [&](const Access &read) {
    return !intersection(written, {read.hull()}).empty() &&
           std::any_of(inspection.accesses.begin(), inspection.accesses.end(),
                       [&](const Access &write) { return write.writes() && mayMeet(write, read); });
  };
  const auto isVariable = [&](const Access &access) {
    return std::any_of(variables.begin(), variables.end(),
                       [&](Interval bytes) { return mayMeet(access, accessOf(bytes)); });
  };
  return std::any_of(fixed.begin(), fixed.end(), isWritten) ||
         std::any_of(fixed.begin(), fixed.end(), isVariable) ||
         std::any_of(inspection.accesses.begin(), inspection.accesses.end(), isVariable);
}

/// `(c ? a : b)[i]` is one access with a loop of two turns. If `a` and `b` are different objects,
/// its stride differs between ranks, so it becomes two.
std::vector<Access> separated(std::vector<Access> accesses, const Objects &objects) {
  for (std::size_t k = 0; k < accesses.size();) {
    std::vector<Loop> &inner = accesses[k].inner;
    const auto choice =
        std::find_if(inner.begin(), inner.end(), [](const Loop &loop) { return loop.count == 2; });
    const Objects::Object *object = objects.at(accesses[k].address);
    if (choice == inner.end() || (object && object->bytes.contains(accesses[k].hull().end - 1))) {
      ++k;
      continue;
    }
    const Index distance = choice->stride;
    inner.erase(choice);
    accesses.push_back(accesses[k]);
    accesses.back().address += distance;
  }
  return accesses;
}

} // namespace

Calls::Calls(Memory &memory) : memory(memory), stack(stackOfThread()) {}

/// Turns this rank's addresses into common ones.
void Calls::locate(InspectedCall &call, const xmprt_serial_nest &nest, const xmprt_range *box,
                   const Runs &variables) {
  const Objects &objects = memory.objects;
  call.generation = objects.generation;
  call.footprint = nullptr;
  call.plainReads.clear();
  call.obstacle = call.inspection.hasFailed ? "an address is not known before it runs"
                  : call.inspection.hasOverlap
                      ? "two of its arrays overlap, at different subscripts"
                  : writesOwnInputs(call.inspection, variables)
                      ? "it may change its own bounds, index tables or results through a pointer"
                      : nullptr;
  if (call.obstacle)
    return;
  std::map<std::vector<Index>, Access> distinct;
  bool writesText = false;
  for (const Access &local : separated(call.inspection.accesses, objects)) {
    const Interval hull = local.hull();
    const std::vector<Objects::Object> touched = objects.overlapping(hull);
    const bool isInOne = touched.size() == 1 && touched[0].bytes.clippedTo(hull) == hull;
    if (local.writes() && !isInOne) {
      call.obstacle = "it writes memory that code built with -fxmp-parallelize did not allocate, "
                      "or that holds pointers";
      return;
    }
    // A read under a condition may seem to pass the end of its array, but not by this much.
    if (!isInOne && !touched.empty() &&
        hull.size() / 4 > hull.clippedTo(touched[0].bytes).size() + mostOverhang) {
      call.obstacle = "the data decide which array it reads";
      return;
    }
    if (!isInOne && local.kind == Access::Kind::Read)
      call.plainReads.push_back(hull);
    for (const Objects::Object &object : touched) {
      Access access = local;
      access.address += object.shift();
      access.limits = object.bytes.shifted(object.shift());
      const Interval common = hull.shifted(object.shift());
      access.hasNumbersInGaps = objects.allocationAt(common.begin).clippedTo(common) == common;
      // A guess that spans blocks may cover pointers.
      const bool isGuess =
          !access.isCertain &&
          std::any_of(access.inner.begin(), access.inner.end(), [&](const Loop &loop) {
            return loop.stride * (loop.count - 1) > objects.allocationAt(access.address).size();
          });
      if (access.writes() && (!memory.mayDivide(common) || (!access.hasNumbersInGaps && isGuess))) {
        call.obstacle = "it may write a buffer of the C library, or more than one allocation at "
                        "places that the data decide";
        return;
      }
      access.hasNumbersInGaps = access.hasNumbersInGaps && !call.inspection.hasPointersInGaps;
      writesText = writesText || (access.writes() && (nest.kernel->flags & XMPRT_WRITES_TEXT) != 0);
      key.clear();
      access.appendTo(key);
      distinct.try_emplace(key, std::move(access));
    }
  }
  normalize(call.plainReads);
  call.readsStack = !intersection(call.plainReads, {stack}).empty();

  std::array<Index, mostBoxedLoops> counts{1, 1, 1};
  for (int loop = 0; loop < nest.kernel->loop_count; ++loop)
    counts[loop] = xmprt_length(box[loop]);
  key.assign(counts.begin(), counts.end());
  for (const auto &[numbers, access] : distinct)
    key.insert(key.end(), numbers.begin(), numbers.end());
  std::size_t hash = nest.kernel->site.line;
  for (const Index number : key)
    hash = hashCombine(hash, number);
  key.push_back(addressOf(&nest));
  std::shared_ptr<KnownFootprint> &known = footprints[key];
  if (!known) {
    std::vector<Access> accesses;
    for (auto &[numbers, access] : distinct)
      accesses.push_back(std::move(access));
    known = std::make_shared<KnownFootprint>(
        KnownFootprint{{std::move(accesses), nest.kernel->loop_count, counts}, hash, writesText});
    remembered += key.size();
  }
  call.footprint = known;
}

const InspectedCall &Calls::inspect(NestState &state, const xmprt_serial_nest &nest,
                                    const xmprt_range *box, const Index *inputs,
                                    const Runs &variables) {
  key.assign(inputs, inputs + nest.slice->parameter_count);
  for (int loop = 0; loop < nest.kernel->loop_count; ++loop)
    key.insert(key.end(), {box[loop].xmp_first, box[loop].xmp_end});
  for (const Interval variable : variables)
    key.push_back(variable.begin);
  // Up to the first that has changed, these are the tables that a new inspection would fetch too.
  const auto isUnchanged = [&](const Table &table) {
    return memory.prepare(table.hull(), table.isSure) && table.isUnchanged();
  };
  std::list<InspectedCall> &calls = state.calls;
  const auto found = std::find_if(calls.begin(), calls.end(), [&](const InspectedCall &call) {
    return call.inputs == key &&
           std::all_of(call.inspection.tables.begin(), call.inspection.tables.end(), isUnchanged);
  });
  if (found != calls.end()) {
    calls.splice(calls.begin(), calls, found);
  } else {
    calls.push_front({key, serial::inspect(*nest.slice, inputs, box, memory)});
    if (calls.size() > mostCallsOfNest)
      calls.pop_back();
  }
  if (calls.front().generation != memory.objects.generation)
    locate(calls.front(), nest, box, variables);
  return calls.front();
}

/// The one copy of equal owners, so that its address can stand for it.
std::shared_ptr<const Owners> Calls::shared(const std::shared_ptr<const Owners> &owners) {
  if (isShared.count(owners.get()) != 0)
    return owners;
  const std::size_t hash = owners->hash();
  for (auto [entry, end] = states.equal_range(hash); entry != end; ++entry)
    if (*entry->second == *owners)
      return entry->second;
  states.emplace(hash, owners);
  isShared.insert(owners.get());
  remembered += owners->size();
  return owners;
}

CallPlan &Calls::planFor(const InspectedCall &call, const DivisionPolicy &policy) {
  const std::shared_ptr<const Owners> before = shared(memory.owners());
  CallPlan *&known =
      plansByCall[{call.footprint.get(), before.get(), policy.keepsOrder, policy.haloDepth}];
  if (known)
    return *known;
  CallPlan &plan = *(known = &plans.emplace_back());
  const Footprint &footprint = (plan.footprint = call.footprint)->footprint;
  plan.before = plan.after = before;
  if (world().size > 1 && (plan.division = chooseDivision(footprint, *before, policy)) &&
      (plan.call = planDividedCall(footprint, *plan.division, *before, world().rank))) {
    widenRim(footprint, *before, world().rank, policy.haloDepth, *plan.division, *plan.call);
    plan.after = shared(std::make_shared<Owners>(std::move(plan.call->after)));
    return plan;
  }
  const auto &loops = footprint.parallelism;
  const bool isDependent =
      std::count(loops.begin(), loops.end(), Footprint::Parallelism::None) == mostBoxedLoops;
  plan.obstacle =
      world().size == 1    ? "there is one rank"
      : policy.isForbidden ? "XMP_DIVIDE=never"
      : isDependent        ? "several iterations may write one element"
      : plan.division      ? "its accesses are too scattered, or two ranks might write one element"
      : loops[0] == Footprint::Parallelism::None && policy.keepsOrder
          ? "its results depend on the order of its outermost loop, which cannot be divided"
      : loops[0] == Footprint::Parallelism::InTurn || policy.needsAllBefore
          ? "each iteration needs those before it"
          : "it is too small to gain";
  plan.division.reset();
  for (const Access &access : footprint.accesses)
    if (before->hasStale(access.hull()) && !access.addRuns(plan.fetched, INT64_MAX))
      plan.fetched.push_back(access.hull());
  normalize(plan.fetched);
  return plan;
}

void Calls::trim() {
  if (plans.size() < mostPlans && remembered < mostRemembered)
    return;
  runQueue();
  plansByCall.clear();
  plans.clear();
  states.clear();
  isShared.clear();
  footprints.clear();
  remembered = 0;
  ++memory.objects.generation; // so that no inspection keeps a footprint that has been dropped
}

} // namespace penumbra::runtime::serial
