// Drops the instructions that no address needs, and numbers what is left.
#include "translator/serial/Slice.h"

#include <numeric>

namespace penumbra {
namespace {

using Code = std::vector<xmprt_instruction>;
using NeedsOf = llvm::function_ref<const std::vector<xmprt_need> *(const clang::FunctionDecl *)>;

bool opensBlock(const xmprt_instruction &instruction) {
  return instruction.operation >= XMPRT_OP_IF && instruction.operation <= XMPRT_OP_BOXED_LOOP;
}
bool isAccess(const xmprt_instruction &instruction) {
  return instruction.operation >= XMPRT_OP_READ && instruction.operation <= XMPRT_OP_WRITE;
}
bool isJump(const xmprt_instruction &instruction) {
  return instruction.operation >= XMPRT_OP_BREAK && instruction.operation <= XMPRT_OP_RETURN;
}

/// The fields that name registers which it reads. A call's are not among them.
llvm::SmallVector<int *, 2> operandsOf(xmprt_instruction &instruction) {
  llvm::SmallVector<int *, 2> operands;
  const int operation = instruction.operation;
  if (instruction.left >= 0 && operation != XMPRT_OP_BOXED_LOOP && operation != XMPRT_OP_CALL)
    operands.push_back(&instruction.left);
  if (instruction.right >= 0 && operation != XMPRT_OP_LOAD && operation != XMPRT_OP_CALL)
    operands.push_back(&instruction.right);
  return operands;
}

/// A wide stencil repeats its subscripts many times. This makes later instructions use the first
/// result, so that pruning drops the others, and turns a repeated read into one that is not needed.
void reuseResults(Slice &slice) {
  std::vector<int> timesSet(slice.registerCount), original(slice.registerCount),
      version(slice.registerCount);
  std::fill_n(timesSet.begin(), slice.resultCount, 2);
  std::fill_n(timesSet.begin() + slice.resultCount, slice.parameterCount, 1);
  for (const xmprt_instruction &instruction : slice.code)
    if (instruction.operation == XMPRT_OP_CALL || instruction.operation == XMPRT_OP_BOXED_LOOP)
      std::fill_n(timesSet.begin() + instruction.target,
                  instruction.operation == XMPRT_OP_CALL ? instruction.left : 1, 2);
    else if (instruction.target >= 0)
      timesSet[instruction.target]++;
  std::iota(original.begin(), original.end(), 0);

  std::vector<std::map<std::vector<int64_t>, int>> knownByBlock(1);
  int clock = 0, lastBoundary = 0; // a register that is set again, or may be, is another value
  for (xmprt_instruction &instruction : slice.code) {
    const int operation = instruction.operation;
    std::vector<int64_t> key{operation, instruction.value,
                             operation == XMPRT_OP_LOAD ? instruction.right : 0};
    for (int *operand : operandsOf(instruction)) {
      *operand = original[*operand];
      key.insert(
          key.end(),
          {*operand, timesSet[*operand] == 1 ? 0 : std::max(version[*operand], lastBoundary)});
    }
    if (operation > XMPRT_OP_WRITE) {
      lastBoundary = ++clock;
      if (operation == XMPRT_OP_ELSE || operation == XMPRT_OP_END || operation == XMPRT_OP_NEXT)
        knownByBlock.pop_back();
      if (opensBlock(instruction) || operation == XMPRT_OP_NEXT)
        knownByBlock.emplace_back();
      continue;
    }
    if (instruction.target >= 0)
      version[instruction.target] = ++clock;
    const bool isRead = operation == XMPRT_OP_READ;
    if (!isRead && (instruction.target < 0 || timesSet[instruction.target] != 1 ||
                    operation == XMPRT_OP_UNKNOWN))
      continue;
    const auto block =
        llvm::find_if(knownByBlock, [&](const auto &known) { return known.count(key) != 0; });
    if (block == knownByBlock.end())
      knownByBlock.back().emplace(std::move(key), instruction.target);
    else if (isRead)
      instruction = {XMPRT_OP_UNKNOWN, slice.registerCount++, -1, -1, 0};
    else
      original[instruction.target] = block->at(key);
  }
}

class Pruner {
public:
  Pruner(Slice &slice, NeedsOf needsOf)
      : slice(slice), code(slice.code), needsOf(needsOf), needs(slice.registerCount),
        isKept(code.size()), blockOf(code.size(), -1) {
    std::vector<int> open;
    for (int at = 0; at < static_cast<int>(code.size()); at++) {
      blockOf[at] = open.empty() ? -1 : open.back();
      if (code[at].operation == XMPRT_OP_END)
        open.pop_back();
      else if (opensBlock(code[at]) && code[at].operation != XMPRT_OP_ELSE)
        open.push_back(at);
    }
  }

