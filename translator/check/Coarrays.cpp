// Coarrays where they are declared, and where an image selector follows them.
#include "translator/check/Coarrays.h"

#include "translator/check/Check.h"
#include "translator/check/Selections.h"
#include "translator/tokens/Markers.h"

#include "clang/AST/Attr.h"

namespace penumbra {
namespace {

using namespace clang;

/// Whether `step` lies inside its postfixBase, rather than where that points.
bool staysInObject(const Expr *step) {
  const Expr *base = postfixBase(step);
  return base && (objectOfSelector(step) || !base->getType()->isPointerType());
}

TokenIndex nameToken(const Program &program, const Decl *declaration) {
  return program.tokens.indexOf(declaration->getLocation());
}

class Declarer {
public:
  explicit Declarer(Program &program) : program(program) {}

  /// Each declarator must have been given to a variable by the end.
  void addDeclarators(const VarDecl *variable) {
    for (const AnnotateAttr *marker : variable->specific_attrs<AnnotateAttr>()) {
      const TokenIndex colon = program.tokens.indexOf(marker->getLocation());
      if (marker->isInherited() || !program.syntax.codimensions.count(colon))
        continue;
      usedDeclarators.insert(colon);
      std::vector<int64_t> coextents;
      for (const auto &[extent, written] :
           llvm::zip_equal(marker->args(), program.syntax.codimensions.at(colon).items))
        coextents.push_back(coextent(extent, written.begin));
      declare(variable, std::move(coextents), nameToken(program, variable));
    }
  }

  void addList(const Construct &construct, const frontend::CoarrayList &list) {
    std::vector<int64_t> coextents;
    for (const frontend::Expr span : list.coextents)
      coextents.push_back(coextent(construct.operand(span), construct.parsed->token(span)));
    for (const frontend::Name &name : list.names) {
      const auto *named = dyn_cast<DeclRefExpr>(construct.operands.at(name.token));
      declare(named ? dyn_cast<VarDecl>(named->getDecl()) : nullptr, coextents,
              construct.parsed->token(name));
    }
  }

  void requireUsed(TokenIndex colon) const {
    if (!usedDeclarators.contains(colon))
      reject(colon, "only a variable can be a coarray");
  }

private:
  int64_t coextent(const Expr *extent, TokenIndex at) const {
    const Constant value = program.constant(extent);
    if (value.value_or(0) < 1 || *value > std::numeric_limits<int>::max())
      reject(at, "a coextent must be a positive integer constant");
    return *value;
  }

  void declare(const VarDecl *variable, std::vector<int64_t> coextents, TokenIndex at) {
    if (!variable || !variable->isFileVarDecl())
      reject(at, "only a variable at file scope can be a coarray");
    const StringRef name = variable->getName();
    if (variable->getTLSKind() != VarDecl::TLS_None)
      reject(at, "the coarray '{0}' cannot be thread-local", name);
    if (coextents.size() >= frontend::maxRank)
      reject(at, "'{0}' has {1} codimensions; the limit is {2}", name, coextents.size() + 1,
             frontend::maxRank);

    // A header's `extern` and the definition may both say it.
    const VarDecl *first = variable->getCanonicalDecl();
    const auto [earlier, isNew] = declaredAt.try_emplace(
        variable->hasExternalStorage() ? std::pair(variable, false) : std::pair(first, true), at);
    if (!isNew)
      throw Mistake{at, formatted("'{0}' is a coarray already", name), "",
                    std::pair(earlier->second, "it was made one here")};
    const Coarray &coarray =
        program.coarrays.try_emplace(first, Coarray{first, coextents}).first->second;
    if (coarray.coextents != coextents)
      reject(at, "'{0}' was declared with other codimensions", name);
  }

