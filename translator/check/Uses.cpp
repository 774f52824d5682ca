// Global arrays, node arrays and templates where C code names them.
#include "translator/check/Check.h"
#include "translator/check/Selections.h"
#include "translator/tokens/Markers.h"

namespace penumbra {
namespace {

using namespace clang;
using Storage = GlobalArray::Storage;

/// Under `sizeof`, or under `typeof`, where no conversion loads the value or takes the address.
bool isUnevaluated(const Program &program, const Expr *name) {
  const Stmt *parent = program.index.parent(name);
  while (isa_and_nonnull<ParenExpr>(parent))
    parent = program.index.parent(parent);
  return program.index.enclosing<UnaryExprOrTypeTraitExpr>(name) || !isa_and_nonnull<Expr>(parent);
}

/// The array that `name` will become further down, if it is not one yet.
const GlobalArray *alignedLater(const Program &program, const Expr *name, TokenIndex at) {
  for (const GlobalArray *array : program.arraysByDeclaration.lookup(declarationOf(name))) {
    const CompoundStmt *block = array->alignedBy->block;
    const bool ownsDeclaration = array->isArrayObject() && array->storage != Storage::Borrowed;
    if (ownsDeclaration || !block || program.statementRange(block).contains(at))
      return array;
  }
  return nullptr;
}

std::vector<const ArraySubscriptExpr *> subscriptsAfter(const Program &program, const Expr *name,
                                                        unsigned rank) {
  std::vector<const ArraySubscriptExpr *> subscripts;
  for (const Expr *inner = name; subscripts.size() < rank; inner = subscripts.back()) {
    const auto *subscript = dyn_cast_or_null<ArraySubscriptExpr>(program.index.user(inner));
    if (!subscript || subscript->getBase()->IgnoreParenImpCasts() != inner)
      break;
    if (subscript->getBase() != subscript->getLHS())
      reject(program.begin(subscript), "write the global array before its subscript");
    subscripts.push_back(subscript);
  }
  return subscripts;
}

/// In `(c ? a : b)[i]` the subscript would count from the start of the local section.
void requireDirectSubscript(const Program &program, const Use &use) {
  const Expr *choice = use.name;
  while (const auto *user =
             dyn_cast_or_null<AbstractConditionalOperator>(program.index.user(choice)))
    choice = user;
  const auto *subscript = dyn_cast_or_null<ArraySubscriptExpr>(program.index.user(choice));
  if (subscript && choice != use.name && subscript->getBase()->IgnoreParenImpCasts() == choice)
    reject(program.begin(use.name),
           "subscript the global array '{0}' itself, as in 'c ? {0}[i] : ...'", use.array->name());
}

void addUse(Program &program, const Expr *name) {
  const TokenIndex at = program.tokens.indexOf(name->getExprLoc());
  const GlobalArray *array = program.findArray(name);
  const bool isAligned = array != nullptr;
  if (!isAligned && !(array = alignedLater(program, name, at)))
    return;
  Use use{array, name, subscriptsAfter(program, name, array->rank())};
  if (isAligned && at >= array->completedBy()->scope.begin) {
    if (array->isArrayObject() && !program.index.function(name) && !isUnevaluated(program, name))
      reject(at, "the address of the global array '{0}' is not a constant", array->name());
    if (use.subscripts.empty())
      requireDirectSubscript(program, use);
    program.uses.try_emplace(at, std::move(use));
    return;
  }
  // Above its directives, an array still has a size and a type, and a pointer a value.
  const Expr *whole = use.subscripts.empty() ? name : use.subscripts.back();
  if ((isUnevaluated(program, whole) && !array->hasRunTimeExtents()) ||
      (use.subscripts.empty() && !array->isArrayObject())) {
    if (array->isArrayObject() && array->storage != Storage::Borrowed)
      program.uses.try_emplace(at, Use{array, name, {}});
    return;
  }
  const Construct *directive = isAligned ? array->shadowedBy : array->alignedBy;
  throw Mistake{at,
                formatted("'{0}' is used before its '{1}' directive", array->name(),
                          isAligned ? "shadow" : "align"),
                "", std::pair(directive->at(), "the directive is here")};
}

void addArrayQuery(Program &program, const Expr *query, const Expr *name) {
  const GlobalArray *array = program.findArray(name);
  if (!array)
    reject(program.begin(name),
           "xmp_desc_of needs a node array, a template or a global array, and "
           "'{0}' is none of them here",
           program.spell(name));
  program.objectNames.insert(name);
  program.descriptorQueries.push_back({query, nullptr, array, name});
}

void addQuery(Program &program, const CallExpr *query) {
  const TokenIndex at = program.begin(query);
  if (query->getNumArgs() == 1)
    return addArrayQuery(program, query, query->getArg(0)->IgnoreParenImpCasts());
  const IndexSpace *space = program.findSpace(program.tokens.spelling(at + 2), at);
  if (!space || query->getNumArgs() > 0)
    reject(at, "xmp_desc_of takes one node array, template or global array");
  program.descriptorQueries.push_back({query, space, nullptr, nullptr});
}

/// The specification's `xmp_transpose(x[:][:], ...)` for Omni's `xmp_transpose(xmp_desc_of(x),
/// ...)`.
void addWholeSections(Program &program, const CallExpr *call) {
  for (const Expr *argument : call->arguments()) {
    const Expr *name = argument->IgnoreParenImpCasts();
    while (const auto *section = dyn_cast<ArraySubscriptExpr>(name)) {
      if (!isSection(section) || cast<CallExpr>(section->getIdx())->getNumArgs() > 0)
        break;
      name = section->getBase()->IgnoreParenImpCasts();
    }
    if (name != argument->IgnoreParenImpCasts() && program.findArray(name))
      addArrayQuery(program, argument->IgnoreImpCasts(), name);
  }
}

void checkMalloc(const Program &program, const CallExpr *call) {
  if (call->getNumArgs() < 2)
    reject(program.begin(call), "xmp_malloc takes a descriptor and one extent for each dimension");
  const CallExpr *query = asCallOf(call->getArg(0)->IgnoreParenCasts(), descriptorMarker);
  if (!query)
    return;
  const GlobalArray *array =
      query->getNumArgs() == 1 ? program.findArray(query->getArg(0)) : nullptr;
  if (!array || array->isArrayObject())
    reject(program.begin(query), "xmp_malloc needs the descriptor of an aligned pointer");
  if (call->getNumArgs() - 1 != array->rank())
    reject(program.begin(call), "'{0}' has {1}, but xmp_malloc is given {2}", array->name(),
           counted(array->rank(), "dimension"), counted(call->getNumArgs() - 1, "extent"));
}

/// An aligned array member of a struct that `type` is, or holds at any depth.
const GlobalArray *alignedMemberIn(const Program &program, QualType type) {
  const RecordDecl *record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (!record)
    return nullptr;
  for (const FieldDecl *field : record->fields()) {
    const GlobalArray *array = program.findArray(field, program.tokens.size() - 1);
    if (array =
            array && array->isArrayObject() ? array : alignedMemberIn(program, field->getType());
        array)
      return array;
  }
  return nullptr;
}

void checkStructVariable(const Program &program, const VarDecl *variable) {
  const GlobalArray *member = alignedMemberIn(program, variable->getType());
  if (!member)
    return;
  const TokenIndex at = program.tokens.indexOf(variable->getLocation());
  const DeclStmt *statement = program.index.statementOf(variable);
  if (variable->getType()->getAsRecordDecl() != member->declaration->getDeclContext() ||
      isa<ParmVarDecl>(variable) ||
      (statement && !isa<CompoundStmt>(program.index.parent(statement))))
    reject(at,
           "'{0}' holds the aligned member '{1}' in an array, another struct or a parameter, "
           "which is not implemented",
           variable->getName(), member->name());
  if (variable->hasInit())
    reject(at, "'{0}' must not have an initializer, since its member '{1}' is a global array",
           variable->getName(), member->name());
  if (statement && at < member->completedBy()->at())
    reject(at, "'{0}' is declared before the directives of its member '{1}'", variable->getName(),
           member->name());
}

} // namespace

void findDescriptorQueries(Program &program, Diagnostics &diagnostics) {
  for (const Stmt *node : program.index.all())
    if (const auto *call = dyn_cast<CallExpr>(node))
      diagnostics.attempt([&] {
        if (calleeName(call) == descriptorMarker)
          addQuery(program, call);
        else if (calleeName(call) == "xmp_malloc")
          checkMalloc(program, call);
        else if (calleeName(call).starts_with("xmp_"))
          addWholeSections(program, call);
      });
}

void findUses(Program &program, Diagnostics &diagnostics) {
  for (const Stmt *node : program.index.all())
    if (const auto *name = dyn_cast<Expr>(node);
        isa<DeclRefExpr, MemberExpr>(node) && !program.objectNames.contains(name) &&
        program.arraysByDeclaration.contains(declarationOf(name)))
      diagnostics.attempt([&] { addUse(program, name); });

  for (const DeclaratorDecl *declaration : program.index.variablesAndFields()) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (!variable || !variable->isFileVarDecl() ||
        program.findArray(variable->getCanonicalDecl(), program.tokens.size() - 1))
      continue;
    for (const TokenIndex bracket : runTimeExtents(program, variable))
      if (bracket != 0)
        diagnostics.error(
            {bracket + 1, formatted("the extent of '{0}' is not constant, so it must be "
                                    "aligned at file scope",
                                    variable->getName())});
  }
}

// An aligned array member is stored apart from its struct, for each variable of that type.
void checkStructsWithAlignedMembers(const Program &program, Diagnostics &diagnostics) {
  if (!program.syntax.alignsMembers)
    return;
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *variable = dyn_cast<VarDecl>(declaration))
      diagnostics.attempt([&] { checkStructVariable(program, variable); });
  for (const Stmt *node : program.index.all()) {
    QualType type;
    if (const auto *cast = dyn_cast<CastExpr>(node);
        cast && cast->getCastKind() == CK_LValueToRValue)
      type = cast->getType();
    else if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(node))
      type = size->getTypeOfArgument();
    if (const GlobalArray *member = type.isNull() ? nullptr : alignedMemberIn(program, type))
      diagnostics.error(
          {program.begin(node),
           formatted("a struct with the aligned member '{0}' cannot be copied, allocated "
                     "or measured as a whole",
                     member->name())});
  }
}

} // namespace penumbra
