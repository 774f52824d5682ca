// A function of plain C is not parsed, but its tokens still show what it calls.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// From `{` to `}`. Empty if the user's files do not define the function.
inline TokenRange bodyTokens(const Program &program, const clang::FunctionDecl *function) {
  const Tokens &tokens = program.tokens;
  if (!function || !function->isDefined(function) ||
      !(function->getBody() || function->hasSkippedBody()))
    return {};
  TokenIndex open = tokens.indexOf(function->getLocation());
  while (open + 1 < tokens.size() && tokens[open].isNot(clang::tok::l_brace))
    open++;
  return tokens.isInSystemHeader(open) ? TokenRange() : TokenRange{open, tokens.endOfGroup(open)};
}

} // namespace penumbra
