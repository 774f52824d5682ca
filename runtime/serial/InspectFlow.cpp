// Conditions, loops and calls.
#include "runtime/serial/Machine.h"

#include <map>
#include <utility>

namespace penumbra::runtime::serial {
namespace {

/// In instructions. Past it the inspection fails.
constexpr Index mostEffort = Index{1} << 23;
constexpr int mostCallDepth = 32;

bool setsTarget(const xmprt_instruction &instruction) {
  return instruction.operation <= XMPRT_OP_LOAD || instruction.operation == XMPRT_OP_BOXED_LOOP;
}

/// The registers that the code sets, and for each whether it may use the value from an earlier
/// turn.
std::vector<std::pair<int, bool>> changedIn(const xmprt_slice &slice, int from, int to) {
  std::vector<bool> isReadFirst(slice.register_count);
  std::vector<int> timesSet(slice.register_count); // in the blocks that are open
  std::set<int> changed;
  std::vector<std::vector<int>> setInBlock(1);
  const auto read = [&](int number) {
    isReadFirst[number] = isReadFirst[number] || timesSet[number] == 0;
  };
  for (int at = from; at < to; ++at) {
    const auto &[operation, target, left, right, value] = slice.code[at];
    if (operation == XMPRT_OP_CALL) {
      for (int k = 0; k < left; ++k) {
        read(target + k);
        changed.insert(target + k);
      }
      continue;
    }
    if (operation != XMPRT_OP_BOXED_LOOP && left >= 0)
      read(left);
    if (operation != XMPRT_OP_LOAD && right >= 0)
      read(right);
    if (operation == XMPRT_OP_END || operation == XMPRT_OP_ELSE) {
      for (const int number : setInBlock.back())
        --timesSet[number];
      setInBlock.pop_back();
    }
    if (operation >= XMPRT_OP_IF && operation <= XMPRT_OP_BOXED_LOOP)
      setInBlock.emplace_back();
    if (setsTarget(slice.code[at])) {
      changed.insert(target);
      ++timesSet[target];
      setInBlock.back().push_back(target);
    }
  }
  std::vector<std::pair<int, bool>> found;
  found.reserve(changed.size());
  for (const int number : changed)
    found.emplace_back(number, isReadFirst[number]);
  return found;
}

} // namespace

Inspection SliceMachine::run(const xmprt_slice &slice, const Index *inputs) {
  Frame frame{slice, Registers(slice.register_count)};
  std::transform(inputs, inputs + slice.parameter_count, frame.registers.begin(),
                 [](Index input) { return Value::of(input); });
  result.hasPointersInGaps = slice.has_pointers_in_gaps != 0;
  result.steps.resize(slice.register_count);
  execute(frame, 0, slice.length);
  result.hasFailed = result.hasFailed || effort > mostEffort;
  return std::move(result);
}

void SliceMachine::execute(Frame &frame, int from, int to) {
  for (int at = from; at < to && ++effort <= mostEffort; ++at) {
    const Instruction &instruction = frame.slice.code[at];
    const auto &[operation, target, left, right, value] = instruction;
    if (operation == XMPRT_OP_NEXT)
      arrive(frame, frame.atNext);
    if (!frame.isReached) {
      while (frame.slice.code[at].operation >= XMPRT_OP_IF &&
             frame.slice.code[at].operation <= XMPRT_OP_BOXED_LOOP)
        at = static_cast<int>(frame.slice.code[at].value);
      continue;
    }
    switch (operation) {
    case XMPRT_OP_READ:
    case XMPRT_OP_READ_ABOVE:
    case XMPRT_OP_WRITE:
      record(static_cast<Access::Kind>(operation - XMPRT_OP_READ), frame.registers[left],
             frame.registers[right]);
      break;
    case XMPRT_OP_IF:
      at = executeIf(frame, at);
      break;
    case XMPRT_OP_LOOP:
    case XMPRT_OP_BOXED_LOOP:
      executeLoop(frame, at);
      at = static_cast<int>(value);
      break;
    case XMPRT_OP_BREAK:
      jump(frame, frame.atBreak);
      break;
    case XMPRT_OP_CONTINUE:
      jump(frame, frame.atNext);
      break;
    case XMPRT_OP_RETURN:
      jump(frame, frame.atReturn);
      break;
    case XMPRT_OP_CALL:
      executeCall(frame, instruction);
      break;
    case XMPRT_OP_INDEPENDENT:
      independentLoop = trials == 0 ? static_cast<int>(loops.size()) - 1 : independentLoop;
      break;
    case XMPRT_OP_NEXT:
      break;
    default:
      frame.registers[target] = compute(frame, instruction);
    }
  }
}

void SliceMachine::jump(Frame &frame, Arrivals &arrivals) {
  arrive(frame, arrivals);
  arrivals = frame.registers;
  frame.isReached = false;
  effort += static_cast<Index>(frame.registers.size()) / 8;
}

/// Joins the ways that have jumped here with the one that is being followed.
void SliceMachine::arrive(Frame &frame, Arrivals &arrivals) {
  if (!arrivals)
    return;
  for (std::size_t k = 0; k < frame.registers.size(); ++k)
    frame.registers[k] =
        frame.isReached ? Value::join(frame.registers[k], (*arrivals)[k]) : (*arrivals)[k];
  frame.isReached = true;
  arrivals.reset();
}

/// Returns the position of its END.
int SliceMachine::executeIf(Frame &frame, int at) {
  const Instruction *code = frame.slice.code;
  const int middle = static_cast<int>(code[at].value);
  const int end =
      code[middle].operation == XMPRT_OP_ELSE ? static_cast<int>(code[middle].value) : middle;
  if (const std::optional<Index> isZero =
          compare(frame.registers[code[at].left], {0, 1}).single()) {
    *isZero != 0 ? execute(frame, middle + 1, end) : execute(frame, at + 1, middle);
    return end;
  }
  const Registers before = frame.registers;
  const std::size_t storeCount = stores.size();
  const int uncertaintyBefore = uncertainty++;
  Arrivals atEnd;
  execute(frame, at + 1, middle);
  bool hasJumped = !frame.isReached || uncertainty > uncertaintyBefore + 1;
  if (frame.isReached)
    jump(frame, atEnd);
  stores.resize(storeCount);
  frame.registers = before;
  frame.isReached = true;
  execute(frame, middle + 1, end);
  hasJumped = hasJumped || !frame.isReached || uncertainty > uncertaintyBefore + 1;
  stores.resize(storeCount);
  arrive(frame, atEnd);
  // After a jump the uncertainty lasts to the end of the turn or the call.
  uncertainty = uncertaintyBefore + (hasJumped ? 1 : 0);
  return end;
}

void SliceMachine::executeCall(Frame &frame, const Instruction &call) {
  const xmprt_slice *slice = *static_cast<const xmprt_slice *const *>(
      const_cast<const void *>(frame.slice.addresses[call.value]));
  if (!slice || slice->result_count + slice->parameter_count != call.left ||
      callDepth == mostCallDepth) {
    effort = mostEffort + 1;
    return;
  }
  Frame callee{*slice, Registers(slice->register_count),
               call.right == XMPRT_FOR_ADDRESS ||
                   (call.right == XMPRT_FOR_RESULT && frame.isResultNeeded)};
  const auto shared = frame.registers.begin() + call.target;
  std::copy(shared + slice->result_count, shared + call.left,
            callee.registers.begin() + slice->result_count);
  const int uncertaintyBefore = uncertainty;
  const std::size_t storeCount = stores.size();
  result.hasPointersInGaps = result.hasPointersInGaps || slice->has_pointers_in_gaps != 0;
  ++callDepth;
  execute(callee, 0, slice->length);
  --callDepth;
  if (std::exchange(uncertainty, uncertaintyBefore) > uncertaintyBefore)
    stores.resize(storeCount);
  arrive(callee, callee.atReturn);
  std::copy_n(callee.registers.begin(), slice->result_count, shared);
}

Value SliceMachine::distanceAtTest(Frame &frame, const LoopRun &loop) {
  if (loop.body == loop.head + 1)
    return {};
  execute(frame, loop.head + 1, loop.body - 1);
  const Instruction &test = frame.slice.code[loop.body - 1];
  return frame.registers[test.right] - frame.registers[test.left];
}

void SliceMachine::executeTurn(Frame &frame, LoopRun &loop) {
  execute(frame, loop.body, loop.end);
  loop.isBroken = loop.isBroken || frame.atBreak || frame.atReturn || !frame.isReached;
  frame.atBreak.reset();
}

/// Looks at the first turn. Each piece then checks that the others move on alike.
void SliceMachine::findSteps(Frame &frame, LoopRun &loop) {
  const Instruction &head = frame.slice.code[loop.head];
  const bool isBoxed = head.operation == XMPRT_OP_BOXED_LOOP;
  bool needsTrial = !isBoxed;
  const auto [changes, isNew] = changesByLoop.try_emplace(&head);
  if (isNew)
    changes->second = changedIn(frame.slice, loop.head + 1, loop.end);
  for (const auto &[number, isReadFirst] : changes->second) {
    loop.carried.push_back({number, isReadFirst ? frame.registers[number] : Value(), std::nullopt});
    needsTrial = needsTrial || loop.carried.back().atEntry.isKnown();
  }
  if (!needsTrial)
    return;
  Frame trial{frame.slice, frame.registers, frame.isResultNeeded};
  const int uncertaintyBefore = uncertainty;
  const std::size_t storeCount = stores.size();
  ++trials;
  if (isBoxed)
    trial.registers[head.target] = Value::of(box[head.left].xmp_first);
  loop.distance = distanceAtTest(trial, loop);
  const bool isEmpty = loop.distance.isKnown() &&
                       (frame.slice.code[loop.body - 1].value == 0 ? loop.distance.most() <= 0
                                                                   : loop.distance.single() == 0);
  if (!isEmpty)
    executeTurn(trial, loop);
  for (Carried &carried : loop.carried)
    if (trial.isReached && carried.atEntry.isExact())
      carried.step = (trial.registers[carried.number] - carried.atEntry).single();
  if (trial.isReached && !isEmpty)
    loop.closing = (loop.distance - distanceAtTest(trial, loop)).single().value_or(0);
  loop.isCountExact = isEmpty;
  --trials;
  uncertainty = uncertaintyBefore;
  stores.resize(storeCount);
}

/// With no known count, it takes one turn in which nothing that the loop changes is known.
void SliceMachine::countTurns(const Frame &frame, LoopRun &loop) {
  const Instruction &head = frame.slice.code[loop.head];
  if (head.operation == XMPRT_OP_BOXED_LOOP) {
    loop.count = xmprt_length(box[head.left]);
    loop.isCountExact = true;
    return;
  }
  const bool isUntilEqual = loop.body > loop.head + 1 && frame.slice.code[loop.body - 1].value != 0;
  const Index direction = isUntilEqual && loop.closing < 0 ? -1 : 1,
              step = loop.closing * direction;
  const Value distance = loop.distance * direction;
  if (step > 0 && distance.isKnown() &&
      (!isUntilEqual ||
       (distance.least() >= 0 && distance.first() % step == 0 && distance.dividedExactly(step)))) {
    loop.count = std::max<Index>(ceilDiv(distance.most(), step), 0);
    loop.isCountExact = loop.count == std::max<Index>(ceilDiv(distance.least(), step), 0);
    if (!loop.isCountExact)
      askToSplitIntoTurns(distance, /*mostTurns=*/16);
    return;
  }
  loop.closing = 0;
  loop.count = 1;
  loop.isCountExact = false;
  for (Carried &carried : loop.carried)
    carried.step.reset();
}

SliceMachine::Split SliceMachine::executePiece(Frame &frame, LoopRun &loop, Triplet turns) {
  const Instruction &head = frame.slice.code[loop.head];
  const bool isBoxed = head.operation == XMPRT_OP_BOXED_LOOP;
  const int depth = static_cast<int>(loops.size()), uncertaintyBefore = uncertainty;
  const Value turn = Value::of(turns.first, {depth, turns.step, turns.count});
  loops.push_back({turns, isBoxed ? head.left : -1});
  const std::size_t storeCount = stores.size();
  frame.registers = loop.entry;
  frame.isReached = true;
  effort += static_cast<Index>(frame.registers.size()) / 8;
  for (const auto &[number, atEntry, step] : loop.carried)
    frame.registers[number] = step                  ? atEntry + turn * *step
                              : atEntry.isPrivate() ? atEntry
                                                    : Value();
  if (isBoxed)
    frame.registers[head.target] =
        Value::of(box[head.left].xmp_first) + turn * box[head.left].xmp_step;
  const Value distance = distanceAtTest(frame, loop);
  if (loop.closing != 0 && !distance.isSameAs(loop.distance - turn * loop.closing) &&
      !(distance.isKnown() && !loop.distance.isExact() &&
        distance.coefficientOf(depth) == -turns.step * loop.closing &&
        (distance + turn * loop.closing).most() == loop.distance.most())) {
    loop.closing = 0;
    loop.mustRestart = true;
  }
  uncertainty += loop.isCountExact && !loop.isBroken ? 0 : 1;
  const bool wasBroken = loop.isBroken;
  executeTurn(frame, loop);
  loop.mustRestart = loop.mustRestart || loop.isBroken != wasBroken;

  const Split split = loops.back().split;
  const bool isFinal = split.kind == Split::Kind::None && frame.isReached;
  for (auto &[number, atEntry, step] : loop.carried)
    if (isFinal &&
        (step ? !frame.registers[number].isSameAs(atEntry + (turn + Value::of(1)) * *step)
              : atEntry.isPrivate() && !frame.registers[number].isPrivate())) {
      step.reset();
      atEntry = {};
      loop.mustRestart = true;
    }
  if (isFinal && turns.last() == loop.count - 1) {
    loop.after = frame.registers;
    for (Value &value : loop.after)
      value = value.afterLoop(depth);
  }
  for (std::size_t k = storeCount; k < stores.size() && isFinal && uncertainty == uncertaintyBefore;
       ++k) {
    const auto &[address, size] = stores[k];
    const Value last = address.afterLoop(depth);
    if (last.isKnown() && last.begin() == last.end() &&
        address.most() - address.least() <= size * (turns.count - 1))
      loop.written.push_back({address.least(), address.most() + size});
  }
  for (std::size_t k = 0; frame.atReturn && k < frame.registers.size(); ++k)
    (*frame.atReturn)[k] = (*frame.atReturn)[k].outsideLoop(depth);
  stores.resize(storeCount);
  uncertainty = uncertaintyBefore;
  loops.pop_back();
  return split;
}

void SliceMachine::executePieces(Frame &frame, LoopRun &loop) {
  std::vector<Triplet> pieces{{0, loop.count, 1}};
  while (!pieces.empty() && !loop.mustRestart && effort <= mostEffort) {
    const Triplet turns = pieces.back();
    pieces.pop_back();
    const std::size_t accessCount = result.accesses.size(), touchCount = touches.size();
    const bool hadFailed = result.hasFailed, hadOverlap = result.hasOverlap;
    const auto [kind, zone, modulus] = executePiece(frame, loop, turns);
    if (kind == Split::Kind::None)
      continue;
    result.accesses.resize(accessCount);
    result.hasFailed = hadFailed;
    result.hasOverlap = hadOverlap;
    touches.resize(touchCount);
    if (kind == Split::Kind::Around) {
      for (const Interval part : {Interval{zone.end, turns.count}, zone, Interval{0, zone.begin}})
        if (!part.empty())
          pieces.push_back({turns[part.begin], part.size(), turns.step});
      continue;
    }
    const Index period =
        kind == Split::Kind::ByResidue ? std::min(modulus, turns.count) : turns.count;
    for (Index k = period - 1; k >= 0; --k)
      pieces.push_back({turns[k], ceilDiv(turns.count - k, period),
                        turns.step * (period < turns.count ? period : 1)});
  }
}

void SliceMachine::leaveLoop(Frame &frame, const LoopRun &loop) {
  const bool isRegular = loop.isCountExact && !loop.isBroken;
  frame.registers = loop.entry;
  frame.isReached = true;
  for (const auto &[number, atEntry, step] : loop.carried)
    if (loop.count > 0)
      frame.registers[number] = isRegular && !loop.after.empty() ? loop.after[number]
                                : step ? atEntry + Value::anyOf(0, loop.count) * *step
                                : atEntry.isPrivate() ? atEntry
                                                      : Value();
  // The test is evaluated once more, and may read or change something.
  uncertainty += isRegular ? 0 : 1;
  const Registers beforeTest = frame.registers;
  distanceAtTest(frame, loop);
  for (std::size_t k = 0; loop.isBroken && k < beforeTest.size(); ++k)
    frame.registers[k] = Value::join(frame.registers[k], beforeTest[k]);
  uncertainty -= isRegular || frame.atReturn ? 0 : 1;
  Runs written = loop.written;
  normalize(written);
  for (const Interval run : isRegular ? written : Runs())
    stores.push_back({Value::of(run.begin), run.size()});
}

void SliceMachine::executeLoop(Frame &frame, int head) {
  const Instruction *code = frame.slice.code;
  LoopRun loop{head, head + 1, static_cast<int>(code[head].value), {}};
  for (int at = head + 1; code[head].operation == XMPRT_OP_LOOP && loop.body == head + 1; ++at) {
    while (code[at].operation >= XMPRT_OP_IF && code[at].operation <= XMPRT_OP_BOXED_LOOP)
      at = static_cast<int>(code[at].value);
    loop.body = code[at].operation == XMPRT_OP_TEST ? at + 1 : loop.body;
  }
  Arrivals outerBreak = std::exchange(frame.atBreak, {}),
           outerNext = std::exchange(frame.atNext, {});
  Arrivals earlierReturn = std::exchange(frame.atReturn, {});
  loop.entry = frame.registers;
  findSteps(frame, loop);
  const bool isEmpty = code[head].operation == XMPRT_OP_LOOP && loop.isCountExact;
  const std::size_t accessCount = result.accesses.size(), touchCount = touches.size();
  const bool hadFailed = result.hasFailed, hadOverlap = result.hasOverlap;
  for (loop.mustRestart = !isEmpty;
       std::exchange(loop.mustRestart, false) && effort <= mostEffort;) {
    result.accesses.resize(accessCount);
    result.hasFailed = hadFailed;
    result.hasOverlap = hadOverlap;
    touches.resize(touchCount);
    loop.written.clear();
    loop.after.clear();
    countTurns(frame, loop);
    if (loop.count > 0)
      executePieces(frame, loop);
  }
  if (trials == 0 && independentLoop == static_cast<int>(loops.size())) {
    result.hasOverlap = result.hasOverlap || !areTurnsIndependent();
    touches.clear();
    independentLoop = -1;
  }
  if (code[head].operation == XMPRT_OP_BOXED_LOOP && code[head].left == 0)
    for (const Carried &carried : loop.carried)
      result.steps[carried.number] = carried.step;
  leaveLoop(frame, loop);
  if (earlierReturn) {
    Frame returning{frame.slice, std::move(*earlierReturn)};
    arrive(returning, frame.atReturn);
    frame.atReturn = std::move(returning.registers);
  }
  frame.atBreak = std::move(outerBreak);
  frame.atNext = std::move(outerNext);
}

Inspection inspect(const xmprt_slice &slice, const Index *inputs, const xmprt_range *box,
                   TableSource &memory) {
  return SliceMachine(box, memory).run(slice, inputs);
}

} // namespace penumbra::runtime::serial
