// Recognises counted loops.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// The variable that the loop's first clause sets, or null. Of several, the one that the loop
/// steps.
const clang::VarDecl *controlVariable(const clang::ForStmt *loop);

/// Of a loop that is to be distributed, which promises to count towards its bound. The mistake says
/// why its trip count cannot be known on entry.
std::variant<LoopShape, Mistake> distributedShapeOf(const Program &program,
                                                    const clang::ForStmt *loop);

/// Of any loop in the form `for (i = first; i < bound; i += step)`, with <, <=, > or >=.
std::optional<LoopShape> shapeOf(const Program &program, const clang::ForStmt *loop);

/// The one or the other, by whether the nest distributes the loop.
std::optional<LoopShape> shapeIn(const Program &program, const Nest &nest,
                                 const clang::ForStmt *loop);

/// The counted loops of the nest that enclose the level's body, outermost first.
std::vector<LoopShape> loopsDownTo(const Program &program, const Nest &nest, const Level &level);

/// The loop or `switch` that it ends.
const clang::Stmt *targetOf(const Program &program, const clang::BreakStmt *jump);
/// Whether some `break` ends this loop.
bool hasOwnBreak(const Program &program, const clang::ForStmt *loop);

/// Whether its first value and its bound are constants, no further apart than that.
bool hasAtMostTurns(const Program &program, const LoopShape &shape, int64_t turns);

/// With its sign.
Constant constantStep(const Program &program, const LoopShape &shape);

/// The first place below `root` that stores to `variable`, directives included, or null.
const clang::Stmt *findStore(const Program &program, const clang::Stmt *root,
                             const clang::VarDecl *variable);

/// In `i`, `i + c`, `c + i`, `i - c + d` and so on: the one mention of a variable that `isIndex`
/// accepts, and the sum of the other terms if that is constant.
struct IndexPlusOffset {
  const clang::DeclRefExpr *index = nullptr;
  Constant offset;
};
std::optional<IndexPlusOffset>
asIndexPlusOffset(const Program &program, const clang::Expr *expression,
                  llvm::function_ref<bool(const clang::DeclRefExpr *)> isIndex);

} // namespace penumbra
