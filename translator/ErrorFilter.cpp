#include "translator/ErrorFilter.h"

#include "translator/check/SyntaxIndex.h"
#include "translator/tokens/Tokens.h"

#include "clang/Basic/DiagnosticSema.h"

#include <set>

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

using Names = llvm::DenseSet<const IdentifierInfo *>;

static bool isAmong(const Names &names, const Token &token) {
  return token.is(tok::identifier) && names.contains(token.getIdentifierInfo());
}

/// Clang drops, without a word, what mentions a declaration that it has rejected. And it makes up
/// what a type lacks: after an error in `enum { a = ..., b }`, `b` is 1.
static void findRejectedNames(const Tokens &tokens, const std::set<TokenIndex> &errors,
                              const DeclContext *scope, Names &names) {
  for (const Decl *declaration : scope->decls()) {
    const Decl *whole = isa<EnumDecl>(scope) ? cast<EnumDecl>(scope) : declaration;
    const TokenRange range =
        isa<TypeDecl>(whole) && tokens.indexByLocation.contains(whole->getBeginLoc())
            ? tokens.rangeOf(whole->getSourceRange())
            : TokenRange();
    bool isRejected = declaration->isInvalidDecl();
    for (TokenIndex token = range.begin; token < range.end; token++)
      isRejected |= errors.count(token) != 0 || isAmong(names, tokens[token]);
    if (const auto *named = dyn_cast<NamedDecl>(declaration); named && isRejected)
      names.insert(named->getIdentifier());
    if (const auto *tag = dyn_cast<TagDecl>(declaration))
      findRejectedNames(tokens, errors, tag, names);
  }
}

void ErrorFilter::releaseIfNeeded(const Tokens &tokens, const ASTContext &context,
                                  const SyntaxIndex &index) {
  const auto isPlain = std::exchange(isPlainC, nullptr);
  if (held.empty())
    return;
  std::set<TokenIndex> errors;
  for (const StoredDiagnostic &diagnostic : held)
    if (diagnostic.getLevel() != DiagnosticsEngine::Note)
      errors.insert(tokens.indexOf(diagnostic.getLocation()));
  Names rejected;
  findRejectedNames(tokens, errors, context.getTranslationUnitDecl(), rejected);
  const auto isRejected = [&](const Token &token) {
    return isAmong(rejected, token) && !isPlain(token.getLocation());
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
