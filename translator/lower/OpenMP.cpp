// Keeps the user's OpenMP clauses true of the translated code.
#include "translator/check/OpenMP.h"

#include "translator/lower/Lower.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

static std::string clauseText(const OpenMPPragma &pragma, const OpenMPPragma::Clause &clause) {
  return llvm::join(
      llvm::ArrayRef(pragma.pragma.words).slice(clause.begin, clause.end - clause.begin), " ");
}

/// Global arrays have other names now. Unlisted variables are shared anyway.
static std::string sharedClause(const Program &program, const OpenMPPragma &pragma,
                                const OpenMPPragma::Clause &clause) {
  Strings kept;
  for (const std::string &word : pragma.arguments(clause))
    if (word != "," && !program.syntax.alignedNames.contains(word))
      kept.push_back(word);
  return kept.empty() ? "" : call("shared", kept);
}

static void lowerPragma(Emitter &emitter, const OpenMPPragma &pragma) {
  const Program &program = emitter.program;
  const auto found = emitter.pragmaChanges.find(&pragma.pragma);
  const Emitter::PragmaChange change =
      found == emitter.pragmaChanges.end() ? Emitter::PragmaChange() : found->second;
  const auto isAligned = [&](const std::string &word) {
    return program.syntax.alignedNames.contains(word);
  };
  const bool namesArrays = llvm::any_of(pragma.clauses, [&](const OpenMPPragma::Clause &clause) {
    return clause.name == "shared" && llvm::any_of(pragma.arguments(clause), isAligned);
  });
  const OpenMPPragma::Clause *sharing = pragma.find("default");
  const bool listsAllVariables = sharing && llvm::is_contained(pragma.arguments(*sharing), "none");
  if (!change.dropsCollapse && !namesArrays &&
      !(listsAllVariables && emitter.edits.touches(pragma.region(program))))
    return;

  Strings clauses = {"omp"};
  for (const OpenMPPragma::Clause &clause : pragma.clauses) {
    if (&clause == sharing && listsAllVariables)
      clauses.emplace_back("default(shared)");
    else if (clause.name == "shared")
      clauses.push_back(sharedClause(program, pragma, clause));
    else if (clause.name != "collapse" || !change.dropsCollapse)
      clauses.push_back(clauseText(pragma, clause));
  }
  if (!change.privates.empty())
    clauses.push_back(call("private", change.privates));
  emitter.edits.replace(pragma.pragma.tokens.begin,
                        call("_Pragma", {stringLiteral(llvm::join(clauses, " "))}));
}

void lowerOpenMPPragmas(Emitter &emitter) {
  for (const auto &[token, pragma] : emitter.program.tokens.pragmas)
    if (const std::optional<OpenMPPragma> openMP = OpenMPPragma::read(emitter.program, pragma))
      lowerPragma(emitter, *openMP);
}

} // namespace penumbra
