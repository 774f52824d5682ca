#include "frontend/Rules.h"

#include "frontend/Mistakes.h"

#include <fmt/core.h>

#include <algorithm>

namespace penumbra::frontend {
namespace {

using Words = std::vector<std::string_view>;

const std::vector<DirectiveRule> directives = {
    {"nodes"},
    {"template"},
    {"distribute"},
    {"align"},
    {"shadow"},
    {"static_desc"},
    {"template_fix"},
    {"task", {"on", "nocomm", "profile"}, "on"},
    {"tasks"},
    {"loop",
     {"on", "reduction", "expand", "margin", "peel_and_wait", "stale", "profile", "acc", "host"},
     "on"},
    {"array", {"on"}, "on"},
    {"reflect", {"width", "orthogonal", "async", "profile", "acc", "host"}},
    {"reflect_init", {"width", "orthogonal", "async", "profile", "acc", "host"}},
    {"reflect_do", {"async", "profile", "acc", "host"}},
    {"reduce_shadow", {"width", "orthogonal", "async", "profile", "acc", "host"}},
    {"gmove", {"in", "out", "async", "profile", "acc", "host"}},
    {"barrier", {"on", "async", "profile", "acc", "host"}},
    {"reduction", {"on", "async", "profile", "acc", "host"}},
    {"bcast", {"from", "on", "async", "profile", "acc", "host"}},
    {"wait_async", {"on", "acc", "host"}},
    {"coarray"},
    {"image"},
    {"post"},
    {"wait"},
    {"lock", {"acquired_lock", "stat"}},
    {"unlock", {"stat"}},
};

const Words repeatableClauses = {"reduction"};
const std::vector<Words> exclusiveClauses = {
    {"in", "out"}, {"acc", "host"}, {"expand", "margin", "peel_and_wait"}};

// XcalableACC.
const Words unimplementedDirectives = {"devices", "barrier_device"};
const Words unimplementedClauses = {"from_device", "on_device"};

bool contains(const Words &words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

void checkCompatible(std::string_view earlier, std::string_view later, unsigned token) {
  if (earlier == later && !contains(repeatableClauses, later))
    fail(token, fmt::format("the '{}' clause is given twice", later));
  for (const Words &group : exclusiveClauses)
    if (contains(group, earlier) && contains(group, later))
      fail(token, fmt::format("'{}' cannot be combined with '{}'", later, earlier));
}

} // namespace

const DirectiveRule &ruleFor(const Name &word) {
  const std::string name = lowerCase(word.text);
  if (contains(unimplementedDirectives, name))
    fail(word.token, fmt::format("the '{}' directive is not implemented", name));
  Words names;
  for (const DirectiveRule &rule : directives) {
    if (rule.name == name)
      return rule;
    names.push_back(rule.name);
  }
  failMisspelt(word, fmt::format("unknown XMP directive '{}'", word.text), names);
}

void checkAllowed(const DirectiveRule &rule, const Name &clause) {
  const std::string name = lowerCase(clause.text);
  if (contains(unimplementedClauses, name))
    fail(clause.token, fmt::format("the '{}' clause is not implemented", name));
  if (!contains(rule.clauses, name))
    failMisspelt(clause, fmt::format("'{}' is not a clause of '{}'", clause.text, rule.name),
                 rule.clauses);
}

void checkClauses(const DirectiveRule &rule, const std::vector<Name> &clauses, unsigned endOfLine) {
  std::vector<std::string> seen;
  const auto wasSeen = [&](std::string_view name) {
    return std::find(seen.begin(), seen.end(), name) != seen.end();
  };
  for (const Name &clause : clauses) {
    checkAllowed(rule, clause);
    std::string name = lowerCase(clause.text);
    for (const std::string &earlier : seen)
      checkCompatible(earlier, name, clause.token);
    if (!wasSeen(name))
      seen.push_back(std::move(name));
  }
  if (!rule.requiredClause.empty() && !wasSeen(rule.requiredClause))
    fail(endOfLine, fmt::format("'{}' needs an '{}' clause", rule.name, rule.requiredClause));
}

} // namespace penumbra::frontend