  void run(llvm::ArrayRef<int> kept) {
    for (const int number : kept)
      needs[number] = XMPRT_FOR_ADDRESS;
    std::fill_n(needs.begin(), slice.resultCount, XMPRT_FOR_RESULT);
    while (std::exchange(hasGrown, false))
      for (int at = static_cast<int>(code.size()) - 1; at >= 0; at--)
        visit(at);
    findWhatIgnoresLoop();
    rewrite();
    shareRegisters();
  }

private:
  void need(int number, xmprt_need level) {
    hasGrown |= level > needs[number];
    needs[number] = std::max(needs[number], level);
  }

  void keep(int at) {
    for (; at >= 0 && !isKept[at]; at = blockOf[at])
      isKept[at] = hasGrown = true;
  }

  int loopAround(int at) const {
    while ((at = blockOf[at]) >= 0 && code[at].operation == XMPRT_OP_IF) {
    }
    return at;
  }

  xmprt_need needOfResults(const xmprt_instruction &call) const {
    xmprt_need level = XMPRT_UNUSED_VALUE;
    for (int k = 0; k < call.right; k++)
      level = std::max(level, needs[call.target + k]);
    return level;
  }

  void visitCall(int at) {
    const xmprt_instruction &call = code[at];
    const std::vector<xmprt_need> *parameters =
        needsOf(std::get<const clang::FunctionDecl *>(slice.addresses[call.value]));
    keep(at);
    for (int k = call.right; k < call.left; k++) {
      const size_t position = k - call.right;
      const xmprt_need wanted =
          parameters && position < parameters->size() ? (*parameters)[position] : XMPRT_FOR_ADDRESS;
      need(call.target + k, wanted == XMPRT_FOR_RESULT
                                ? std::max(needOfResults(call), XMPRT_FOR_CONDITION)
                                : wanted);
    }
  }

  void visit(int at) {
    xmprt_instruction &instruction = code[at];
    const int operation = instruction.operation;
    if (operation == XMPRT_OP_CALL)
      return visitCall(at);
    xmprt_need level = XMPRT_UNUSED_VALUE;
    if (isAccess(instruction) || operation == XMPRT_OP_BOXED_LOOP)
      level = XMPRT_FOR_ADDRESS;
    else if (operation <= XMPRT_OP_LOAD)
      level = needs[instruction.target];
    else if (operation == XMPRT_OP_IF)
      level = isKept[at] ? XMPRT_FOR_CONDITION : level;
    else if (operation == XMPRT_OP_RETURN ||
             (operation != XMPRT_OP_LOOP &&
              isKept[isJump(instruction) ? loopAround(at) : blockOf[at]]))
      level = XMPRT_FOR_ADDRESS;
    if (level == XMPRT_UNUSED_VALUE)
      return;
    keep(at);
    for (const int *operand : operandsOf(instruction))
      need(*operand, level);
  }

  /// A time loop is the usual case: each turn writes the same arrays, or a few in rotation.
  void findWhatIgnoresLoop() {
    std::vector<bool> follows(slice.registerCount);
    for (const auto &[variable, number] : slice.runningRegisters)
      follows[number] = true;
    for (int pass = 0; pass < 4; pass++)
      for (xmprt_instruction &instruction : code) {
        const int operation = instruction.operation;
        if (operation == XMPRT_OP_BOXED_LOOP && instruction.left == 0)
          follows[instruction.target] = true;
        for (int k = 0; operation == XMPRT_OP_CALL && k < instruction.right; k++)
          follows[instruction.target + k] =
              std::count(follows.begin() + instruction.target,
                         follows.begin() + instruction.target + instruction.left, true) > 0;
        if (operation > XMPRT_OP_LOAD || isRotation(instruction))
          continue;
        for (const int *operand : operandsOf(instruction))
          follows[instruction.target] = follows[instruction.target] || follows[*operand];
      }
    bool hasFollower = false, hasOther = false;
    for (const xmprt_instruction &instruction : code) {
      if (instruction.operation == XMPRT_OP_WRITE)
        (follows[instruction.left] ? hasFollower : hasOther) = true;
      if (instruction.operation == XMPRT_OP_CALL)
        hasFollower |=
            std::count(follows.begin() + instruction.target,
                       follows.begin() + instruction.target + instruction.left, true) > 0;
    }
    slice.ignoresOutermostLoop = hasOther && !hasFollower;
  }

  bool isRotation(const xmprt_instruction &instruction) const {
    constexpr int64_t mostLevels = 8;
    const auto isSmall = [&](const xmprt_instruction &other) {
      return other.target == instruction.right && other.operation == XMPRT_OP_CONSTANT &&
             other.value <= mostLevels;
    };
    return (instruction.operation == XMPRT_OP_REMAINDER || instruction.operation == XMPRT_OP_AND) &&
           llvm::any_of(code, isSmall);
  }

