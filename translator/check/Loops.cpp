// The loop directive: which loops of the nest it changes, and how.
#include "translator/check/Check.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"

namespace penumbra {
namespace {

using namespace clang;
using Role = Nest::Role;
using Names = std::set<StringRef>;

bool includes(const Names &all, const Names &part) {
  return std::includes(all.begin(), all.end(), part.begin(), part.end());
}

class NestBuilder {
public:
  NestBuilder(const Program &program, const frontend::Loop &directive, Nest &nest)
      : program(program), construct(*nest.construct), directive(directive), nest(nest) {}

  void build() {
    findLoops();
    chooseListedNames();
    for (const frontend::Subscript &subscript : directive.on.subscripts->items)
      classify(subscript);
    for (const ForStmt *loop : loops)
      addLevel(loop);
    for (const auto &[axis, names] : llvm::enumerate(namesOfAxis))
      if (!names.empty() && !isPlaced[axis])
        reject(construct.parsed->token(directive.on.subscripts->items[axis].span),
               "the loops that this subscript names are not nested in one another");
  }

private:
  /// Those of an inner `loop` directive are its own.
  void findLoops() {
    const ArrayRef<const Stmt *> nodes = program.index.below(construct.body);
    for (size_t i = 0; i < nodes.size(); i++) {
      const Construct *inner = program.constructAt(nodes[i]);
      if (inner && inner->as<frontend::Loop>())
        i += program.index.below(nodes[i]).size() - 1;
      else if (const auto *loop = dyn_cast<ForStmt>(nodes[i]); loop && controlVariable(loop))
        loops.push_back(loop);
    }
  }

  bool isControlled(StringRef name) const {
    return llvm::any_of(loops,
                        [&](const ForStmt *l) { return controlVariable(l)->getName() == name; });
  }

  /// The marker declares a stand-in for each variable of the nest.
  bool isNestVariable(const DeclRefExpr *name) const {
    return name->getDecl()->getLocation() == program.tokens[construct.at()].getLocation();
  }

  Names mentionedIn(const frontend::Subscript &subscript) const {
    Names names;
    for (const std::optional<frontend::Expr> &part :
         {subscript.first, subscript.bound, subscript.step})
      for (const Stmt *node : program.index.below(part ? construct.operand(*part) : nullptr))
        if (const auto *name = dyn_cast<DeclRefExpr>(node); name && isNestVariable(name))
          names.insert(name->getDecl()->getName());
    return names;
  }

  void chooseListedNames() {
    for (const frontend::Name &index : directive.indices) {
      if (!isControlled(index.text))
        reject(construct.parsed->token(index), "'{0}' controls no loop of this nest", index.text);
      listed.insert(index.text);
    }
    if (directive.indices.empty())
      for (const frontend::Subscript &subscript : directive.on.subscripts->items)
        llvm::copy_if(mentionedIn(subscript), std::inserter(listed, listed.end()),
                      [&](StringRef name) { return isControlled(name); });
    if (listed.empty())
      reject(construct.parsed->token(directive.on.name),
             "no subscript of '{0}' is the variable of a loop in this nest", nest.on->name);
  }

  /// Whatever is no variable of a counted loop is read once, before the nest.
  void requireInvariantOperands(const frontend::Subscript &subscript) const {
    for (const std::optional<frontend::Expr> &part :
         {subscript.first, subscript.bound, subscript.step})
      for (const Stmt *node : program.index.below(part ? construct.operand(*part) : nullptr)) {
        const auto *name = dyn_cast<DeclRefExpr>(node);
        const VarDecl *variable = name ? variableOf(name) : nullptr;
        if (const Stmt *store = variable ? findStore(program, construct.body, variable) : nullptr)
          throw Mistake{program.begin(name),
                        formatted("'{0}' changes inside the nest, but not as the variable of a "
                                  "loop 'for ({0} = first; ...)'",
                                  variable->getName()),
                        "", std::pair(program.begin(store), "it changes here")};
      }
  }

