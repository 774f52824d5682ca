// Reading arrays, subscripts and sections out of Clang's tree.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// What an array holds or a pointer points to; null for any other type.
clang::QualType elementOf(clang::QualType type);
Constant constantExtent(const Program &program, clang::QualType type);

/// For each dimension of a file-scope declarator, the `[` of an extent that is not constant, or 0.
std::vector<TokenIndex> runTimeExtents(const Program &program, const clang::NamedDecl *declaration);

/// Returns the value, if it is constant.
Constant requireInteger(const Program &program, const clang::Expr *expression);

bool isSection(const clang::ArraySubscriptExpr *expression);
bool hasSection(const Program &program, const clang::Stmt *root);
Subscript subscriptOf(const Program &program, const clang::ArraySubscriptExpr *expression);

/// What a subscript, a `.member` or an image selector applies to, or null.
const clang::Expr *postfixBase(const clang::Expr *expression);

/// Whether `expression` is a whole statement, so that its value is not used.
bool isStatement(const Program &program, const clang::Expr *expression);

/// One dimension of an array or pointer, as far as its declaration tells.
struct Extent {
  bool isKnown = false; // at run time, if not now
  Constant size;
  Constant below = 0, above = 0; // how far a global array's shadow reaches beyond its ends
};
/// Of dimension `dimension` of `base`, which has none of its subscripts yet.
Extent extentOf(const Program &program, const clang::Expr *base, unsigned dimension);

/// `a` and 2 for `a[i][j][k]`: the contiguous array or pointer that the last subscript indexes, and
/// the dimension in which it does.
std::pair<const clang::Expr *, unsigned> rootOf(const clang::ArraySubscriptExpr *expression);

/// Returns the number of elements, if it is constant. With `mayRunOn`, a subscript of an inner
/// dimension may reach into the next row.
Constant checkSubscript(const Program &program, const clang::Expr *base, unsigned dimension,
                        const Subscript &subscript, bool mayRunOn = false);

/// Completes a selection of which `base` and `subscripts` are set, and returns the lengths of its
/// triplets.
std::vector<Constant> completeSelection(const Program &program, Selection &selection);

} // namespace penumbra
