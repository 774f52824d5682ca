// Which expressions have one value throughout a device region, so that the host can compute them.
#include "translator/check/Devices.h"

namespace penumbra {
namespace {

using namespace clang;

/// The name of the variable that an lvalue lies in, or of the pointer through which it is reached.
const DeclRefExpr *rootOf(const Expr *lvalue) {
  const Expr *node = lvalue->IgnoreParenCasts();
  if (const auto *member = dyn_cast<MemberExpr>(node))
    return rootOf(member->getBase());
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(node))
    return rootOf(element->getBase());
  if (const auto *unary = dyn_cast<UnaryOperator>(node))
    return rootOf(unary->getSubExpr());
  if (const auto *sum = dyn_cast<BinaryOperator>(node); sum && sum->isAdditiveOp())
    return rootOf(sum->getLHS()->getType()->isPointerType() ? sum->getLHS() : sum->getRHS());
  return dyn_cast<DeclRefExpr>(node);
}

/// The last member on the way from a name to what it reads or writes, such as `n` in `s.v[k].n`.
/// Null if there is none, or if it may overlap another.
const FieldDecl *lastMemberAfter(const Program &program, const DeclRefExpr *name) {
  const FieldDecl *field = nullptr;
  for (const Stmt *node = program.index.parent(name);
       isa_and_nonnull<ImplicitCastExpr, ParenExpr, MemberExpr, ArraySubscriptExpr>(node) &&
       rootOf(cast<Expr>(node)) == name;
       node = program.index.parent(node))
    if (const auto *member = dyn_cast<MemberExpr>(node)) {
      field = cast<FieldDecl>(member->getMemberDecl());
      if (field->getParent()->isUnion())
        return nullptr;
      if (program.findArray(member))
        return field;
    }
  return field && !field->getType()->getBaseElementTypeUnsafe()->isRecordType() ? field : nullptr;
}

/// Whether the region stores to what `name` reads: the variable, an element, or the same member.
/// Taking the address of a number counts too; a struct of parameters is often passed so.
bool isSetIn(const Program &program, const DeviceRegion &region, const DeclRefExpr *name) {
  const FieldDecl *read = lastMemberAfter(program, name);
  const bool isPlainNumber =
      name->getType()->isArithmeticType() && !name->getType().isConstQualified();
  const auto isAligned = [&](const FieldDecl *field) {
    return program.arraysByDeclaration.contains(field);
  };
  return program.index.any<Expr>(region.statement, [&](const Expr *node) {
    const auto *address = dyn_cast<UnaryOperator>(node);
    if (address && address->getOpcode() == UO_AddrOf && isPlainNumber)
      return variableOf(address->getSubExpr()) == variableOf(name);
    const Expr *target = storeTarget(node);
    const DeclRefExpr *root = target ? rootOf(target) : nullptr;
    if (!root || variableOf(root) != variableOf(name))
      return false;
    // An aligned member has storage of its own.
    const FieldDecl *written = lastMemberAfter(program, root);
    return variableOf(target) ||
           !(isAligned(written) || isAligned(read) || (read && written && read != written));
  });
}

} // namespace

const DeclRefExpr *findVarying(const Program &program, const DeviceRegion &region,
                               const Expr *expression) {
  for (const Stmt *node : program.index.below(expression)) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    if (!name || isa<FunctionDecl>(name->getDecl()))
      continue;
    const TokenIndex declared = program.tokens.indexOf(name->getDecl()->getLocation());
    const bool isStandIn = program.nests.count(declared) != 0;
    if (!isStandIn &&
        (region.tokens.contains(declared) || (variableOf(name) && isSetIn(program, region, name))))
      return name;
  }
  return nullptr;
}

const DeclRefExpr *findVarying(const Program &program, const DeviceRegion &region,
                               const Construct &construct, const frontend::Subscript &subscript) {
  for (const std::optional<frontend::Expr> &part :
       {subscript.first, subscript.bound, subscript.step})
    if (const DeclRefExpr *name =
            findVarying(program, region, part ? construct.operand(*part) : nullptr))
      return name;
  return nullptr;
}

} // namespace penumbra
