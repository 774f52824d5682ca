// Lets a test give a directive as text, and state the typed result as text.
#pragma once

#include "frontend/Parse.h"

#include <string_view>

namespace penumbra::frontend {

struct MarkedLine {
  std::vector<Token> tokens;
  std::optional<unsigned> mark; // the token after '@'
};

MarkedLine tokenize(std::string_view line);

/// Every field of the directive. Lists are in the order stored; `R` precedes one written round.
std::string describe(const Directive &directive, const std::vector<Token> &tokens);

} // namespace penumbra::frontend
