// The reduction clause of a loop, and the one more reduction that tests its exits.
//
// firstmax and its relatives break ties by serial order, so each node must know in which iteration
// it last set the variables. Every iteration starts by looking at what the one before it changed.
#pragma once

#include "translator/lower/Sums.h"

namespace penumbra {

class LoopReductions {
public:
  LoopReductions(Emitter &emitter, const Nest &nest);

  bool hasLocations() const { return !trackers.empty(); }
  void lowerTerms();
  /// A store of the value that a location already has changes nothing, yet counts for a tie.
  void markLocationStores();
  /// Has the nodes compare where they left the loop, if a jump may part them.
  void testExits();
  std::string atStartOfIteration(const Level &level) const;
  void lowerLoop(const clang::ForStmt *loop);
  std::string before();
  std::string after() const;
  /// Those of `before` that the iterations change, apart from the sums.
  Strings variablesOfItsOwn() const;
  /// As in Decisions::sharedReductions.
  void share(llvm::ArrayRef<const Construct *> constructs) { sharing = constructs; }

private:
  struct Tracker {
    const frontend::Reduced *item;
    std::string when, isStored;
    std::vector<std::pair<const clang::Expr *, std::string>> copies; // of the value and locations
  };

  std::string noteChanges() const;
  std::string groupReference() const;
  std::string exitTest(bool skipsDirective) const;

  Emitter &emitter;
  const Nest &nest;
  const Construct &construct;
  const frontend::Loop &directive;
  std::vector<frontend::Reduced> items; // all but those of `sums`
  std::unique_ptr<ReproducibleSums> sums;
  std::vector<Tracker> trackers;
  std::string now, group, stopped, worked;
  size_t depth = 0;
  std::optional<llvm::ArrayRef<const Construct *>> sharing;
  std::optional<ReducedVariables> variables;
};

} // namespace penumbra
