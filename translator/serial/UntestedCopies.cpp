#include "translator/serial/UntestedCopies.h"

#include "translator/kernels/Outline.h"
#include "translator/kernels/Types.h"
#include "translator/print/FilePrinter.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {

using namespace clang;

void UntestedCopies::redirectCalls(const Stmt *root) {
  const Program &program = emitter.program;
  for (const Stmt *node : program.index.below(root))
    if (const auto *call = dyn_cast<CallExpr>(node); call && emitter.effects.definitionOf(call))
      if (const std::string name =
              copyOf(emitter.effects.definitionOf(call), program.index.function(root));
          !name.empty())
        emitter.edits.replace(program.begin(call->getCallee()->IgnoreParenImpCasts()), name);
}

/// Empty if the function needs no copy, or cannot have one.
std::string UntestedCopies::copyOf(const FunctionDecl *function, const FunctionDecl *caller) {
  const Program &program = emitter.program;
  const Stmt *body = function->getBody();
  const TokenIndex name = program.tokens.indexOf(function->getLocation()),
                   end = program.statementRange(body).end;
  const bool hasTests = program.index.any<Expr>(body, [&](const Expr *node) {
    return (node->isLValue() && (isa<ArraySubscriptExpr>(node) || rootPointer(node))) ||
           (isa<CallExpr>(node) && !emitter.effects.isPure(cast<CallExpr>(node)));
  });
  const std::optional<std::string> result =
      spellAbove(program, function, function->getReturnType());
  if (!hasTests || !result || !function->hasWrittenPrototype() ||
      program.tokens[name + 1].isNot(tok::l_paren) || !isDeclaredAbove(program, caller, function) ||
      changesMacros(program, function, {name, end}))
    return "";
  const auto [known, isNew] =
      names.try_emplace(function, emitter.uniqueName("xmp_untested_" + function->getName().str()));
  const TokenIndex callerStart = startOf(program, caller);
  if (name > callerStart)
    emitter.putAbove(callerStart, formatted("static __typeof__({0}) {1};\n", function->getName(),
                                            known->second));
  if (!isNew)
    return known->second;
  const llvm::SaveAndRestore own(emitter.edits, Edits());
  redirectCalls(body);
  const std::string text =
      "\n" + lineDirective(program.tokens, name) + "static __inline__ XMPRT_UNUSED " + *result +
      " " + known->second +
      printTokensWithLines(program.tokens, emitter.edits,
                           {name + 1, program.tokens.endOfGroup(name + 1)}) +
      printTokensWithLines(program.tokens, emitter.edits, program.statementRange(body)) + "\n";
  emitter.putAbove(startOf(program, function),
                   text + lineDirective(program.tokens, startOf(program, function)));
  return known->second;
}

} // namespace penumbra
