#include "translator/print/FilePrinter.h"

#include "translator/Diagnostics.h"
#include "translator/print/TokenPrinter.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace penumbra {
namespace {

using clang::FileID;
using clang::SourceLocation;

std::string lineDirective(const clang::SourceManager &sources, SourceLocation location) {
  const clang::PresumedLoc place = sources.getPresumedLoc(location);
  return formatted("#line {0} {1}\n", place.getLine(), stringLiteral(place.getFilename()));
}

/// Text that takes the place of part of a file.
struct Patch {
  unsigned end = 0;
  std::string text;
  FileID pasted = {}; // printed instead of `text`, if valid
};

class FilePrinter {
public:
  FilePrinter(const Tokens &tokens, const Edits &edits)
      : tokens(tokens), edits(edits), sources(tokens.preprocessor.getSourceManager()) {}

  std::string run() {
    TokenIndex done = 0;
    for (const auto &[token, edit] : edits.all())
      if (token >= done)
        done = patchToken(token);
    choosePastedFiles();
    patchDirectives();
    printForcedIncludes();
    print(sources.getMainFileID());
    return std::move(output);
  }

private:
  void patch(SourceLocation begin, SourceLocation end, std::string text, FileID pasted = {}) {
    const auto [file, offset] = sources.getDecomposedLoc(begin);
    patches[file].try_emplace(offset, Patch{sources.getFileOffset(end), std::move(text), pasted});
  }

  SourceLocation endOfToken(SourceLocation location) const {
    return clang::Lexer::getLocForEndOfToken(location, 0, sources,
                                             tokens.preprocessor.getLangOpts());
  }

  /// Where the token, or the macro call that it came from, starts in its file.
  SourceLocation startInFile(TokenIndex token) const {
    return sources.getExpansionLoc(tokens[token].getLocation());
  }

  /// Patches the smallest piece of text that holds `token`, and returns the first token after it.
  TokenIndex patchToken(TokenIndex token) {
    const auto above = tokens.pragmas.upper_bound(token);
    if (above != tokens.pragmas.begin() && std::prev(above)->second.tokens.contains(token))
      token = std::prev(above)->first;
    const SourceLocation begin = startInFile(token);
    if (const Pragma *pragma = tokens.pragmaAt(token); pragma && pragma->end.isValid()) {
      const Edit &edit = *edits.find(token);
      patch(begin, pragma->end,
            edit.before + edit.replacement.value_or("\n#pragma " + pragma->text) + edit.after);
      return pragma->tokens.end;
    }

    TokenRange range{token, token + 1};
    const auto call = tokens.macroCallEnds.find(begin);
    const bool isCall = call != tokens.macroCallEnds.end();
    const auto isInCall = [&](TokenIndex other) {
      const SourceLocation start = startInFile(other);
      return isCall && tokens[other].isNot(clang::tok::eof) && begin <= start &&
             start <= call->second;
    };
    while (range.begin > 0 && isInCall(range.begin - 1))
      range.begin--;
    while (isInCall(range.end))
      range.end++;
    std::string text = printTokens(tokens, edits, range);
    if (isCall) {
      // The back end must not hand out again the numbers that are now spelt out.
      for (unsigned i = tokens.counterUses.lookup(begin); i > 0; i--)
        text += "\n#if __COUNTER__\n#endif\n";
    }
    patch(begin, endOfToken(isCall ? call->second : begin), std::move(text));
    return range.end;
  }

  /// A pasted `#pragma once` no longer protects its file, so includes that it skipped must go.
  bool mustBeDropped(const Include &include) const {
    return include.entered.isInvalid() && include.file &&
           pastedEntries.count(&include.file->getFileEntry()) &&
           tokens.preprocessor.getHeaderSearchInfo().getFileInfo(*include.file).isPragmaOnce;
  }

  void choosePastedFiles() {
    for (const auto &[file, filePatches] : patches)
      pastedFiles.insert(file);
    pastedFiles.insert(sources.getMainFileID());
    for (size_t known = 0; std::exchange(known, pastedFiles.size()) != pastedFiles.size();) {
      for (const FileID file : pastedFiles)
        pastedEntries.insert(sources.getFileEntryForID(file));
      for (const Include &include : tokens.includes)
        if (pastedFiles.count(include.entered) || mustBeDropped(include))
          pastedFiles.insert(sources.getFileID(include.begin));
    }
  }

