// All that -fxmp-auto-reflect and -fxmp-optimize know of a file before they decide anything.
#pragma once

#include "translator/analysis/Footprint.h"
#include "translator/analysis/Pointers.h"

namespace penumbra {

struct FileAnalysis {
  FileAnalysis(const Program &program, const Effects &effects);

  const Program &program;
  const Effects &effects;
  const Calls &calls;
  const Pointers &pointers;
  /// Of the stencils that stand in no other, by token.
  std::map<TokenIndex, Footprint> footprints;

  /// The footprint whose stencil holds the token, or null.
  const Footprint *footprintAround(TokenIndex token) const;

  ArraySet arraysOf(const OtherAccess &other) const {
    return other.isArgument ? pointers.arraysBehind(other.expression)
                            : pointers.arraysUnder(other.expression);
  }

  /// Whether code outside the stencil may read what it leaves in a private variable.
  bool isLiveAfter(const Construct &stencil, const clang::VarDecl *variable) const;
  /// Whether the stencil sets it before each read, and no other code reads what it leaves there.
  bool isScratch(const Construct &stencil, const clang::VarDecl *variable) const;

private:
  /// The reads of each variable, but for those that their own stencil sets it for.
  llvm::DenseMap<const clang::VarDecl *, std::vector<const clang::Expr *>> openReads;
  llvm::DenseSet<const clang::FunctionDecl *> withLabels;
};

} // namespace penumbra
