// The names and expressions that all directives share.
#include "translator/check/Check.h"
#include "translator/check/Selections.h"

namespace penumbra {

using frontend::Notation;

Constant DirectiveChecker::integer(frontend::Expr span) {
  return requireInteger(program, construct.operand(span));
}

Constant DirectiveChecker::integer(const std::optional<frontend::Expr> &span, Constant absent) {
  return span ? integer(*span) : absent;
}

IndexSpace &DirectiveChecker::space(const frontend::Name &name) {
  if (IndexSpace *found = program.findSpace(name.text, construct.scope.begin)) {
    construct.spaces[name.token] = found;
    return *found;
  }
  Mistake mistake{at(name), formatted("'{0}' is not a node array or template here", name.text)};
  for (const IndexSpace &other : program.spaces)
    if (name.text.size() > 2 && other.declaredBy->scope.contains(construct.at()) &&
        llvm::StringRef(other.name).edit_distance_insensitive(name.text) <= 1)
      mistake.replacement = other.name;
  if (!mistake.replacement.empty())
    mistake.message += formatted("; did you mean '{0}'?", mistake.replacement);
  throw Mistake(mistake);
}

IndexSpace &DirectiveChecker::requireTemplate(const frontend::Name &name) {
  IndexSpace &found = space(name);
  if (!found.isTemplate)
    reject(at(name), "'{0}' is a node array, but '{1}' needs a template here", name.text,
           construct.parsed->directive.name);
  return found;
}

IndexSpace &DirectiveChecker::requireNodes(const frontend::Name &name) {
  IndexSpace &found = space(name);
  if (found.isTemplate)
    reject(at(name), "'{0}' is a template, but '{1}' needs a node array here", name.text,
           construct.parsed->directive.name);
  return found;
}

const IndexSpace &DirectiveChecker::reference(const frontend::Reference &reference) {
  const IndexSpace &on = space(reference.name);
  if (on.isTemplate && !on.onto)
    reject(at(reference.name), "template '{0}' has not been distributed", on.name);
  if (!reference.subscripts)
    return on;
  const std::vector<frontend::Subscript> &subscripts = reference.subscripts->items;
  if (subscripts.size() != on.dimensions.size())
    reject(at(reference.name), "'{0}' has {1}, but is given {2}", on.name,
           counted(on.dimensions.size(), "dimension"), counted(subscripts.size(), "subscript"));
  for (unsigned axis = 0; axis < subscripts.size(); axis++)
    subscript(on, axis, reference.subscripts->notation, subscripts[axis]);
  return on;
}

void DirectiveChecker::reference(const std::optional<frontend::Reference> &reference) {
  if (reference)
    this->reference(*reference);
}

void DirectiveChecker::subscript(const IndexSpace &space, unsigned axis, Notation notation,
                                 const frontend::Subscript &subscript) {
  const IndexSpace::Dimension &dimension = space.dimensions[axis];
  const bool isRound = notation == Notation::Round;
  const Constant lower = space.isTemplate ? dimension.lower : Constant(isRound ? 1 : 0);
  const Constant first = integer(subscript.first, lower), bound = integer(subscript.bound);
  const Constant step = integer(subscript.step, 1);
  if (step == 0)
    reject(at(subscript.span), "a triplet's step must not be 0");
  if (!lower || !first || subscript.kind == frontend::Subscript::Kind::Own)
    return;

  const auto require = [&](__int128 index) {
    if (index >= *lower && (!dimension.size || index - *lower < *dimension.size))
      return;
    reject(at(subscript.span), "index {0} is outside '{1}', which {2} in this dimension",
           static_cast<int64_t>(index), space.name,
           dimension.size ? formatted("runs from {0} to {1}", *lower, *lower + *dimension.size - 1)
                          : formatted("starts at {0}", *lower));
  };
  if (subscript.kind == frontend::Subscript::Kind::Index)
    return require(*first);
  if (!bound || !step)
    return;
  const __int128 count = isRound ? (__int128{*bound} - *first + *step) / *step : *bound;
  if (count <= 0)
    return;
  require(*first);
  const __int128 last = *first + (count - 1) * *step;
  const bool mayOverrun = !space.isTemplate && !isRound && *step > 1;
  if (!mayOverrun)
    require(last);
  else if (dimension.size && last >= *dimension.size)
    diagnostics.warn("xmp-triplet-overrun",
                     {at(subscript.span),
                      formatted("the length {0} counts nodes, and only {1} of them are in '{2}'",
                                *bound, (*dimension.size - *first - 1) / *step + 1, space.name)});
}

GlobalArray &DirectiveChecker::globalArray(const frontend::ArrayName &name) {
  const clang::Expr *operand = construct.operand(name);
  GlobalArray *array = program.findArray(declarationOf(operand), construct.scope.begin);
  if (!array)
    reject(at(name.name), "'{0}' is not a global array: it has no 'align' directive before this",
           name.member.value_or(name.name).text);
  construct.arrays[name.name.token] = array;
  return *array;
}

} // namespace penumbra
