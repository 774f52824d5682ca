#include "translator/print/TokenPrinter.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace penumbra {
namespace {

using clang::SourceLocation;

/// A token to print: one of the stream's, or one of a system macro's argument.
struct Piece {
  const clang::Token *token;
  const Edit *edit;
  const Pragma *pragma;
};

/// The outermost system macro call that a token came out of.
struct Origin {
  const SystemMacroCall *call = nullptr;
  /// The parameters that the call's result then passed through. They tell apart the copies that a
  /// user's `MAX(sqrt(x), y)` makes of it.
  llvm::SmallVector<SourceLocation, 2> passedThrough;

  bool operator==(const Origin &other) const {
    return call == other.call && passedThrough == other.passedThrough;
  }
};

class Printer {
public:
  explicit Printer(const Tokens &tokens)
      : tokens(tokens), sources(tokens.preprocessor.getSourceManager()) {}

  std::string text;
  bool keepsLines = false;

  /// A range that starts or ends in the middle of a call's expansion cannot be printed as that
  /// call.
  void openCallsAcross(SourceLocation inside, SourceLocation outside) {
    for (Origin origin = originOf(inside); origin.call && origin == originOf(outside);
         origin = originOf(inside))
      openCalls.insert(origin.call);
  }

  void print(llvm::ArrayRef<Piece> pieces) {
    while (!pieces.empty()) {
      const Origin origin = originOf(pieces.front().token->getLocation());
      const llvm::ArrayRef<Piece> run = origin.call ? pieces.take_while([&](const Piece &piece) {
        return originOf(piece.token->getLocation()) == origin;
      })
                                                    : pieces.take_front();
      if (keepsLines)
        moveToLineOf(run.front());
      if (!origin.call || !printCall(*origin.call, run))
        for (const Piece &piece : run)
          printPiece(piece);
      pieces = pieces.drop_front(run.size());
    }
  }

private:
  void moveToLineOf(const Piece &piece) {
    const clang::PresumedLoc place = sources.getPresumedLoc(piece.token->getLocation());
    std::string next = "#line " + std::to_string(place.getLine()) + " " +
                       stringLiteral(place.getFilename()) + "\n";
    if (next == line)
      return;
    line = std::move(next);
    text +=
        "\n" + line + std::string(piece.token->isAtStartOfLine() ? place.getColumn() - 1 : 0, ' ');
  }

  /// The outermost call in whose expansion `location` lies, arguments included.
  const SystemMacroCall *enclosingCall(SourceLocation location) const {
    const SystemMacroCall *outermost = nullptr;
    while (location.isMacroID()) {
      const bool isArgument = sources.isMacroArgExpansion(location);
      location = sources.getImmediateExpansionRange(location).getBegin();
      const auto found = tokens.systemMacroCalls.find(location);
      if (isArgument || found == tokens.systemMacroCalls.end() ||
          openCalls.contains(&found->second))
        continue;
      // `#define alias function_like` covers the name alone, and not the arguments after it.
      const bool isAlias = outermost && !found->second.hasArguments &&
                           sources.getFileID(outermost->end) == sources.getFileID(location) &&
                           location < outermost->end;
      if (!isAlias)
        outermost = &found->second;
    }
    return outermost;
  }

  Origin originOf(SourceLocation location) const {
    Origin origin;
    while (location.isMacroID()) {
      origin.call = enclosingCall(location);
      if (origin.call || !sources.isMacroArgExpansion(location))
        break;
      origin.passedThrough.push_back(sources.getImmediateExpansionRange(location).getBegin());
      location = sources.getImmediateSpellingLoc(location);
    }
    return origin;
  }

  /// Fails, printing nothing, if an edit changes the macro's own body.
  bool printCall(const SystemMacroCall &call, llvm::ArrayRef<Piece> run) {
    llvm::DenseSet<SourceLocation> inArguments;
    for (const SystemMacroCall::Argument &argument : call.arguments)
      for (const clang::Token &token : argument.expanded)
        inArguments.insert(token.getLocation());

    llvm::DenseMap<SourceLocation, const Piece *> edited;
    std::string before, after, replacement;
    size_t replaced = 0;
    for (const Piece &piece : run) {
      SourceLocation location = piece.token->getLocation();
      while (!inArguments.contains(location) && location.isMacroID() &&
             sources.isMacroArgExpansion(location))
        location = sources.getImmediateSpellingLoc(location);
      if (inArguments.contains(location)) {
        // Of several copies the last one counts: `assert` first puts one under `sizeof`.
        if (piece.edit)
          edited[location] = &piece;
        else
          edited.erase(location);
        continue;
      }
      if (!piece.edit)
        continue;
      replaced += piece.edit->replacement.has_value();
      if ((!piece.edit->before.empty() && &piece != &run.front()) ||
          (!piece.edit->after.empty() && &piece != &run.back()))
        return false;
      before += piece.edit->before;
      after += piece.edit->after;
    }
    if (replaced > 0)
      return false;

    write(before, run.front().token->hasLeadingSpace());
    write(call.name.getIdentifierInfo()->getName(), run.front().token->hasLeadingSpace());
    if (call.hasArguments)
      printArguments(call, edited);
    write(after, false);
    return true;
  }