  void classify(const frontend::Subscript &subscript) {
    Nest::Axis &axis = nest.axes.emplace_back();
    Names &names = namesOfAxis.emplace_back(mentionedIn(subscript));
    isPlaced.push_back(false);
    requireInvariantOperands(subscript);
    if (!includes(listed, names)) {
      if (llvm::any_of(names, [&](StringRef name) { return listed.count(name) != 0; }))
        reject(construct.parsed->token(subscript.span),
               "this subscript mixes a listed loop's variable with an unlisted one's; list both");
      names.clear();
      return;
    }
    if (names.empty()) {
      const bool isAll = !subscript.first && !subscript.bound && !subscript.step;
      axis.role = isAll ? Role::Unrestricted : Role::Invariant;
      return;
    }
    axis.role = Role::Varies;
    if (!nest.on->isTemplate || subscript.kind != frontend::Subscript::Kind::Index)
      return;
    const auto sum =
        asIndexPlusOffset(program, construct.operand(*subscript.first),
                          [&](const DeclRefExpr *name) { return isNestVariable(name); });
    if (sum && dividing.insert(*names.begin()).second)
      axis = {Role::Divides, program.begin(sum->index), sum->offset};
  }

  const Level *enclosingLevel(const ForStmt *loop) const {
    while ((loop = program.index.enclosing<ForStmt>(loop)))
      for (const Level &level : nest.levels)
        if (level.shape.loop == loop)
          return &level;
    return nullptr;
  }

  void addLevel(const ForStmt *loop) {
    const StringRef name = controlVariable(loop)->getName();
    Level level;
    level.outer = enclosingLevel(loop);
    Names bound;
    for (const Level *outer = level.outer; outer; outer = outer->outer)
      bound.insert(outer->shape.variable->getName());
    if (!listed.count(name) || !bound.insert(name).second)
      return;
    std::variant<LoopShape, Mistake> shape = distributedShapeOf(program, loop);
    if (const auto *mistake = std::get_if<Mistake>(&shape))
      throw Mistake(*mistake);
    level.shape = std::get<LoopShape>(shape);

    Names ofAllAxes;
    for (const auto &[axis, names] : llvm::enumerate(namesOfAxis)) {
      ofAllAxes.insert(names.begin(), names.end());
      if (!names.count(name) || !includes(bound, names))
        continue;
      isPlaced[axis] = true;
      if (nest.axes[axis].role == Role::Divides)
        level.axis = axis;
      else if (nest.on->isTemplate)
        level.testedAxes.push_back(axis);
    }
    level.entersTask = !nest.on->isTemplate && ofAllAxes.count(name) && includes(bound, ofAllAxes);
    if (level.axis && level.shape.isCanonical())
      requireInsideTemplate(level.shape, *level.axis);
    nest.levels.push_back(level);
  }

  void requireInsideTemplate(const LoopShape &shape, unsigned axis) const {
    const IndexSpace::Dimension &along = nest.on->dimensions[axis];
    const Constant first = program.constant(shape.first), bound = program.constant(shape.bound);
    const Constant step = constantStep(program, shape), offset = nest.axes[axis].offset;
    if (!first || !bound || !step || !offset || !along.lower || !along.size)
      return;
    const int direction = shape.countsDown ? -1 : 1;
    const __int128 reach = (__int128{*bound} - *first) * direction - !shape.includesBound;
    const __int128 last = *first + reach / (*step * direction) * *step;
    for (const __int128 index : {__int128{*first} + *offset, last + *offset})
      if (reach >= 0 && (index < *along.lower || index - *along.lower >= *along.size))
        throw Mistake{
            construct.parsed->token(directive.on.subscripts->items[axis].span),
            formatted("the loop reaches index {0}, outside template '{1}', which runs from "
                      "{2} to {3} here",
                      static_cast<int64_t>(index), nest.on->name, *along.lower,
                      *along.lower + *along.size - 1),
            "", std::pair(program.begin(shape.loop), "the loop is here")};
  }

