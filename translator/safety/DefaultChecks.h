// The checks that a program gets with no flag; see xmprt/safety.h for what they call.
// -fxmp-check replaces those of subscripts and shadows, and keeps the rest.
//
// They cost little because most accesses need none. In `loop on t[i]`, `u[i + 1]` is proved to be
// stored if `u` is aligned with `t` and has a shadow of 1. A subscript that is not proved is tested
// above its loops if the first and last iterations bound it, and otherwise where it
// stands.
#pragma once

#include "translator/analysis/Footprint.h"
#include "translator/lower/Emitter.h"
#include "translator/optimize/Decisions.h"
#include "translator/safety/Reruns.h"

namespace penumbra {

class DefaultChecks {
public:
  DefaultChecks(Emitter &emitter, const Decisions &decisions);

  // Bounds.cpp

  /// Says whether a loop in a nest has a range that `checksAbove` can be given.
  void allowChecksAbove(const clang::ForStmt *loop, bool isAllowed) {
    loopsOfNests[loop] = isAllowed;
  }
  /// The start of a call that tests a subscript and returns it, or nothing if that is not needed or
  /// is done above the loop. The caller adds the subscript and `)`.
  std::string openSubscriptCheck(const Use &use, unsigned dimension);
  /// Makes `&u[50]` in plain code a trap on the nodes that do not store that element.
  void lowerAddress(const clang::UnaryOperator *address);
  /// The tests to run above `loop`, whose variable takes the values of the xmprt_range `range`.
  /// Given the range of the loop around it, in each of whose iterations `loop` runs alike, most are
  /// made in the first of those alone.
  std::string checksAbove(const clang::ForStmt *loop, const std::string &range,
                          const std::string &outerRange = "");
  /// Puts those above a loop that is in no nest.
  void lowerPlainLoop(const clang::ForStmt *loop);

  // WholeArrays.cpp

  /// Guards a call of memset, malloc or their kin, once its arguments are lowered.
  void lowerCall(const clang::CallExpr *call);

  // Freshness.cpp

  /// The checks of a whole `loop`, `array` or `task`, to stand above it in one block with it.
  std::string checksAbove(const Construct &construct);
  /// After that: the code before and after the part that a rerun repeats, if it may have one.
  std::pair<std::string, std::string> rerunCode(const Construct &construct,
                                                const Strings &generatedVariables) const;
  void repeatInReruns(const Construct &construct, TokenRange part);
  /// Lets their reruns call this file's functions.
  void tellOtherFiles();

private:
  struct HoistedTest {
    const clang::Expr *index;
    std::string code;
  };

  void proveStored(const Footprint &footprint);
  void noteDereference(const ArrayAccess &access, unsigned dimension);
  bool allowsChecksAbove(const clang::ForStmt *loop) const;
  bool isRunOnlyByStencils(const clang::FunctionDecl *function);
  bool isProved(const Use &use, unsigned dimension);
  const clang::ForStmt *loopToCheckAbove(const Use &use, unsigned dimension) const;
  std::string atBothEnds(const clang::ForStmt *loop, const std::string &range,
                         const std::string &code);
  bool isTouched(const Use &use) const;
  bool mayWriteShadow(const Use &use, unsigned dimension);
  std::string openCheck(const Use &use, unsigned dimension);

  std::string plainPointerChecks(const Construct &loop);
  /// For a loop in no nest, whose variable takes the values of `range`.
  std::string rowChecks(const clang::ForStmt *loop, const std::string &range);
  std::string shadowChecks(const Footprint &footprint);
  bool isPlainCode(const Use &use);

  Emitter &emitter;
  const Program &program;
  const Effects &effects;
  const Decisions &decisions;
  const FileAnalysis analysis;
  ReadOnlyFunctions readOnly;

  /// Of the stencils that stand in no other. Unlike in `analysis`, a task that holds directives is
  /// one, so that all nodes note its writes.
  std::map<TokenIndex, Footprint> footprints;
  /// By use and dimension: whether every time that a stencil reaches it, it is stored.
  std::map<std::pair<const Use *, unsigned>, bool> proofs;
  /// The subscripts of pointers that a stencil is sure to go through, as in `row = u[i - 1]`,
  /// and the later loop in which it does so, if any.
  std::map<std::pair<const Use *, unsigned>, const clang::ForStmt *> dereferenced;
  std::multimap<const clang::FunctionDecl *, const clang::Stmt *> mentionsOfFunctions;
  std::map<const clang::FunctionDecl *, bool> runsOnlyInStencils;
  /// Arrays that code outside stencils may write to, by name or through a pointer.
  llvm::DenseSet<const GlobalArray *> exposed;
  std::map<const Construct *, Rerun> reruns;

  llvm::DenseMap<const clang::ForStmt *, bool> loopsOfNests;
  /// The tests above each loop, by what they test.
  llvm::DenseMap<const clang::ForStmt *, std::map<std::string, HoistedTest>> hoisted;
};

/// OpenMP allows no code between the loops that it collapses.
bool mayBeCollapsed(const Program &program, const clang::ForStmt *loop);

/// The layers of the shadow that an access needs below and above the block, in one dimension.
/// Absent if its distance from the iteration's own element has no constant bound.
std::optional<std::pair<int64_t, int64_t>> layersOf(const Program &program,
                                                    const Footprint &footprint,
                                                    const ArrayAccess &access, unsigned dimension);

} // namespace penumbra
