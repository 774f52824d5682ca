// Calls from plain code to functions that are not in this file: what each must make current first.
#pragma once

#include "translator/lower/Emitter.h"

namespace penumbra {

/// A smaller local array, or a shorter memcpy, is not worth dividing.
constexpr int64_t leastTrackedBytes = 256;

/// Bytes and unions may be pointers in disguise.
bool mayStorePointers(clang::QualType type);

/// Once its arguments have been lowered. `mayMakeStale` says whether evaluating one may divide a
/// nest.
void lowerForeignCall(Emitter &emitter, const clang::CallExpr *call,
                      llvm::function_ref<bool(const clang::Expr *)> mayMakeStale);

/// Whether the call neither divides work nor needs an edit while nothing is stale.
bool leavesMemoryCurrent(const Program &program, const Effects &effects,
                         const clang::CallExpr *call);

/// Evaluates `entry`, which returns whether the queue was open, and restores that after the
/// expression.
void runWithGuard(Emitter &emitter, const clang::Expr *expression, const std::string &entry);

/// Evaluates these operands before the rest of the expression, as C allows.
void evaluateFirst(Emitter &emitter, const clang::Expr *whole,
                   llvm::ArrayRef<const clang::Expr *> operands);

} // namespace penumbra
