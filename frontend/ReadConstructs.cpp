// Executable directives and their clauses.
#include "frontend/Tree.h"

#include <fmt/core.h>

#include <set>

namespace penumbra::frontend {
namespace {

/// The clauses of one directive, known to obey its rule.
class Clauses {
public:
  Clauses(Grammar::DirectiveContext *tree, const DirectiveRule &rule) : trees(tree->clause()) {
    std::vector<Name> names;
    names.reserve(trees.size());
    for (const Grammar::ClauseContext *clause : trees)
      names.push_back(firstWord(clause));
    checkClauses(rule, names, tree->EOF()->getSymbol()->getTokenIndex());
    if (Grammar::ClauseContext *acc = find("acc"); acc && acc->arrayName() && rule.name != "gmove")
      fail(tokenOf(acc->arrayName()), "only the 'acc' of a 'gmove' names a variable");
  }

  const std::vector<Grammar::ClauseContext *> &all() const { return trees; }

  Grammar::ClauseContext *find(std::string_view name) const {
    for (Grammar::ClauseContext *clause : trees)
      if (keywordOf(clause) == name)
        return clause;
    return nullptr;
  }

  bool has(std::string_view name) const { return find(name) != nullptr; }

  std::optional<Reference> reference(std::string_view name) const {
    Grammar::ClauseContext *clause = find(name);
    return clause ? std::optional(readReference(clause->reference())) : std::nullopt;
  }

  Reference requiredOn() const { return readReference(find("on")->reference()); }

  std::optional<Expr> argument(std::string_view name) const {
    Grammar::ClauseContext *clause = find(name);
    return clause ? std::optional(spanOf(clause->expr())) : std::nullopt;
  }

