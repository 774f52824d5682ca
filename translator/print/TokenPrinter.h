// Prints a range of tokens with its edits.
//
// The user's macros come out expanded, since one macro may serve a distributed and a plain array.
// System macros go back to their names: `sqrt(A(i) * I)` keeps `sqrt` and `I`, because what Clang's
// <tgmath.h> made of them means nothing to gcc.
#pragma once

#include "translator/print/Edits.h"

namespace penumbra {

std::string printTokens(const Tokens &tokens, const Edits &edits, TokenRange range);

/// The same, with a `#line` wherever the line changes. For text that moves.
std::string printTokensWithLines(const Tokens &tokens, const Edits &edits, TokenRange range);

/// `text` as a C string literal.
std::string stringLiteral(llvm::StringRef text);

} // namespace penumbra