  const Program &program;
  const Construct &construct;
  const frontend::Loop &directive;
  Nest &nest;
  std::vector<const ForStmt *> loops;
  Names listed, dividing;
  std::vector<Names> namesOfAxis; // the listed variables in each subscript
  std::vector<bool> isPlaced;
};

/// The nodes combine their results after the nest, once each.
void requireReductionIsReached(const Program &program, const Construct &construct) {
  if (runsOnEveryThread(program, construct))
    reject(construct.at(), "every thread would run this reduction; use 'omp parallel for', or a "
                           "'reduction' directive after the parallel region");
  for (const Stmt *node : program.index.below(construct.body))
    if (const auto *jump = dyn_cast<GotoStmt>(node);
        jump && !construct.tokens.contains(program.begin(jump->getLabel()->getStmt())))
      reject(program.begin(jump), "this 'goto' would skip the loop's reduction, for which the "
                                  "other nodes wait; use 'break'");
}

} // namespace

void DirectiveChecker::reshape(const frontend::Reshape &reshape, const Nest &nest) {
  if (reshape.widths.size() != nest.axes.size())
    reject(at(reshape.span), "'{0}' has {1}, but is given {2}", nest.on->name,
           counted(nest.axes.size(), "dimension"), counted(reshape.widths.size(), "width"));
  integer(reshape.async);
  for (const Level &level : nest.levels)
    if (reshape.kind != frontend::Reshape::Kind::Expand && hasOwnBreak(program, level.shape.loop))
      reject(at(reshape.span), "a margin runs in pieces, so its loops cannot be ended by 'break'");
  for (const auto &[axis, width] : llvm::enumerate(reshape.widths)) {
    const Constant below = integer(width.below), above = integer(width.above, below);
    if ((below == 0 && above == 0) || nest.axes[axis].role == Role::Unrestricted)
      continue;
    if (nest.axes[axis].role != Role::Divides)
      reject(at(width.span), "a width other than 0 needs a template subscript of the form 'i + c'");
    if (nest.on->dimensions[axis].isCyclic())
      reject(at(width.span),
             "a width other than 0 needs a block or gblock distribution, but this "
             "dimension of '{0}' is cyclic",
             nest.on->name);
  }
}

void DirectiveChecker::check(const frontend::Loop &loop) {
  const IndexSpace &on = reference(loop.on);
  if (!loop.on.subscripts)
    reject(at(loop.on.name), "'loop' needs subscripts on '{0}' to say where each iteration runs",
           on.name);
  if (!isa<ForStmt>(construct.body))
    reject(construct.at(),
           "'loop' must be followed by a 'for' statement, not by another directive");
  Nest &nest = program.nests[construct.at()];
  nest.construct = &construct;
  nest.on = &on;
  NestBuilder(program, loop, nest).build();
  if (loop.reshape)
    reshape(*loop.reshape, nest);

  if (!loop.reductions.empty())
    requireReductionIsReached(program, construct);
  for (const frontend::Reduced &item : loop.reductions) {
    reduced(item);
    const Selection &value = construct.selection(item.variable);
    const auto requireOtherThanIndex = [&](const frontend::Variable &variable) {
      if (llvm::any_of(nest.levels, [&](const Level &level) {
            return level.shape.variable->getName() == variable.name.name.text;
          }))
        reject(at(variable.span), "the loop's own variable cannot take part in its reduction");
    };
    requireOtherThanIndex(item.variable);
    llvm::for_each(item.locations, requireOtherThanIndex);
    if (value.array)
      reject(at(item.variable.span), "the global array '{0}' cannot be a loop's reduction variable",
             value.array->name());
    for (const frontend::Variable &location : item.locations)
      if (!location.subscripts.empty() ||
          writtenType(construct.operand(location.name))->isPointerType())
        reject(at(location.span), "a location of a loop's reduction must be a whole variable");
    if (!item.locations.empty() && runsInThreads(program, construct) &&
        !program.isDeviceCode(construct.marker))
      reject(at(item.variable.span),
             "a location reduction in an OpenMP parallel loop is not implemented");
  }
}

} // namespace penumbra
