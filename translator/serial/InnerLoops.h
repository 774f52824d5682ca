// What keeps the innermost loops of a nest from vectorising, and can be tested in the run instead.
#pragma once

#include "translator/analysis/Effects.h"
#include "translator/kernels/Kernel.h"

namespace penumbra {

/// The loops with more pairs of accesses than a C compiler would test for overlap, in which each
/// array that is written is only ever given one subscript. The runtime tests that they are
/// different arrays.
std::vector<const clang::ForStmt *>
loopsToTakeAsIndependent(const Program &program, const Effects &effects, const clang::Stmt *nest);

/// Expressions that are simpler away from the ends of a loop over `i`. There, `(i + 1) % n` and
/// `i > 0 ? i - 1 : 0` are `i` plus a constant, and `i == 0` has one value. Each is monotonic, so
/// it is enough to test that at both ends of the interior.
struct EdgeCases {
  std::vector<const clang::Expr *> wraps;           // an outer one comes after those in it
  std::vector<const clang::BinaryOperator *> tests; // comparisons, also those in the wraps
  std::vector<const clang::Expr *> divisors;        // of the wraps, which must be positive
};

EdgeCases edgeCasesOf(const Program &program, const Effects &effects, const Outline &outline,
                      const LoopShape &shape);

/// Such a loop is over components or neighbours, and the C compiler may unroll it.
constexpr int64_t fewTurns = 16;
/// Whether it is counted, and may have more.
bool isLongLoop(const Program &program, const Effects &effects, const clang::ForStmt *loop);

} // namespace penumbra
