// What a nest does to each scalar that lives outside it: sums, extremes, counters, temporaries.
//
// A reduction must be *all* that the nest does with its variable. `record = fmax(record, x)` is
// none if the nest also stores `record` somewhere, since a rank's running maximum is not the serial
// one.
#pragma once

#include "translator/analysis/Effects.h"

namespace penumbra {

struct Scalar {
  /// As xmprt_result_kind, but that sums are one kind.
  enum class Kind { Scratch, Last, Running, Sum, And, Or, Xor, Max, Min, Place };

  const clang::VarDecl *variable = nullptr; // null for an lvalue such as `*residual`
  std::vector<const clang::Expr *> mentions, stores;
  Kind kind = Kind::Scratch;
  bool takesTies = false, takesNaN = false, ignoresNaN = false; // of an extreme
  const Scalar *extreme = nullptr;                              // that a place goes with

  clang::QualType type() const { return mentions.front()->getType().getUnqualifiedType(); }
  bool isReduction() const { return kind >= Kind::Sum; }
};

/// In the order of their first stores, without the variable of the outermost loop. Throws a Mistake
/// for one that carries a value from each iteration to the next in any other way.
std::deque<Scalar> scalarsOf(const Program &program, const Effects &effects,
                             const clang::ForStmt *outermost,
                             llvm::function_ref<bool(const clang::VarDecl *)> isLiveAfter);

/// Whether each read in the loop's body follows a store in the same turn.
bool isSetInEachTurn(const Program &program, const clang::ForStmt *loop,
                     const clang::VarDecl *variable);

} // namespace penumbra
