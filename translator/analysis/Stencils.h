// What each `loop` nest reads and writes of global arrays, and how far from the iteration's own
// element. It reports facts; warnings and checks decide what to do about them.
#pragma once

#include "translator/analysis/Distances.h"

namespace penumbra {

/// What an expression does with the element that it names.
struct ElementAccess {
  const clang::Expr *lvalue = nullptr; // the element, or the member of it that is meant
  bool reads = false, writes = false;  // neither under `&` or `sizeof`
  int64_t offset = 0, size = 0;        // of that member, in bytes; an array member counts whole
};

ElementAccess accessOf(const Program &program, const clang::Expr *element);

struct StencilAccess {
  const Use *use = nullptr;
  ElementAccess element;
  bool isConditional = false; // an iteration may pass it by
  /// For each dimension that a level divides, that level and the distance from the index which the
  /// iteration owns. The distance is absent unless both its ends are sure to occur.
  struct Dimension {
    const Level *level = nullptr;
    std::optional<Reach> reach;
  };
  std::vector<Dimension> dimensions;

  /// Whether it touches only elements that the iteration's node owns.
  bool isOwnElement() const;
};

/// In source order.
std::vector<StencilAccess> stencilOf(const Program &program, const Effects &effects,
                                     const Nest &nest);

/// Whether control can reach the end of `root` without evaluating `node`.
bool isConditional(const Program &program, const clang::Stmt *node, const clang::Stmt *root);

/// The innermost statement that holds both.
const clang::Stmt *commonAncestor(const Program &program, const clang::Stmt *first,
                                  const clang::Stmt *later);

/// Whether control that passes `first` is sure to come to `later`.
bool isSureToFollow(const Program &program, const clang::Stmt *first, const clang::Stmt *later);

/// The uses of global arrays in a range of tokens.
inline auto usesIn(const Program &program, TokenRange range) {
  return llvm::make_second_range(
      llvm::make_range(program.uses.lower_bound(range.begin), program.uses.lower_bound(range.end)));
}

} // namespace penumbra
