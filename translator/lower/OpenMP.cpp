// Keeps the user's OpenMP and OpenACC clauses true of the translated code.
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
  const bool listsAllVariables =
      sharing && !pragma.isOpenACC() && llvm::is_contained(pragma.arguments(*sharing), "none");
  if (found == emitter.pragmaChanges.end() && !namesArrays &&
      !(listsAllVariables && emitter.edits.touches(pragma.region(program))))
    return;

  if (change.isDropped)
    return emitter.edits.replace(pragma.pragma.tokens.begin, "");

  Strings clauses = {pragma.pragma.words.front()};
  for (const OpenMPPragma::Clause &clause : pragma.clauses) {
    if (const auto changed = change.clauses.find(clause.begin); changed != change.clauses.end())
      clauses.push_back(changed->second);
    else if (&clause == sharing && listsAllVariables)
      clauses.emplace_back("default(shared)");
    else if (clause.name == "shared")
      clauses.push_back(sharedClause(program, pragma, clause));
    else if ((clause.name != "collapse" && clause.name != "tile") || !change.dropsCollapse)
      clauses.push_back(clauseText(pragma, clause));
  }
  if (!change.privates.empty())
    clauses.push_back(call("private", change.privates));
  llvm::append_range(clauses, change.added);
  emitter.edits.replace(pragma.pragma.tokens.begin,
                        call("_Pragma", {stringLiteral(llvm::join(clauses, " "))}));
}

void lowerOpenMPPragmas(Emitter &emitter, TokenRange tokens) {
  const std::map<TokenIndex, Pragma> &pragmas = emitter.program.tokens.pragmas;
  for (const auto &[token, pragma] :
       llvm::make_range(pragmas.lower_bound(tokens.begin), pragmas.lower_bound(tokens.end))) {
    const std::optional<OpenMPPragma> openMP = OpenMPPragma::readEither(emitter.program, pragma);
    if (openMP && llvm::none_of(emitter.movedText, [token = token](TokenRange moved) {
          return moved.contains(token);
        }))
      lowerPragma(emitter, *openMP);
  }
}

} // namespace penumbra
