// Keeps from the user those of Clang's errors that are the back end's to judge.
//
// gcc takes C that Clang does not, such as `static double pi = 4 * atan(1);` or a prototype with
// `_Decimal64`. An error in a declaration that has nothing of XMP is therefore held back. It is
// shown only if the translation fails, or if the code to be translated depends on that declaration.
#pragma once

#include "clang/Basic/Diagnostic.h"

namespace clang {
class ASTContext;
}

namespace penumbra {

class SyntaxIndex;
struct Tokens;

class ErrorFilter : public clang::DiagnosticConsumer {
public:
  explicit ErrorFilter(clang::DiagnosticConsumer &printer) : printer(printer) {}

  /// Whether the parser is in a declaration that needs no translation. Unset outside parsing.
  std::function<bool(clang::SourceLocation)> isPlainC;

  /// Reports the errors held back if they left a hole in a function that was parsed.
  void releaseIfNeeded(const Tokens &tokens, const clang::ASTContext &context,
                       const SyntaxIndex &index);

  void BeginSourceFile(const clang::LangOptions &options,
                       const clang::Preprocessor *preprocessor) override {
    printer.BeginSourceFile(options, preprocessor);
  }
  void EndSourceFile() override { printer.EndSourceFile(); }
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override;

private:
  enum class Fate { Shown, Held, Dropped };

  clang::DiagnosticConsumer &printer;
  std::vector<clang::StoredDiagnostic> held;
  Fate fate = Fate::Shown; // of the last diagnostic, which its notes share
};

} // namespace penumbra
