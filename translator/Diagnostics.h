// Mistakes in the user's program, reported by Clang's engine at the user's own token.
#pragma once

#include "translator/tokens/Tokens.h"

#include "llvm/Support/FormatVariadic.h"

namespace clang {
class DiagnosticsEngine;
}

namespace penumbra {

/// Thrown to give up on one construct. Diagnostics::attempt catches it, so that it never unwinds
/// through Clang.
struct Mistake {
  TokenIndex token = 0;
  std::string message;
  std::string replacement = {}; // for that token
  std::optional<std::pair<TokenIndex, std::string>> note = {};
  /// Shown with the note. An empty range inserts the text at the start of that token's line.
  struct Fix {
    TokenRange tokens;
    std::string text;
  };
  std::optional<Fix> fix = {};
};

template <typename... Arguments>
std::string formatted(const char *pattern, Arguments &&...arguments) {
  return llvm::formatv(pattern, std::forward<Arguments>(arguments)...).str();
}

template <typename... Arguments>
[[noreturn]] void reject(TokenIndex token, const char *pattern, Arguments &&...arguments) {
  throw Mistake{token, formatted(pattern, std::forward<Arguments>(arguments)...)};
}

/// "1 dimension", "2 dimensions".
std::string counted(size_t count, llvm::StringRef noun);

class Diagnostics {
public:
  /// `flags` is the command line, of which -w, -Werror and the -W...xmp-NAME flags count.
  Diagnostics(const Tokens &tokens, std::vector<std::string> flags);

  void error(const Mistake &mistake);
  /// A warning that -Wno-`name` turns off.
  void warn(llvm::StringRef name, Mistake mistake);
  void remark(TokenIndex token, const std::string &text);
  bool hasErrors() const;

  /// Runs `action`, and reports the mistake that it throws, if any.
  template <typename Action>
  void attempt(Action &&action) {
    try {
      action();
    } catch (const Mistake &mistake) {
      error(mistake);
    }
  }

private:
  void report(bool isError, const Mistake &mistake);

  const Tokens &tokens;
  clang::DiagnosticsEngine &engine;
  std::vector<std::string> flags;
};

} // namespace penumbra
