// The instrumentation of -fxmp-check. Without that flag none of it is called.
//
// An access goes through the runtime, which returns where the element is. One that is made in every
// iteration is checked above the nest instead (CheckedBoxes.h), or failing that above its innermost
// loop, so that the loop itself stays as fast as it was.
#pragma once

#include "translator/lower/CheckedBoxes.h"

#include "llvm/ADT/SetVector.h"

namespace penumbra {

class Checks {
public:
  explicit Checks(Emitter &emitter);

  void allowRunChecks(const clang::ForStmt *loop, bool isAllowed) {
    mayCheckAbove[loop] = isAllowed;
  }
  void describeRanges(const Nest &nest, NestRanges ranges) {
    nestRanges[&nest] = std::move(ranges);
  }

  /// The start of the call that stands for the element's subscripts, or nothing if there is no
  /// access or it is checked elsewhere. The caller adds the indices and `})`.
  std::string openElementCheck(const Use &use);

  /// The checks to run above `loop`, whose variable takes the values of the xmprt_range `range`.
  std::string runChecks(const clang::ForStmt *loop, const std::string &range);
  /// What starts each iteration of a level.
  std::string atStartOfIteration(const Nest &nest, const Level &level);

  /// Wraps the uses of variables that async directives name.
  void watchAsyncOperands();
  /// Wraps a `loop`, an `array` or a `task nocomm`.
  void surround(const Construct &construct, TokenRange whole);

private:
  struct Run {
    const Use *use;
    std::optional<unsigned> dimension; // along which the loop moves it
    int64_t offset;
  };

  std::string accessValue(const Use &use);
  bool hoist(const Use &use);
  void findOrderedNests();
  llvm::DenseSet<const Use *> ownElementsOf(const Construct &construct) const;
  const CheckedBoxes *boxesOf(const Nest *nest);
  /// The variable that holds what xmprt_enter_nest has returned.
  std::string flagsOf(const Construct &construct);
  /// An xmprt_field that is valid above the construct, or nothing.
  std::string fieldAbove(const Use &use, const Construct &construct) const;
  std::vector<const GlobalArray *> arraysReadByCallees(const Construct &construct) const;

  Emitter &emitter;
  const Program &program;
  llvm::DenseMap<const clang::ForStmt *, bool> mayCheckAbove;
  llvm::DenseMap<const clang::ForStmt *, std::vector<Run>> runs;
  /// The innermost level of each nest that writes an array and reads that array's neighbours.
  llvm::DenseMap<const Nest *, const Level *> orderedNests;
  std::map<const Nest *, NestRanges> nestRanges;
  std::map<const Nest *, CheckedBoxes> boxes;
  llvm::DenseMap<const Construct *, std::string> flagNames;
  llvm::SetVector<const GlobalArray *> usedOutsideNests;
};

} // namespace penumbra
