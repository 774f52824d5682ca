#include "translator/ErrorFilter.h"

#include "translator/check/SyntaxIndex.h"
#include "translator/tokens/Tokens.h"

#include "clang/Basic/DiagnosticSema.h"

namespace penumbra {

using namespace clang;

constexpr unsigned mostErrors = 20;

/// After these, Clang's tree is as it would be without the error.
static bool leavesTreeWhole(unsigned error) {
  return llvm::is_contained<unsigned>(
      {diag::err_init_element_not_constant, diag::err_static_assert_expression_is_not_constant},
      error);
}

/// After an error of syntax, the parser may skip any number of tokens.
static bool isAboutMeaning(unsigned error) {
  return error >= diag::DIAG_START_SEMA && error < diag::DIAG_START_ANALYSIS;
}

void ErrorFilter::HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) {
  if (level != DiagnosticsEngine::Note) {
    // A pragma can turn Clang's warnings on, though they too are the back end's business.
    if (NumErrors >= mostErrors || DiagnosticIDs::isBuiltinWarningOrExtension(diagnostic.getID()) ||
        leavesTreeWhole(diagnostic.getID()))
      fate = Fate::Dropped;
    else if (isAboutMeaning(diagnostic.getID()) && isPlainC && isPlainC(diagnostic.getLocation()))
      fate = Fate::Held;
    else
      fate = Fate::Shown;
  }
  if (fate == Fate::Held) {
    held.emplace_back(level, diagnostic);
  } else if (fate == Fate::Shown) {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    printer.HandleDiagnostic(level, diagnostic);
  }
}

/// Clang drops, without a word, what mentions a declaration that it has rejected.
static void findRejectedNames(const DeclContext *scope,
                              llvm::DenseSet<const IdentifierInfo *> &names) {
  for (const Decl *declaration : scope->decls()) {
    if (const auto *named = dyn_cast<NamedDecl>(declaration); named && named->isInvalidDecl())
      names.insert(named->getIdentifier());
    if (const auto *tag = dyn_cast<TagDecl>(declaration))
      findRejectedNames(tag, names);
  }
}

void ErrorFilter::releaseIfNeeded(const Tokens &tokens, const ASTContext &context,
                                  const SyntaxIndex &index) {
  const auto isPlain = std::exchange(isPlainC, nullptr);
  if (held.empty())
    return;
  llvm::DenseSet<const IdentifierInfo *> rejected;
  findRejectedNames(context.getTranslationUnitDecl(), rejected);
  const auto isRejected = [&](const Token &token) {
    return token.is(tok::identifier) && rejected.contains(token.getIdentifierInfo()) &&
           !isPlain(token.getLocation());
  };
  const auto isHole = [&](const Stmt *node) {
    return isa<RecoveryExpr>(node) && !isPlain(node->getBeginLoc());
  };
  const bool isNeeded =
      NumErrors > 0 || llvm::any_of(tokens.stream, isRejected) || llvm::any_of(index.all(), isHole);
  for (const StoredDiagnostic &diagnostic : std::exchange(held, {}))
    if (isNeeded)
      context.getDiagnostics().Report(diagnostic);
}

} // namespace penumbra