  Program &program;
  llvm::DenseSet<TokenIndex> usedDeclarators;
  std::map<std::pair<const VarDecl *, bool>, TokenIndex> declaredAt; // true for the definition
};

const BinaryOperator *commaOfSelector(const Expr *expression) {
  const auto *pointee = dyn_cast<UnaryOperator>(expression);
  const auto *comma =
      pointee ? dyn_cast<BinaryOperator>(pointee->getSubExpr()->IgnoreParens()) : nullptr;
  return comma && pointee->getOpcode() == UO_Deref && comma->isCommaOp() &&
                 asCallOf(comma->getLHS(), imageMarker)
             ? comma
             : nullptr;
}

/// `s:[k].m[j]` for the marker of `s:[k]`.
const Expr *withItsMembers(const Program &program, const Expr *lvalue) {
  while (const auto *outer = dyn_cast_or_null<Expr>(program.index.user(lvalue))) {
    if (postfixBase(outer) != lvalue || !staysInObject(outer))
      break;
    lvalue = outer;
  }
  return lvalue;
}

void addReference(Program &program, const Expr *marker) {
  const Expr *object = objectOfSelector(marker);
  Coindexed reference;
  reference.coarray = coarrayUnder(program, object);
  reference.lvalue = withItsMembers(program, marker);
  reference.selector = program.syntax.selectors.at(program.begin(marker)).tokens;
  reference.isValue = !hasSection(program, reference.lvalue);
  if (!reference.coarray)
    reject(reference.selector.begin, "'{0}' is not a coarray, nor part of one",
           program.spell(object));
  for (const Expr *inner = object; inner; inner = postfixBase(inner))
    if (objectOfSelector(inner))
      reject(reference.selector.begin, "a reference takes only one image selector");

  for (const Expr *argument : cast<CallExpr>(commaOfSelector(marker)->getLHS())->arguments()) {
    const Expr *cosubscript = cast<ParenExpr>(argument->IgnoreImpCasts())->getSubExpr();
    requireInteger(program, cosubscript);
    if (hasSection(program, cosubscript))
      reject(program.begin(cosubscript), "a cosubscript names one image, and cannot be a section");
    reference.cosubscripts.push_back(cosubscript);
  }
  const std::vector<int64_t> &coextents = reference.coarray->coextents;
  const StringRef name = reference.coarray->declaration->getName();
  if (reference.cosubscripts.size() != coextents.size() + 1)
    reject(reference.selector.begin, "'{0}' has {1}, but is given {2}", name,
           counted(coextents.size() + 1, "codimension"),
           counted(reference.cosubscripts.size(), "cosubscript"));
  program.coindexed[reference.lvalue] = reference;
}

bool followsPointer(const Stmt *user, const Expr *value) {
  const auto *unary = dyn_cast<UnaryOperator>(user);
  return value->getType()->isPointerType() &&
         (isa<ArraySubscriptExpr, MemberExpr>(user) || (unary && unary->getOpcode() == UO_Deref));
}

void checkAssignment(const Program &program, const BinaryOperator *assignment) {
  const Expr *right = assignment->getRHS()->IgnoreParenImpCasts();
  if (right->getType()->isArrayType() && !assignment->getType()->isPointerType())
    reject(program.begin(right), "'{0}' is a whole array; write a section, as in '{0}[:]'",
           program.spell(right));
}

void checkUse(const Program &program, const Coindexed &reference) {
  const Expr *lvalue = reference.lvalue;
  const TokenIndex at = program.begin(lvalue);
  const Stmt *user = program.index.user(lvalue);
  if (!user || isa<UnaryExprOrTypeTraitExpr>(user))
    return;
  if (const auto *unary = dyn_cast<UnaryOperator>(user); unary && unary->getOpcode() == UO_AddrOf)
    reject(at, "a coindexed reference has no address on this image");
  if (lvalue->getType()->isArrayType())
    reject(at, "'{0}' is a whole array, which has no address on this image; write a section",
           program.spell(lvalue));
  if (lvalue->refersToBitField())
    reject(at, "a bit-field of another image is not implemented; move the whole struct");
  if (followsPointer(user, lvalue))
    reject(at, "a pointer from another image cannot be followed on this one");

  if (const auto *binary = dyn_cast<BinaryOperator>(user); binary && binary->isAssignmentOp())
    checkAssignment(program, binary);
  const Stmt *whole = storeTarget(user) == lvalue ? user : lvalue;
  for (const Stmt *node : program.index.below(whole))
    if (program.constructAt(node))
      reject(program.begin(node), "a directive inside a put or get is not implemented");
}

void checkGmove(const Program &program, const Gmove &move) {
  for (const Selection *side : {&move.left, &move.right})
    for (const Expr *part = side->base; part; part = postfixBase(part))
      if (objectOfSelector(part))
        reject(program.begin(part), "a side of a gmove cannot be coindexed; a put or get needs "
                                    "no directive");
}

} // namespace

const Expr *objectOfSelector(const Expr *expression) {
  const BinaryOperator *comma = commaOfSelector(expression);
  return comma ? cast<UnaryOperator>(comma->getRHS())->getSubExpr()->IgnoreParens() : nullptr;
}

const Coindexed *coindexedAt(const Program &program, const Expr *expression) {
  const auto found = program.coindexed.find(expression->IgnoreParenImpCasts());
  return found == program.coindexed.end() ? nullptr : &found->second;
}

const Coarray *coarrayUnder(const Program &program, const Expr *lvalue) {
  for (lvalue = lvalue->IgnoreParenImpCasts(); staysInObject(lvalue);)
    lvalue = postfixBase(lvalue);
  const auto found = program.coarrays.find(variableOf(lvalue));
  return found == program.coarrays.end() ? nullptr : &found->second;
}

bool isRegularSection(const Program &program, const Expr *operand) {
  if (!hasSection(program, operand) || operand->refersToBitField())
    return false;
  for (; hasSection(program, operand); operand = postfixBase(operand)) {
    const auto *subscript = dyn_cast<ArraySubscriptExpr>(operand);
    if (!postfixBase(operand) || (subscript && hasSection(program, subscript->getIdx())) ||
        (!staysInObject(operand) && hasSection(program, postfixBase(operand))))
      return false;
  }
  return true;
}

void findCoarrays(Program &program, Diagnostics &diagnostics) {
  Declarer declarer(program);
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *variable = dyn_cast<VarDecl>(declaration))
      diagnostics.attempt([&] { declarer.addDeclarators(variable); });
  for (const auto &declared : program.syntax.codimensions)
    diagnostics.attempt([&] { declarer.requireUsed(declared.first); });
  for (const Construct &construct : llvm::make_second_range(program.constructs))
    if (const auto *list = construct.as<frontend::CoarrayList>())
      diagnostics.attempt([&] { declarer.addList(construct, *list); });
  if (diagnostics.hasErrors())
    return;
  for (const Stmt *node : program.index.all())
    if (const auto *marker = dyn_cast<Expr>(node); marker && objectOfSelector(marker))
      diagnostics.attempt([&] { addReference(program, marker); });
}

void checkCoarrayUses(const Program &program, Diagnostics &diagnostics) {
  for (const GlobalArray &array : program.arrays)
    if (program.coarrays.count(array.declaration))
      diagnostics.error({program.begin(array.named),
                         formatted("'{0}' cannot be both aligned and a coarray", array.name()), "",
                         std::pair(nameToken(program, array.declaration), "it is declared here")});
  for (const Gmove &move : llvm::make_second_range(program.gmoves))
    diagnostics.attempt([&] { checkGmove(program, move); });
  for (const Stmt *node : program.index.all())
    if (const auto found = program.coindexed.find(node); found != program.coindexed.end())
      diagnostics.attempt([&] { checkUse(program, found->second); });
}

void refuseCoarray(const Program &program, const Decl *variable, TokenIndex at, StringRef place) {
  if (program.coarrays.count(variable))
    reject(at, "the coarray '{0}' in {1} is not implemented", cast<VarDecl>(variable)->getName(),
           place);
}

} // namespace penumbra