  void patchDirectives() {
    for (const Include &include : tokens.includes) {
      if (pastedFiles.count(include.entered)) {
        patch(include.begin, include.end, "", include.entered);
      } else if (mustBeDropped(include)) {
        patch(include.begin, include.end, "");
      } else if (include.dependsOnPlace && include.file) {
        patch(include.begin, include.end, "#include " + tokens.headerName(*include.file));
      }
    }
    for (const auto &[token, pragma] : tokens.pragmas)
      if ((pragma.text == "once" || pragma.text == "GCC system_header") && pragma.end.isValid())
        patch(startInFile(token), pragma.end, "");
    for (const auto &[begin, end, text] : tokens.rewrittenDirectives)
      patch(begin, end, text);
  }

  void printForcedIncludes() {
    for (const Include &include : tokens.includes)
      if (include.isForced && pastedFiles.count(include.entered))
        printHeader(include.entered);
      else if (include.isForced && !mustBeDropped(include))
        output += "#include " + tokens.headerName(*include.file) + "\n";
  }

  void printHeader(FileID file) {
    output += "\nXMPRT_BEGIN_HEADER\n";
    print(file);
    output += "XMPRT_END_HEADER\n";
  }

  void print(FileID file) {
    const llvm::StringRef source = sources.getBufferData(file);
    output += lineDirective(sources, sources.getLocForStartOfFile(file));
    const llvm::StringRef byteOrderMark = "\xEF\xBB\xBF";
    size_t done = source.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
    for (const auto &[begin, patch] : patches[file]) {
      const llvm::StringRef kept = source.slice(done, begin);
      const bool continuesPatch = patch.text.empty() && kept.ltrim(" \t").empty();
      output += continuesPatch ? "" : kept;
      done = patch.end;
      if (patch.pasted.isValid()) {
        printHeader(patch.pasted);
        output += lineDirective(sources, sources.getComposedLoc(file, patch.end));
      } else {
        const bool opensBlock = llvm::StringRef(patch.text).starts_with("{\n");
        printLines(patch.text, sources.getComposedLoc(file, begin),
                   indentationAt(source, opensBlock ? source.find('\n', begin) + 1 : begin));
        output.append(source.slice(begin, patch.end).count('\n'), '\n');
      }
    }
    output += source.substr(done);
    // Two, in case the file ends with a backslash.
    output += "\n\n";
  }

  /// That of the first line from `offset` on that is no preprocessor directive.
  static llvm::StringRef indentationAt(llvm::StringRef source, size_t offset) {
    llvm::StringRef rest = source.substr(source.rfind('\n', offset) + 1);
    while (rest.ltrim(" \t").starts_with("#") || rest.starts_with("\n"))
      rest = rest.split('\n').second;
    return rest.take_while([](char c) { return c == ' ' || c == '\t'; });
  }

  /// Every line of `text` gets the line number of `location`, or of the latest `#line` in it.
  void printLines(llvm::StringRef text, SourceLocation location, llvm::StringRef indentation) {
    if (!text.contains('\n')) {
      output += text;
      return;
    }
    std::string renumber = formatted("#line {0}\n", sources.getPresumedLineNumber(location));
    bool isFirst = true;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      if (line.starts_with("#line ")) {
        renumber = line.str() + "\n";
        output += "\n" + renumber;
        continue;
      }
      const size_t lineStart = output.rfind('\n') + 1;
      const bool isBlank = llvm::StringRef(output).substr(lineStart).trim().empty();
      if (isBlank && !(isFirst && line == "{"))
        output.resize(lineStart);
      else if (!isFirst)
        output += "\n" + renumber;
      if (((isBlank && line != "{") || !isFirst) && !line.starts_with("#"))
        output += indentation;
      output += line;
      isFirst = false;
    }
  }

  const Tokens &tokens;
  const Edits &edits;
  const clang::SourceManager &sources;
  std::map<FileID, std::map<unsigned, Patch>> patches; // by starting offset
  std::set<FileID> pastedFiles;
  std::set<const clang::FileEntry *> pastedEntries;
  std::string output;
};

} // namespace

std::string printMainFile(const Tokens &tokens, const Edits &edits) {
  return FilePrinter(tokens, edits).run();
}

std::string lineDirective(const Tokens &tokens, TokenIndex token) {
  return lineDirective(tokens.preprocessor.getSourceManager(), tokens[token].getLocation());
}

} // namespace penumbra