  void printArguments(const SystemMacroCall &call,
                      const llvm::DenseMap<SourceLocation, const Piece *> &edited) {
    text += "(";
    for (const SystemMacroCall::Argument &argument : call.arguments) {
      if (&argument != &call.arguments.front())
        text += ", ";
      const bool isEdited = llvm::any_of(argument.expanded, [&](const clang::Token &token) {
        return edited.contains(token.getLocation());
      });
      std::vector<Piece> pieces;
      for (const clang::Token &token : isEdited ? argument.expanded : argument.written) {
        const Piece *source = edited.lookup(token.getLocation());
        pieces.push_back({&token, source ? source->edit : nullptr, nullptr});
      }
      Printer inner(tokens);
      inner.openCalls = openCalls;
      inner.print(pieces);
      llvm::replace_copy(inner.text, std::back_inserter(text), '\n', ' ');
    }
    text += ")";
  }

  void printPiece(const Piece &piece) {
    const Edit none;
    const Edit &edit = piece.edit ? *piece.edit : none;
    const std::string own = edit.replacement ? *edit.replacement : spelling(piece);
    write(edit.before + own + edit.after,
          piece.token->hasLeadingSpace() || piece.token->isAtStartOfLine());
  }

  std::string spelling(const Piece &piece) const {
    if (piece.pragma)
      return "_Pragma(" + stringLiteral(piece.pragma->text) + ")";
    std::string text = tokens.preprocessor.getSpelling(*piece.token);
    if (!piece.token->isExpandDisabled())
      return text;
    // A macro that names itself must not expand a second time.
    const clang::MacroInfo *macro =
        tokens.preprocessor.getMacroInfo(piece.token->getIdentifierInfo());
    if (macro && macro->isObjectLike() && macro->getNumTokens() == 1)
      return text;
    return "\n#pragma push_macro(\"" + text + "\")\n#undef " + text + "\n" + text +
           "\n#pragma pop_macro(\"" + text + "\")\n";
  }

  /// Two tokens that would run together get a space, as do those that the user spaced.
  void write(llvm::StringRef next, bool isSpaced) {
    if (next.empty())
      return;
    const auto isWordy = [](char c) {
      return llvm::isAlnum(c) || c < 0 || llvm::StringRef("_$.\"'").contains(c);
    };
    const auto isOperator = [](char c) { return llvm::StringRef("+-*/%<>=!&|^#:").contains(c); };
    if (!text.empty() && !llvm::isSpace(text.back()) && text.back() != '(' &&
        (isSpaced || (isOperator(text.back()) && isOperator(next.front())) ||
         (isWordy(text.back()) && isWordy(next.front()) && text.back() != '.' && next != ".") ||
         (llvm::StringRef("eEpP").contains(text.back()) && (next == "+" || next == "-"))))
      text += ' ';
    text += next;
  }

  const Tokens &tokens;
  const clang::SourceManager &sources;
  llvm::DenseSet<const SystemMacroCall *> openCalls;
  std::string line; // the latest `#line`
};

std::string printRange(const Tokens &tokens, const Edits &edits, TokenRange range,
                       bool keepsLines) {
  std::vector<Piece> pieces;
  for (TokenIndex token = range.begin; token < range.end;) {
    const Pragma *pragma = tokens.pragmaAt(token);
    if (!tokens[token].isAnnotation())
      pieces.push_back({&tokens[token], edits.find(token), pragma});
    token = pragma ? pragma->tokens.end : token + 1;
  }
  Printer printer(tokens);
  printer.keepsLines = keepsLines;
  if (range.begin > 0 && !range.empty()) {
    printer.openCallsAcross(tokens[range.begin].getLocation(),
                            tokens[range.begin - 1].getLocation());
    printer.openCallsAcross(tokens[range.end - 1].getLocation(), tokens[range.end].getLocation());
  }
  printer.print(pieces);
  return std::move(printer.text);
}

} // namespace

std::string printTokens(const Tokens &tokens, const Edits &edits, TokenRange range) {
  return printRange(tokens, edits, range, /*keepsLines=*/false);
}

std::string printTokensWithLines(const Tokens &tokens, const Edits &edits, TokenRange range) {
  return printRange(tokens, edits, range, /*keepsLines=*/true);
}

std::string stringLiteral(llvm::StringRef text) {
  std::string literal = "\"";
  llvm::raw_string_ostream out(literal);
  char previous = 0;
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c == '?' && previous == '?'))
      out << '\\' << c;
    else if (c >= 0 && c < ' ')
      out << llvm::format("\\%03o", c);
    else
      out << c;
    previous = c;
  }
  return literal + "\"";
}

} // namespace penumbra
