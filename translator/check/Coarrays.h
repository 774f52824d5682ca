// Reading coarrays and coindexed references out of Clang's tree.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// The `x` of the marker that stands for `x:[k]`, or null for any other expression.
const clang::Expr *objectOfSelector(const clang::Expr *expression);

/// The reference that `expression` is, members and all, or null.
const Coindexed *coindexedAt(const Program &program, const clang::Expr *expression);

/// The coarray in which `lvalue` lies, on this image or another, or null.
const Coarray *coarrayUnder(const Program &program, const clang::Expr *lvalue);

/// Whether `operand` has sections, and its elements are evenly spaced along each.
bool isRegularSection(const Program &program, const clang::Expr *operand);

/// Whether the call is of an xmp_sync_* function.
bool isSyncCall(const clang::CallExpr *call);

struct AtomicFunction {
  llvm::StringRef name, operation; // the second is an xmprt_atomic_operation
  unsigned arguments = 2, atom = 0;
  bool returnsValue = true;
};
/// Null if the call is of another function.
const AtomicFunction *atomicFunctionOf(const clang::CallExpr *call);

/// Throws a Mistake if `variable`, a first declaration or null, is a coarray. `place` completes
/// "a coarray in ...".
void refuseCoarray(const Program &program, const clang::Decl *variable, TokenIndex at,
                   llvm::StringRef place);

} // namespace penumbra
