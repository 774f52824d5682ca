// Turns the tokens of one `#pragma xmp` line into a typed directive.
//
// Every rule that needs nothing but the directive's own words is checked here: unknown and repeated
// clauses, dummies of `align`, location variables, ranks above the limit. Rules that need scopes or
// types belong to the translator. ANTLR stays behind this header and no exception crosses it.
#pragma once

#include "frontend/Directive.h"

namespace penumbra::frontend {

/// A C token after macro expansion. `::` arrives as two `:`.
struct Token {
  std::string spelling;
  bool isWord = false; // an identifier or a C keyword
};

struct Error {
  unsigned token = 0; // one past the last token means the end of the line
  std::string message;
  std::string replacement; // for that token, if a fix is known
};

std::variant<Directive, Error> parseDirective(const std::vector<Token> &tokens);

} // namespace penumbra::frontend
