#include "translator/kernels/Cutting.h"

#include "translator/analysis/Dependences.h"

namespace penumbra {

using namespace clang;

const ForStmt *innerLoopOf(const FileAnalysis &analysis, const Footprint &footprint,
                           const ForStmt *loop, ArrayRef<const VarDecl *> reduced) {
  const Program &program = analysis.program;
  const Stmt *body = loop->getBody();
  const auto *block = dyn_cast<CompoundStmt>(body);
  const auto *inner = dyn_cast_or_null<ForStmt>(block ? block->body_back() : body);
  if (!inner)
    return nullptr;
  const TokenRange before{program.begin(body), program.begin(inner)};
  const auto isBefore = [&](const Stmt *node) { return before.contains(program.begin(node)); };
  for (const ArrayAccess &access : footprint.accesses)
    if (access.writes &&
        (access.isInCallee ? program.index.any<CallExpr>(body, isBefore) : isBefore(access.at)))
      return nullptr;
  // Its bounds will be evaluated above the nest.
  if (program.index.any<ContinueStmt>(body, isBefore))
    return nullptr;
  std::vector<const VarDecl *> variables = footprint.outerStores;
  for (const Stmt *node : program.index.below(footprint.construct->body))
    if (const auto *declarations = dyn_cast<DeclStmt>(node);
        declarations && program.begin(node) < program.begin(inner))
      for (const Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration))
          variables.push_back(variable);
  const auto carries = [&](const VarDecl *variable) {
    if (llvm::is_contained(reduced, variable))
      return llvm::any_of(analysis.effects.storesTo(variable), isBefore);
    const QualType type = variable->getType();
    return !type.isConstant(program.context) &&
           (!analysis.effects.isPrivate(variable) || !type->isScalarType() ||
            carriesScalar(program, inner, variable));
  };
  return llvm::any_of(variables, carries) ? nullptr : inner;
}

bool hasFixedRange(const Program &program, const Footprint &footprint, const LoopShape &shape) {
  const auto varies = [&](const DeclRefExpr *name) {
    const VarDecl *variable = variableOf(name);
    return variable &&
           (program.findArray(name) || llvm::is_contained(footprint.outerStores, variable) ||
            footprint.construct->tokens.contains(program.tokens.indexOf(variable->getLocation())));
  };
  return llvm::none_of(shape.parts(), [&](const Expr *part) {
    return part &&
           (part->HasSideEffects(program.context) || program.index.any<DeclRefExpr>(part, varies));
  });
}

bool rangeMayTrap(const FileAnalysis &analysis, const LoopShape &shape) {
  const Program &program = analysis.program;
  const auto dividesByVariable = [&](const BinaryOperator *op) {
    return llvm::is_contained({BO_Div, BO_Rem}, op->getOpcode()) && !program.constant(op->getRHS());
  };
  return llvm::any_of(shape.parts(), [&](const Expr *part) {
    return part && !program.constant(part) &&
           (llvm::any_of(analysis.effects.loads(part), std::not_fn(variableOf)) ||
            program.index.any<BinaryOperator>(part, dividesByVariable));
  });
}

} // namespace penumbra
