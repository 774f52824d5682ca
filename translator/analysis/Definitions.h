// Where the value that is read from a private variable may have been assigned.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// The places below `root` that load a variable.
std::vector<const clang::DeclRefExpr *> readsBelow(const Program &program, const clang::Stmt *root);

/// Whether, on every way to `read`, the variable is assigned by a statement in `within`, with
/// nothing of `avoided` after that.
bool isSetBefore(const Program &program, const clang::Expr *read, TokenRange within,
                 TokenRange avoided = {});

} // namespace penumbra
