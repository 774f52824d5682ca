// The boxes of elements that a nest is sure to read on this node, and to compute results from.
//
// An alarm about a stale shadow must never be false, so a read is left out at any doubt: if data
// decide whether it happens, if its loop takes larger steps, or if its value is only compared.
#pragma once

#include "translator/analysis/Footprint.h"
#include "translator/lower/Emitter.h"

namespace penumbra {

/// The first and the last of some indices, as C that is valid above the nest.
using Span = std::pair<std::string, std::string>;

struct CertainRead {
  std::string condition; // C for whether it happens at all
  /// By dimension. `u[i - 1]` and `u[i + 1]` share a span, with different shifts.
  std::vector<std::pair<Span, int64_t>> indices;
};

class CertainReads {
public:
  /// For the footprint of a `loop`.
  CertainReads(Emitter &emitter, const Footprint &footprint);

  std::optional<CertainRead> describe(const ArrayAccess &access) const;

private:
  struct Bounds {
    Strings lower, upper;
  };
  struct Domain {
    std::map<SymbolId, Bounds> counters;
    Strings conditions;
  };

  bool hasOnlySimpleBranches(const clang::Stmt *root, int depth) const;
  bool reachesResult(const clang::Expr *value, llvm::DenseSet<const clang::VarDecl *> &seen) const;
  bool isResult(const clang::Expr *target, llvm::DenseSet<const clang::VarDecl *> &seen) const;
  bool variableReachesResult(const clang::VarDecl *variable, const clang::Stmt *at,
                             llvm::DenseSet<const clang::VarDecl *> &seen) const;
  bool isSpellable(const Affine &form) const;
  bool addFact(const Affine &form, const std::string &least, Domain &domain) const;
  std::optional<Domain> domainOf(const ArrayAccess &access) const;

  Emitter &emitter;
  const Program &program;
  const Footprint &footprint;
  const Symbols &symbols;
  const Construct &construct;
  bool isRegular, hasExactFacts;
  llvm::DenseSet<SymbolId> unitCounters;
};

} // namespace penumbra