  void rewrite() {
    const int fixed = slice.resultCount + slice.parameterCount;
    slice.parameterNeeds.assign(needs.begin() + slice.resultCount, needs.begin() + fixed);
    // A call's registers are neighbours, so all keep their order.
    std::vector<int> renumbered(slice.registerCount);
    for (const auto &[at, instruction] : llvm::enumerate(code))
      for (int k = 0; isKept[at] && instruction.target >= 0 &&
                      k < (instruction.operation == XMPRT_OP_CALL ? instruction.left : 1);
           k++)
        renumbered[instruction.target + k] = 1;
    slice.registerCount = 0;
    for (auto [number, next] : llvm::enumerate(renumbered))
      next = next != 0 || needs[number] != XMPRT_UNUSED_VALUE || static_cast<int>(number) < fixed
                 ? slice.registerCount++
                 : 0;

    Code pruned;
    std::vector<size_t> open;
    for (auto [at, instruction] : llvm::enumerate(code)) {
      if (!isKept[at])
        continue;
      xmprt_instruction next = instruction;
      if (next.operation == XMPRT_OP_LOAD)
        next.value = needs[next.target];
      if (next.operation == XMPRT_OP_CALL)
        next.right = needOfResults(instruction);
      for (int *operand : operandsOf(next))
        *operand = renumbered[*operand];
      next.target = next.target < 0 || renumbered.empty() ? next.target : renumbered[next.target];
      if (next.operation == XMPRT_OP_ELSE || next.operation == XMPRT_OP_END) {
        pruned[open.back()].value = static_cast<int64_t>(pruned.size());
        open.pop_back();
      }
      if (opensBlock(next))
        open.push_back(pruned.size());
      pruned.push_back(next);
    }
    code = std::move(pruned);
  }

  /// By register: the last position that needs it, if it is set once and used only further on in
  /// the same block. Otherwise -1.
  std::vector<int> endsOfTemporaries() {
    const int count = static_cast<int>(code.size()), never = count;
    std::vector<int> setAt(slice.registerCount, -1), ends(slice.registerCount, -1), open,
        blockEnd(count);
    std::fill_n(ends.begin(), slice.resultCount + slice.parameterCount, never);
    for (int at = 0; at < count; at++) {
      xmprt_instruction &instruction = code[at];
      const int operation = instruction.operation;
      if (operation == XMPRT_OP_ELSE || operation == XMPRT_OP_END)
        open.pop_back();
      blockEnd[at] = open.empty() ? count : static_cast<int>(code[open.back()].value);
      for (const int *operand : operandsOf(instruction)) {
        const int from = setAt[*operand];
        const auto inner =
            llvm::upper_bound(open, from); // a loop that began since uses it in each turn
        const int end = from < 0 || at > blockEnd[from] ? never
                        : inner == open.end()           ? at
                                                        : static_cast<int>(code[*inner].value);
        ends[*operand] = std::max(ends[*operand], end);
      }
      if (operation == XMPRT_OP_CALL || operation == XMPRT_OP_BOXED_LOOP)
        std::fill_n(ends.begin() + instruction.target,
                    operation == XMPRT_OP_CALL ? instruction.left : 1, never);
      else if (instruction.target >= 0)
        ends[instruction.target] =
            std::max(ends[instruction.target],
                     std::exchange(setAt[instruction.target], at) >= 0 ? never : at);
      if (opensBlock(instruction))
        open.push_back(at);
    }
    std::replace(ends.begin(), ends.end(), never, -1);
    return ends;
  }

  /// The runtime copies all registers at each branch and loop, so temporaries take turns in a few.
  void shareRegisters() {
    const std::vector<int> ends = endsOfTemporaries();
    std::vector<int> renumbered(ends.size()), vacant;
    slice.registerCount = 0;
    for (auto [end, next] : llvm::zip_equal(ends, renumbered))
      next = end < 0 ? slice.registerCount++ : -1;
    std::multimap<int, int> takenUntil;
    for (auto [at, instruction] : llvm::enumerate(code)) {
      for (; !takenUntil.empty() && takenUntil.begin()->first < static_cast<int>(at);
           takenUntil.erase(takenUntil.begin()))
        vacant.push_back(takenUntil.begin()->second);
      for (int *operand : operandsOf(instruction))
        *operand = renumbered[*operand];
      if (instruction.target < 0 ||
          (instruction.operation == XMPRT_OP_CALL && instruction.left == 0))
        continue;
      int &target = renumbered[instruction.target];
      if (target < 0) {
        if (vacant.empty())
          vacant.push_back(slice.registerCount++);
        takenUntil.emplace(ends[instruction.target], target = vacant.back());
        vacant.pop_back();
      }
      instruction.target = target;
    }
  }

  Slice &slice;
  Code &code;
  NeedsOf needsOf;
  std::vector<xmprt_need> needs; // by register
  std::vector<bool> isKept;
  std::vector<int> blockOf; // the IF or loop that an instruction stands in, or ends
  bool hasGrown = true;
};

} // namespace

void prune(Slice &slice, llvm::ArrayRef<int> kept, NeedsOf needsOf) {
  reuseResults(slice);
  Pruner(slice, needsOf).run(kept);
}

} // namespace penumbra
