// The accesses that -fxmp-check can check above a whole nest, as an xmprt_boxes.
//
// Such an access is made in every iteration of loops whose ranges are known above the nest, and
// each of its subscripts follows at most one of those loops. So it touches a box of elements.
#pragma once

#include "translator/analysis/Stencils.h"
#include "translator/lower/Emitter.h"

namespace penumbra {

/// C for the iterations that this node runs, valid above the nest if its operands do not change.
struct NestRanges {
  std::string declarations;
  Strings tests; // of whether it runs any
  llvm::DenseMap<const clang::ForStmt *, std::string> ofLoops;
};

class CheckedBoxes {
public:
  /// `ownElements` are the uses that never touch a shadow.
  CheckedBoxes(Emitter &emitter, const Nest &nest, NestRanges ranges,
               const llvm::DenseSet<const Use *> &ownElements);

  bool contains(const Use &use) const { return boxed.contains(&use); }
  bool empty() const { return boxed.empty(); }

  /// Declares the xmprt_boxes `name`.
  std::string declare(const std::string &name,
                      llvm::function_ref<size_t(const Use &)> numberOfField) const;

private:
  bool isFixed(const clang::Expr *value) const;
  void findKnownLoops();
  const clang::ForStmt *loopOf(SymbolId counter) const;
  bool isBox(const ArrayAccess &access) const;
  void dropThoseThatNeedOrder(const llvm::DenseSet<const Use *> &ownElements);

  Emitter &emitter;
  const Program &program;
  const Nest &nest;
  const clang::Stmt *body;
  const Footprint &footprint;
  NestRanges ranges;
  std::vector<const clang::ForStmt *> knownLoops; // parents first
  llvm::DenseSet<const Use *> boxed;
};

std::string accessFlags(bool reads, bool writes);
/// The `flags, offset, size` of an xmprt_access.
std::string describeAccess(const Emitter &emitter, const Use &use);

} // namespace penumbra
