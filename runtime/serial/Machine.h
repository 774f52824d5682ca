// The interpreter behind Inspector.h. Only the Inspect*.cpp files use it.
#pragma once

#include "runtime/serial/Inspector.h"

#include <map>
#include <set>

namespace penumbra::runtime::serial {

class SliceMachine {
public:
  SliceMachine(const xmprt_range *box, TableSource &memory) : box(box), memory(memory) {}

  Inspection run(const xmprt_slice &slice, const Index *inputs);

private:
  using Instruction = xmprt_instruction;
  using Registers = std::vector<Value>;
  /// The registers at some point, joined over the ways that lead there. Absent if none does.
  using Arrivals = std::optional<Registers>;

  /// One call of a slice.
  struct Frame {
    const xmprt_slice &slice;
    Registers registers;
    bool isResultNeeded = false;
    bool isReached = true;
    Arrivals atReturn = {}, atBreak = {}, atNext = {};
  };

  /// How a piece of a loop should be split, in terms of its own turns.
  struct Split {
    enum class Kind { None, Around, ByResidue, IntoTurns };
    Kind kind = Kind::None;
    Interval zone = {}; ///< for Around: the turns before it, in it and after it
    Index modulus = 0;
  };

  struct OpenLoop {
    Triplet turns;
    int boxed = -1; ///< its place in the box
    Split split = {};
  };

  /// A register that a loop changes.
  struct Carried {
    int number;
    Value atEntry;
    std::optional<Index> step; ///< absent if it is unknown at the start of a turn
  };

  struct LoopRun {
    int head, body, end; ///< positions in the code; the body follows the TEST
    std::vector<Carried> carried;
    Value distance = {}; ///< right less left of the TEST, at the first turn
    Index closing = 0;   ///< what each turn takes off that
    Index count = 0;
    bool isCountExact = true, isBroken = false, mustRestart = false;
    Registers entry = {}, after = {};
    Runs written = {};
  };

  struct EntryType {
    Index size;
    bool isSigned, isPointer;
  };

  /// A store that is sure to have happened in this iteration.
  struct Store {
    Value address;
    Index size;
  };

  /// An access in a loop whose turns must be independent.
  struct Touch {
    Value inTurn, inLoop; ///< its addresses over the loops inside that one, and over that one too
    Index size, piece;
    bool writes;
  };

  // InspectFlow.cpp
  void execute(Frame &frame, int from, int to);
  int executeIf(Frame &frame, int at);
  void executeCall(Frame &frame, const Instruction &call);
  void jump(Frame &frame, Arrivals &arrivals);
  static void arrive(Frame &frame, Arrivals &arrivals);
  void executeLoop(Frame &frame, int head);
  Value distanceAtTest(Frame &frame, const LoopRun &loop);
  void executeTurn(Frame &frame, LoopRun &loop);
  void findSteps(Frame &frame, LoopRun &loop);
  void countTurns(const Frame &frame, LoopRun &loop);
  void executePieces(Frame &frame, LoopRun &loop);
  Split executePiece(Frame &frame, LoopRun &loop, Triplet turns);
  void leaveLoop(Frame &frame, const LoopRun &loop);

  // InspectValues.cpp
  Value compute(const Frame &frame, const Instruction &instruction);
  Value multiply(const Value &a, const Value &b);
  Value divide(const Value &dividend, const Value &divisor, bool wantsRemainder);
  Value divideRoundingDown(const Value &dividend, Index divisor, bool wantsRemainder);
  Value compare(const Value &difference, Interval truth);
  Value combineBits(int operation, const Value &a, const Value &b);
  Value convert(const Value &value, Index bits);
  Value load(const Frame &frame, const Instruction &instruction);
  Value loadRange(const Value &address, EntryType type);
  Value loadProgression(const Value &address, const Value::Term &term, EntryType type);
  bool readTable(Index address, Index size, Index count, Index stride);
  void record(Access::Kind kind, const Value &address, const Value &size);
  void noteTouch(Access::Kind kind, const Value &address, const Value &size);
  bool areTurnsIndependent() const;
  bool isStored(const Value &address, Index size) const;
  bool maySplit(const Value::Term &term) const;
  bool askToSplit(const Value::Term &term, Split split);
  void askToSplitAround(const Value &value, Interval doubtful);
  bool askToSplitIntoTurns(const Value &value, Index mostTurns);

  const xmprt_range *box;
  TableSource &memory;
  Inspection result;
  std::set<std::array<Index, 4>> tablesRead;
  std::vector<OpenLoop> loops;
  std::vector<Store> stores;
  int independentLoop = -1; // its depth
  std::vector<Touch> touches;
  std::map<const Instruction *, std::vector<std::pair<int, bool>>> changesByLoop;
  int uncertainty = 0; // the conditions and jumps that may keep the nest from coming here
  int trials = 0;      // while it only looks at one turn, nothing is recorded
  int callDepth = 0;
  Index effort = 0, tableBytes = 0;
};

} // namespace penumbra::runtime::serial
