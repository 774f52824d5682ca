// The reads that a nest is sure to make on this node, and to compute results from.
//
// Each is written into a table as its subscripts and the inequalities under which it happens, so
// that the runtime can tell whether some iteration reads a cell which it has found to be stale.
// An alarm must never be false, so a read is left out at any doubt: if data decide whether or where
// it happens, or if its value is only compared. Reruns.h deals with many of those.
#pragma once

#include "translator/analysis/Footprint.h"
#include "translator/lower/Emitter.h"

namespace penumbra {

class CertainReads {
public:
  /// For the footprint of a `loop` or an `array`.
  CertainReads(Emitter &emitter, const Footprint &footprint);

  bool isCertain(const ArrayAccess &access);
  /// Takes a certain read, of the array with this number among the nest's.
  void add(size_t array, const ArrayAccess &access);
  bool empty() const { return reads.empty(); }
  /// A block that calls xmprt_verify_shadows.
  std::string verification(const std::string &site);

private:
  /// C for a number of the table, such as a list's position. Absent for what is not known exactly.
  using Entry = std::optional<std::string>;
  /// What a value has passed on its way to a result.
  struct Path {
    llvm::DenseSet<const clang::VarDecl *> variables;
    std::vector<const clang::Expr *> weights; // none of which may be zero
  };

  bool hasOnlySimpleBranches(const clang::Stmt *root, int depth) const;
  bool isKnownWeight(const clang::Expr *factor, Path &path) const;
  bool reachesResult(const clang::Expr *value, Path &path) const;
  bool isResult(const clang::Expr *target, Path &path) const;
  bool variableReachesResult(const clang::VarDecl *variable, const clang::Stmt *at,
                             Path &path) const;
  bool hasOneTarget(const ArrayAccess &access) const;
  bool mayBeWrittenHere(const ArrayAccess &read) const;

  Entry listOf(const std::vector<Entry> &items);
  Entry valueOf(const std::string &text);
  Entry symbolOf(SymbolId id);
  Entry choiceOf(const Symbol &symbol);
  Entry formOf(const Affine &form, const std::vector<Entry> &moreTerms = {});
  std::vector<Entry> formsOf(const Facts &facts);
  Entry factsOf(const ArrayAccess &access);
  Entry indicesOf(const ArrayAccess &access);

  Emitter &emitter;
  const Program &program;
  const Footprint &footprint;
  const Construct &construct;
  bool isRegular, hasExactFacts;
  llvm::DenseSet<SymbolId> regularCounters; // they take every value that their facts allow

  Strings table = {"0", "0"};
  std::map<std::vector<Entry>, Entry> lists;
  std::map<SymbolId, Entry> symbols;
  Strings values;
  std::vector<Entry> reads;
};

} // namespace penumbra