  std::optional<Expr> async() const { return argument("async"); }

private:
  std::vector<Grammar::ClauseContext *> trees;
};

Variable readVariable(Grammar::VariableContext *tree) {
  Variable variable{readArrayName(tree->arrayName()), {}, spanOf(tree)};
  for (Grammar::SubscriptContext *subscript : tree->subscript()) {
    variable.subscripts.push_back(readSubscript(subscript));
    if (variable.subscripts.back().kind == Subscript::Kind::Own)
      fail(tokenOf(subscript), "'*' is not a subscript of a variable; ':' takes a whole dimension");
  }
  return variable;
}

Operator readOperator(const Grammar::OperationContext *tree) {
  static const std::vector<std::pair<std::string_view, Operator>> operators = {
      {"+", Operator::Sum},
      {"-", Operator::Sum},
      {"*", Operator::Product},
      {"&", Operator::BitAnd},
      {"|", Operator::BitOr},
      {"^", Operator::BitXor},
      {"&&", Operator::And},
      {"||", Operator::Or},
      {"max", Operator::Max},
      {"min", Operator::Min},
      {"firstmax", Operator::FirstMax},
      {"firstmin", Operator::FirstMin},
      {"lastmax", Operator::LastMax},
      {"lastmin", Operator::LastMin}};
  const std::string written = keywordOf(tree);
  for (const auto &[name, kind] : operators)
    if (name == written)
      return kind;
  failMisspelt(firstWord(tree), fmt::format("unknown reduction kind '{}'", firstWord(tree).text),
               {"max", "min", "firstmax", "firstmin", "lastmax", "lastmin"});
}

bool followsIterations(Operator kind) {
  return kind == Operator::FirstMax || kind == Operator::FirstMin || kind == Operator::LastMax ||
         kind == Operator::LastMin;
}

enum class ReductionIn { Loop, Construct };

void checkLocations(const Reduced &item, const Name &kind, ReductionIn place) {
  const bool needed = followsIterations(item.kind);
  if (needed && place == ReductionIn::Construct)
    fail(kind.token, fmt::format("'{}' follows the order of iterations, so it needs a 'loop'; "
                                 "'max' and 'min' take location variables here",
                                 kind.text));
  if (needed && item.locations.empty())
    fail(item.variable.span.end, fmt::format("'{0}' needs location variables, as in '{0}:{1}/i/'",
                                             kind.text, spelling(item.variable.name)));
  const bool optional =
      place == ReductionIn::Construct && (item.kind == Operator::Max || item.kind == Operator::Min);
  if (!needed && !optional && !item.locations.empty())
    fail(item.variable.span.end,
         fmt::format("'{}' takes no location variables{}", kind.text,
                     place == ReductionIn::Loop ? " in a loop; the 'first' and 'last' kinds do"
                                                : ""));
}

std::vector<Reduced> readReductions(const std::vector<Grammar::ReductionContext *> &lists,
                                    ReductionIn place) {
  std::vector<Reduced> items;
  std::set<std::string> seen;
  for (Grammar::ReductionContext *list : lists) {
    const Operator kind = readOperator(list->operation());
    for (Grammar::ReducedContext *tree : list->reduced()) {
      Reduced item{kind, readVariable(tree->value), {}};
      for (Grammar::VariableContext *location : tree->locations)
        item.locations.push_back(readVariable(location));
      checkLocations(item, firstWord(list->operation()), place);
      if (!seen.insert(tree->value->getText()).second)
        fail(tokenOf(tree), fmt::format("'{}' is reduced twice", tree->value->getText()));
      items.push_back(std::move(item));
    }
  }
  return items;
}

Reshape readReshape(Grammar::ClauseContext *tree, const Reference &on) {
  Reshape reshape;
  const std::string name = keywordOf(tree);
  if (name == "margin")
    reshape.kind = Reshape::Kind::Margin;
  if (name == "peel_and_wait") {
    reshape.kind = Reshape::Kind::PeelAndWait;
    reshape.async = spanOf(tree->expr());
  }
  reshape.span = spanOf(tree);
  reshape.widths = readWidths(tree->width(), WidthsOf::Loop);
  if (!on.subscripts)
    return reshape;
  if (reshape.widths.size() != on.subscripts->items.size())
    fail(tokenOf(tree),
         fmt::format("'{}' needs one width for each subscript of '{}': {}, not {}", name,
                     on.name.text, on.subscripts->items.size(), reshape.widths.size()));
  if (on.subscripts->notation == Notation::Round)
    std::reverse(reshape.widths.begin(), reshape.widths.end());
  return reshape;
}

std::vector<Name> readIndices(Grammar::IndicesContext *tree) {
  std::vector<Name> indices;
  std::set<std::string> seen;
  for (const Grammar::NameContext *name : tree->name()) {
    const Name &index = indices.emplace_back(firstWord(name));
    if (!seen.insert(index.text).second)
      fail(index.token, fmt::format("index '{}' is listed twice", index.text));
  }
  return indices;
}

Loop readLoop(Grammar::LoopContext *tree, const Clauses &clauses) {
  Loop loop;
  if (tree->indices())
    loop.indices = readIndices(tree->indices());
  loop.on = clauses.requiredOn();
  loop.stale = clauses.has("stale");
  std::vector<Grammar::ReductionContext *> reductions;
  for (Grammar::ClauseContext *clause : clauses.all()) {
    if (clause->reduction())
      reductions.push_back(clause->reduction());
    else if (!clause->width().empty())
      loop.reshape = readReshape(clause, loop.on);
  }
  loop.reductions = readReductions(reductions, ReductionIn::Loop);
  loop.acc = clauses.has("acc");
  if (loop.acc && reductions.empty())
    fail(tokenOf(clauses.find("acc")),
         "'acc' on a 'loop' says where its reduction variables are, so it needs a 'reduction' "
         "clause; an OpenACC or OpenMP directive is what runs the loop on the device");
  return loop;
}

TemplateFix readTemplateFix(Grammar::TemplateFixContext *tree) {
  TemplateFix fix{firstWord(tree->name()), std::nullopt, std::nullopt};
  if (tree->formats()) {
    fix.formats = readFormats(tree->formats());
    for (const Format &format : fix.formats->items)
      if (format.kind == Format::Kind::Gblock && !format.argument)
        fail(format.span.begin, "'template_fix' must give the sizes of 'gblock', not '*'");
  }
  if (tree->subscripts()) {
    fix.extents = readExtents(tree->subscripts());
    if (!fix.extents->items.front().bound)
      fail(fix.extents->span.begin, "'template_fix' must give the shape, not ':'");
  }
  if (!fix.formats && !fix.extents)
    fail(fix.target.token,
         fmt::format("'template_fix' needs the formats of '{}', its shape or both",
                     fix.target.text));
  if (fix.formats && fix.extents && fix.formats->items.size() != fix.extents->items.size())
    fail(fix.formats->span.begin,
         fmt::format("'template_fix' needs one format for each dimension of '{}': {}, not {}",
                     fix.target.text, fix.extents->items.size(), fix.formats->items.size()));
  return fix;
}

Reflect readReflect(Grammar::ReflectContext *tree, const Clauses &clauses) {
  Reflect reflect;
  reflect.reduces = keywordOf(tree) == "reduce_shadow";
  if (keywordOf(tree) == "reflect_init")
    reflect.phase = Reflect::Phase::Init;
  if (keywordOf(tree) == "reflect_do")
    reflect.phase = Reflect::Phase::Do;
  std::set<std::string> seen;
  for (Grammar::ArrayNameContext *name : tree->arrayName()) {
    ArrayName array = readArrayName(name);
    // Copying twice is copying once, but adding twice is not.
    if (seen.insert(spelling(array)).second)
      reflect.arrays.push_back(std::move(array));
    else if (reflect.reduces)
      fail(tokenOf(name), fmt::format("'{}' is reduced twice", spelling(array)));
  }
  if (Grammar::ClauseContext *clause = clauses.find("width"))
    reflect.widths = readWidths(clause->width(), WidthsOf::Reflect);
  reflect.orthogonal = clauses.has("orthogonal");
  reflect.async = clauses.async();
  reflect.acc = clauses.has("acc");
  return reflect;
}

Gmove readGmove(const Clauses &clauses) {
  Gmove gmove{Gmove::Mode::Collective, clauses.async(), clauses.has("acc")};
  if (gmove.acc && clauses.find("acc")->arrayName())
    gmove.accOnly = readArrayName(clauses.find("acc")->arrayName());
  if (clauses.has("in"))
    gmove.mode = Gmove::Mode::In;
  if (clauses.has("out"))
    gmove.mode = Gmove::Mode::Out;
  return gmove;
}

Bcast readBcast(Grammar::BcastContext *tree, const Clauses &clauses) {
  Bcast bcast{
      {}, clauses.reference("from"), clauses.reference("on"), clauses.async(), clauses.has("acc")};
  for (Grammar::VariableContext *variable : tree->variable())
    bcast.variables.push_back(readVariable(variable));
  return bcast;
}

WaitAsync readWaitAsync(Grammar::WaitAsyncContext *tree, const Clauses &clauses) {
  WaitAsync wait{{}, clauses.reference("on"), clauses.has("acc")};
  for (const Grammar::ExprContext *id : tree->expr())
    wait.ids.push_back(spanOf(id));
  return wait;
}

std::vector<Expr> readCoextents(Grammar::CodimensionsContext *tree) {
  std::vector<Expr> coextents;
  const std::vector<Grammar::SubscriptContext *> items = tree->subscript();
  for (Grammar::SubscriptContext *item : items) {
    const Subscript extent = readSubscript(item);
    if (extent.kind != (item == items.back() ? Subscript::Kind::Own : Subscript::Kind::Index))
      fail(tokenOf(item), "the last codimension, and no other, must be '*'");
    if (extent.first)
      coextents.push_back(*extent.first);
  }
  return coextents;
}

decltype(Directive::form) readCoarray(Grammar::CoarrayContext *tree) {
  std::vector<Name> names;
  if (!tree->nodes)
    names.push_back(firstWord(tree->first));
  for (const Grammar::NameContext *name : tree->names)
    names.push_back(firstWord(name));
  if (!tree->nodes && tree->codimensions())
    return CoarrayList{std::move(names), readCoextents(tree->codimensions())};
  if (!tree->nodes || keywordOf(tree->first) != "on" || tree->codimensions())
    fail(tokenOf(tree->first), "expected 'coarray on NODES :: NAMES' or 'coarray NAMES : [*]'");
  return CoarrayOn{firstWord(tree->nodes), std::move(names)};
}

Signal readSignal(Grammar::SignalContext *tree) {
  Signal signal{keywordOf(tree) == "wait", std::nullopt, std::nullopt};
  if (tree->reference())
    signal.node = readReference(tree->reference());
  if (tree->expr())
    signal.tag = spanOf(tree->expr());
  if (!signal.waits && !signal.tag)
    fail(tokenOf(tree), "'post' needs a node and a tag, as in 'post (p[1], 0)'");
  return signal;
}

decltype(Directive::form) readForm(Grammar::ConstructContext *tree, const Clauses &clauses) {
  if (tree->templateFix())
    return readTemplateFix(tree->templateFix());
  if (tree->loop())
    return readLoop(tree->loop(), clauses);
  if (tree->reflect())
    return readReflect(tree->reflect(), clauses);
  if (tree->reduction())
    return Reduction{readReductions({tree->reduction()}, ReductionIn::Construct),
                     clauses.reference("on"), clauses.async(), clauses.has("acc")};
  if (tree->bcast())
    return readBcast(tree->bcast(), clauses);
  if (tree->waitAsync())
    return readWaitAsync(tree->waitAsync(), clauses);
  if (tree->coarray())
    return readCoarray(tree->coarray());
  if (tree->image())
    return Image{firstWord(tree->image()->name())};
  if (tree->signal())
    return readSignal(tree->signal());
  if (tree->lock())
    return Lock{keywordOf(tree) == "unlock", spanOf(tree->lock()->expr()),
                clauses.argument("acquired_lock"), clauses.argument("stat")};

  const std::string name = keywordOf(tree);
  if (name == "task")
    return Task{clauses.requiredOn(), clauses.has("nocomm")};
  if (name == "array")
    return Array{clauses.requiredOn()};
  if (name == "gmove")
    return readGmove(clauses);
  if (name == "barrier")
    return Barrier{clauses.reference("on"), clauses.has("acc")};
  return Tasks{};
}

} // namespace

Directive readConstruct(Grammar::DirectiveContext *tree, const DirectiveRule &rule) {
  const Clauses clauses(tree, rule);
  return {std::string(rule.name), clauses.has("profile"), readForm(tree->construct(), clauses)};
}

} // namespace penumbra::frontend
