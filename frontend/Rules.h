// Which directives exist and which clauses each takes, as data.
#pragma once

#include "frontend/Directive.h"

#include <string_view>

namespace penumbra::frontend {

struct DirectiveRule {
  std::string_view name;
  std::vector<std::string_view> clauses = {};
  std::string_view requiredClause = {};
};

/// Fails if the word names no directive that is implemented.
const DirectiveRule &ruleFor(const Name &word);

/// Fails if the word is no clause of the directive.
void checkAllowed(const DirectiveRule &rule, const Name &clause);

/// Fails if a clause is foreign, repeated, excluded by another, or missing before `endOfLine`.
void checkClauses(const DirectiveRule &rule, const std::vector<Name> &clauses, unsigned endOfLine);

} // namespace penumbra::frontend
