// reflect, reduce_shadow, reduction, bcast, barrier, wait_async and gmove.
#include "translator/check/Check.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/Selections.h"
#include "translator/check/Updates.h"

namespace penumbra {
namespace {

using namespace clang;
using frontend::Operator;

void checkReflectWidth(const GlobalArray &array, unsigned dimension, const frontend::Width &width,
                       Constant below, Constant above, TokenIndex at) {
  const GlobalArray::Dimension &shadow = array.dimensions[dimension];
  if (width.periodic && shadow.hasFullShadow)
    reject(at, "'{0}' has a full shadow in this dimension, which cannot be periodic", array.name());
  for (const auto &[asked, declared] : {std::pair(below, shadow.below), {above, shadow.above}}) {
    if (asked.value_or(0) < 0)
      reject(at, "width {0} is negative", *asked);
    if (asked && declared && *asked > *declared && !shadow.hasFullShadow)
      throw Mistake{at,
                    formatted("width {0} exceeds the shadow of '{1}', which is {2}", *asked,
                              array.name(), *declared),
                    "", std::pair(array.shadowedBy->at(), "the shadow is declared here")};
  }
}

void requireWritable(const Program &program, const Selection &selection) {
  if (selection.element.isConstQualified())
    reject(program.begin(selection.base), "'{0}' is const, and this directive writes it",
           program.spell(selection.base));
}

/// A bare pointer stands for one object, so no divided loop may have filled others through it.
void requireSinglePointee(const Program &program, const Construct &reducer, const Expr *pointer) {
  const auto isInLoop = [&](const Stmt *node) {
    while ((node = program.index.enclosing<IfStmt>(node)))
      if (const Construct *loop = program.constructAt(node); loop && loop->as<frontend::Loop>())
        return true;
    return false;
  };
  const Stmt *root =
      reducer.body ? reducer.body : program.index.function(reducer.marker)->getBody();
  const std::string name = program.spell(pointer);
  for (const Stmt *node : program.index.below(root)) {
    const Expr *target = storeTarget(node);
    if (!target || !isInLoop(node))
      continue;
    const Expr *base = nullptr, *index = nullptr;
    for (const Expr *part = target; isa<ArraySubscriptExpr>(part); part = base) {
      base = cast<ArraySubscriptExpr>(part)->getBase()->IgnoreParenImpCasts();
      index = cast<ArraySubscriptExpr>(part)->getIdx();
    }
    if (const auto *unary = dyn_cast<UnaryOperator>(target))
      if (const auto *sum = dyn_cast<BinaryOperator>(unary->getSubExpr()->IgnoreParens()))
        std::tie(base, index) = std::pair(sum->getLHS(), sum->getRHS());
    if (base && placeOf(base).overlaps(placeOf(pointer)) && program.constant(index) != 0)
      throw Mistake{program.begin(pointer),
                    formatted("a reduction of the pointer '{0}' covers only {0}[0]; write a "
                              "section, as in {0}[0:n]",
                              name),
                    "", std::pair(program.begin(target), "other elements change here")};
  }
}

/// One side of a gmove, and the lengths of its triplets.
std::vector<Constant> select(Program &program, const Expr *side, Selection &selection) {
  side = side->IgnoreParenImpCasts();
  selection.base = side;
  if (const auto *last = dyn_cast<ArraySubscriptExpr>(side)) {
    selection.base = rootOf(last).first;
    for (const Expr *e = last; e != selection.base;) {
      const auto *subscript = cast<ArraySubscriptExpr>(e);
      selection.subscripts.insert(selection.subscripts.begin(), subscriptOf(program, subscript));
      e = subscript->getBase()->IgnoreParenImpCasts();
    }
  }
  const bool isLiteral =
      side->isEvaluatable(program.context) && side->getType()->isArithmeticType();
  if (!side->isLValue() && !isLiteral)
    reject(program.begin(side), "each side of a gmove must be a variable, an element or a section, "
                                "with no arithmetic or calls");
  const auto isGlobal = [&](const Expr *name) {
    return name != selection.base && declarationOf(name) && program.findArray(name) &&
           name == name->IgnoreParenImpCasts();
  };
  if (hasSection(program, selection.base) || (isa<MemberExpr, UnaryOperator>(selection.base) &&
                                              program.index.any<Expr>(selection.base, isGlobal)))
    reject(program.begin(side),
           "gmove moves whole elements of one contiguous array; moving '{0}' "
           "is not implemented",
           program.spell(side));
  for (const Subscript &subscript : selection.subscripts)
    for (const Expr *part : {subscript.first, subscript.length, subscript.step})
      if (part && hasSection(program, part))
        reject(program.begin(part), "a subscript in a gmove must not be a section");

  std::vector<Constant> shape = completeSelection(program, selection);
  if (selection.subscripts.size() != selection.rank)
    reject(program.begin(side), "'{0}' has {1}, but is given {2}; write [:] for a whole dimension",
           program.spell(selection.base), counted(selection.rank, "dimension"),
           counted(selection.subscripts.size(), "subscript"));
  if (selection.array)
    program.objectNames.insert(selection.base);
  return shape;
}

bool namesSide(const Program &program, const frontend::ArrayName &name, const Selection &side) {
  const auto *member = dyn_cast<MemberExpr>(side.base);
  if (!name.member || !member)
    return !name.member && program.spell(side.base) == name.name.text;
  return member->getMemberDecl()->getName() == name.member->text &&
         program.spell(member->getBase()) == name.name.text;
}

} // namespace

void DirectiveChecker::check(const frontend::Reflect &reflect) {
  for (const frontend::ArrayName &name : reflect.arrays) {
    const GlobalArray &array = globalArray(name);
    const bool isLeftToInference = !array.shadow && reflect.reduces && program.infersHalos;
    if (!array.shadow && !isLeftToInference)
      reject(at(name.name), "'{0}' has no shadow: it needs a 'shadow' directive before this",
             array.name());
    if (reflect.reduces && !isNumeric(program.context, array.element))
      reject(at(name.name), "reduce_shadow adds, but '{0}' has elements of type '{1}'",
             array.name(), program.spell(array.element));
    if (!reflect.widths.empty() && reflect.widths.size() != array.rank())
      reject(at(reflect.widths.front().span), "'{0}' has {1}, but is given {2}", array.name(),
             counted(array.rank(), "dimension"), counted(reflect.widths.size(), "width"));
    for (const auto &[dimension, width] : llvm::enumerate(reflect.widths)) {
      const Constant below = integer(width.below);
      const Constant above = integer(width.above, below);
      if (!isLeftToInference)
        checkReflectWidth(array, dimension, width, below, above, at(width.span));
    }
  }
  integer(reflect.async);
}

const Selection &DirectiveChecker::variable(const frontend::Variable &variable, bool isReduced) {
  Selection &selection = construct.selections[variable.span.begin];
  selection.base = construct.operand(variable.name);
  const auto part = [&](const std::optional<frontend::Expr> &span) {
    return span ? construct.operand(*span) : nullptr;
  };
  for (const frontend::Subscript &subscript : variable.subscripts)
    selection.subscripts.push_back(
        {subscript.kind == frontend::Subscript::Kind::Triplet, part(subscript.first),
         part(subscript.bound), part(subscript.step), construct.parsed->tokens(subscript.span)});

  const std::string name = program.spell(selection.base);
  if (!selection.base->isLValue())
    reject(at(variable.span), "'{0}' is not a variable", name);
  const QualType type = writtenType(selection.base);
  if (variable.subscripts.empty() && !program.findArray(selection.base) &&
      (type->isPointerType() || type->isIncompleteArrayType())) {
    if (!isReduced || type->isIncompleteArrayType())
      reject(at(variable.span), "the extent of '{0}' is unknown; write a section, as in {0}[0:n]",
             name);
    selection.isSinglePointee = true;
  }
  completeSelection(program, selection);
  requireWritable(program, selection);
  return selection;
}

void DirectiveChecker::reduced(const frontend::Reduced &item) {
  const Selection &value = variable(item.variable, true);
  const auto require = [&](bool isSuited, const char *what) {
    if (!isSuited)
      reject(at(item.variable.span), "this reduction needs {0}, but '{1}' has type '{2}'", what,
             program.spell(value.base), program.spell(value.element));
  };
  require(isNumeric(program.context, value.element), "an integer, floating or complex type");
  if (item.kind == Operator::BitAnd || item.kind == Operator::BitOr ||
      item.kind == Operator::BitXor)
    require(value.element->isIntegerType(), "an integer type");
  else if (item.kind >= Operator::Max)
    require(!value.element->isAnyComplexType(), "a real type");

  if (value.isSinglePointee)
    requireSinglePointee(program, construct, value.base);
  const bool isScalar = value.isSinglePointee ||
                        (value.subscripts.size() == value.rank &&
                         llvm::none_of(value.subscripts, std::mem_fn(&Subscript::isTriplet)));
  if (!item.locations.empty() && !isScalar)
    reject(at(item.variable.span), "a reduction with location variables needs a scalar");
  for (const frontend::Variable &location : item.locations)
    if (variable(location, true).array)
      reject(at(location.span), "a location variable must not be a global array");
}

void DirectiveChecker::check(const frontend::Reduction &reduction) {
  for (const frontend::Reduced &item : reduction.items)
    reduced(item);
  reference(reduction.on);
  integer(reduction.async);
}

void DirectiveChecker::check(const frontend::Bcast &bcast) {
  for (const frontend::Variable &item : bcast.variables)
    variable(item, false);
  reference(bcast.from);
  reference(bcast.on);
  integer(bcast.async);
}

void DirectiveChecker::check(const frontend::Barrier &barrier) { reference(barrier.on); }

void DirectiveChecker::check(const frontend::WaitAsync &wait) {
  for (const frontend::Expr id : wait.ids)
    integer(id);
  reference(wait.on);
}

void DirectiveChecker::check(const frontend::Gmove &gmove) {
  const auto *assignment = dyn_cast<BinaryOperator>(construct.body);
  if (!assignment || assignment->getOpcode() != BO_Assign)
    reject(construct.at(), "'gmove' must be followed by a simple assignment, 'left = right;'");
  Gmove &move = program.gmoves[construct.at()];
  const std::vector<Constant> left = select(program, assignment->getLHS(), move.left);
  const std::vector<Constant> right = select(program, assignment->getRHS(), move.right);

  const TokenIndex equals = program.tokens.indexOf(assignment->getOperatorLoc());
  if (!right.empty() && right.size() != left.size())
    reject(equals, "shapes differ: the left side has {0}, the right side {1}",
           counted(left.size(), "triplet"), right.size());
  for (const auto &[to, from] : llvm::zip(left, right))
    if (to && from && to != from)
      reject(equals, "shapes differ: {0} elements on the left, {1} on the right", *to, *from);
  ASTContext &context = program.context;
  if (!context.hasSameUnqualifiedType(move.left.element, move.right.element) &&
      !(isNumeric(context, move.left.element) && isNumeric(context, move.right.element)))
    reject(equals, "gmove cannot convert '{0}' to '{1}'", program.spell(move.right.element),
           program.spell(move.left.element));
  if (gmove.mode == frontend::Gmove::Mode::Out && !move.left.array)
    reject(program.begin(assignment), "the left side of 'gmove out' must be a global array");
  integer(gmove.async);
  if (!gmove.acc)
    return;
  const auto isOnDevice = [&](const Selection &side) {
    return side.base->isLValue() && (!gmove.accOnly || namesSide(program, *gmove.accOnly, side));
  };
  move.isLeftOnDevice = isOnDevice(move.left);
  move.isRightOnDevice = isOnDevice(move.right);
  if (!move.isLeftOnDevice && !move.isRightOnDevice)
    reject(at(gmove.accOnly->name), "'acc' must name the variable on one side of the assignment");
}

} // namespace penumbra
