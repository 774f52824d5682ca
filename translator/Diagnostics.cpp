#include "translator/Diagnostics.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Lex/Preprocessor.h"

namespace penumbra {

using Engine = clang::DiagnosticsEngine;

static clang::FixItHint hintFor(const Tokens &tokens, const Mistake::Fix &fix) {
  const clang::SourceLocation begin = tokens[fix.tokens.begin].getLocation();
  if (begin.isMacroID())
    return {};
  if (!fix.tokens.empty())
    return clang::FixItHint::CreateReplacement(
        clang::SourceRange(begin, tokens[fix.tokens.end - 1].getLocation()), fix.text);
  const auto column =
      static_cast<int>(tokens.preprocessor.getSourceManager().getSpellingColumnNumber(begin));
  return clang::FixItHint::CreateInsertion(begin.getLocWithOffset(1 - column), fix.text);
}

std::string counted(size_t count, llvm::StringRef noun) {
  return formatted("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

Diagnostics::Diagnostics(const Tokens &tokens, std::vector<std::string> flags)
    : tokens(tokens), engine(tokens.preprocessor.getDiagnostics()), flags(std::move(flags)) {}

void Diagnostics::error(const Mistake &mistake) { report(true, mistake); }

void Diagnostics::warn(llvm::StringRef name, Mistake mistake) {
  bool isEnabled = true, allAreErrors = false;
  std::optional<bool> isError;
  for (llvm::StringRef flag : flags) {
    if (flag == "-w")
      return;
    if (!flag.consume_front("-W"))
      continue;
    const bool isPositive = !flag.consume_front("no-");
    if (flag == name)
      isEnabled = isPositive;
    else if (flag == "error")
      allAreErrors = isPositive;
    else if (flag.consume_front("error=") && flag == name)
      isError = isPositive;
  }
  mistake.message += formatted(" [-W{0}]", name);
  if (isEnabled)
    report(isError.value_or(allAreErrors), mistake);
}

void Diagnostics::remark(TokenIndex token, const std::string &text) {
  engine.Report(tokens[token].getLocation(), engine.getCustomDiagID(Engine::Remark, "%0 [-Rxmp]"))
      << text;
}

bool Diagnostics::hasErrors() const { return engine.getClient()->getNumErrors() > 0; }

void Diagnostics::report(bool isError, const Mistake &mistake) {
  const clang::SourceLocation location = tokens[mistake.token].getLocation();
  {
    const clang::DiagnosticBuilder builder = engine.Report(
        location, engine.getCustomDiagID(isError ? Engine::Error : Engine::Warning, "%0"));
    builder << mistake.message;
    if (!mistake.replacement.empty())
      builder << clang::FixItHint::CreateReplacement(location, mistake.replacement);
  }
  if (mistake.note)
    engine.Report(tokens[mistake.note->first].getLocation(),
                  engine.getCustomDiagID(Engine::Note, "%0"))
        << mistake.note->second
        << (mistake.fix ? hintFor(tokens, *mistake.fix) : clang::FixItHint());
}

} // namespace penumbra
