// The whole translation unit after preprocessing, with what the preprocessor forgets: where each
// pragma stood, which macro calls made which tokens, and which line included which file.
//
// Every later stage names a place by its index in this stream. An XMP directive is a placeholder
// token followed by the directive's own tokens, macro-expanded; any other pragma is a placeholder.
#pragma once

#include "clang/Basic/FileEntry.h"
#include "clang/Basic/SourceLocation.h"
#include "clang/Lex/Token.h"
#include "llvm/ADT/DenseMap.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
}

namespace penumbra {

using TokenIndex = unsigned;

/// Tokens [begin, end).
struct TokenRange {
  TokenIndex begin = 0, end = 0;

  bool contains(TokenIndex token) const { return begin <= token && token < end; }
  bool contains(TokenRange inner) const { return begin <= inner.begin && inner.end <= end; }
  bool empty() const { return begin == end; }
};

struct Pragma {
  TokenRange tokens;              // the placeholder and, for XMP, the directive
  std::string text;               // what follows `#pragma`, on one line, macros unexpanded
  std::vector<std::string> words; // the same as tokens; OpenMP and OpenACC expand macros
  clang::SourceLocation end;      // of a `#pragma` line; invalid for `_Pragma`
  bool isXmp = false;
  TokenIndex next = 0; // the first token after it that is of no pragma
};

/// A call of a macro from a system header or the compiler. The back end may define it differently,
/// so it is printed by name.
struct SystemMacroCall {
  clang::Token name;
  clang::SourceLocation end;
  bool hasArguments = false;
  struct Argument {
    std::vector<clang::Token> written, expanded;
  };
  std::vector<Argument> arguments;
};

struct Include {
  clang::SourceLocation begin, end; // of the directive
  clang::OptionalFileEntryRef file;
  clang::FileID entered;       // invalid if the file was skipped
  bool dependsOnPlace = false; // it names a file beside its own, or is an #include_next
  bool isForced = false;       // by -include
};

/// A preprocessor directive that cannot be printed as it was written.
struct RewrittenDirective {
  clang::SourceLocation begin, end;
  std::string text;
};

struct Tokens {
  explicit Tokens(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  clang::Preprocessor &preprocessor;
  std::vector<clang::Token> stream; // ends with eof
  std::map<TokenIndex, Pragma> pragmas;
  llvm::DenseMap<clang::SourceLocation, TokenIndex> indexByLocation;
  llvm::DenseMap<clang::SourceLocation, SystemMacroCall> systemMacroCalls; // by the name's location
  /// From the first to the last token of each macro call that stands in a file.
  llvm::DenseMap<clang::SourceLocation, clang::SourceLocation> macroCallEnds;
  /// How many values of __COUNTER__ each such call consumed.
  llvm::DenseMap<clang::SourceLocation, unsigned> counterUses;
  std::vector<Include> includes;
  std::vector<RewrittenDirective> rewrittenDirectives;

  const clang::Token &operator[](TokenIndex token) const { return stream[token]; }
  TokenIndex size() const { return stream.size(); }
  std::string spelling(TokenIndex token) const;
  bool isWord(TokenIndex token, llvm::StringRef word) const;
  bool isInSystemHeader(TokenIndex token) const;
  /// The file's absolute path, quoted for an `#include`.
  std::string headerName(clang::FileEntryRef file) const;

  /// `location` must be that of a token in the stream.
  TokenIndex indexOf(clang::SourceLocation location) const;
  /// Whether a token of the range is there, as the name of a variable that it declares is.
  bool holds(TokenRange range, clang::SourceLocation location) const {
    const auto found = indexByLocation.find(location);
    return found != indexByLocation.end() && range.contains(found->second);
  }
  TokenRange rangeOf(clang::SourceRange range) const;

  const Pragma *pragmaAt(TokenIndex token) const;
  /// The first C token at or after `token`.
  TokenIndex skipPragmas(TokenIndex token) const;
  /// The pragmas that stand directly above `token`, first to last.
  std::vector<const Pragma *> pragmasAbove(TokenIndex token) const;

  /// One past the bracket that closes the one at `open`.
  TokenIndex endOfGroup(TokenIndex open) const;
  /// One past the statement that starts at `token`, its `;` included. Never past eof.
  TokenIndex endOfStatement(TokenIndex token) const;
};

struct BackEnd;

/// Runs the preprocessor to the end of the main file. Make Clang's parser first, since it owns the
/// handlers of C's pragmas.
void drainPreprocessor(Tokens &tokens, const BackEnd &backEnd);

} // namespace penumbra
