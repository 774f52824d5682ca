// Fills a Tokens from the preprocessor's callbacks.
#include "translator/Diagnostics.h"
#include "translator/Translate.h"
#include "translator/tokens/BackEndMacros.h"
#include "translator/tokens/Tokens.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/MacroArgs.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"

namespace penumbra {
namespace {

using namespace clang;

void append(Tokens &tokens, const Token &token) {
  if (!token.isAnnotation())
    tokens.indexByLocation.try_emplace(token.getLocation(), tokens.size());
  tokens.stream.push_back(token);
}

/// The rest of a directive's logical line, unexpanded.
struct RawLine {
  std::string text;
  std::vector<std::string> words;
  std::vector<Token> tokens;
  SourceLocation end;
};

RawLine readLine(const Preprocessor &preprocessor, SourceLocation from) {
  const SourceManager &sources = preprocessor.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(from);
  const StringRef buffer = sources.getBufferData(file);
  Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), buffer.begin(),
              buffer.begin() + offset, buffer.end());
  lexer.setParsingPreprocessorDirective(true);
  RawLine line;
  line.end = sources.getSpellingLoc(from);
  Token token;
  for (lexer.LexFromRawLexer(token); !token.isOneOf(tok::eod, tok::eof);
       lexer.LexFromRawLexer(token)) {
    line.tokens.push_back(token);
    line.words.push_back(preprocessor.getSpelling(token));
    line.text += (token.hasLeadingSpace() && !line.text.empty() ? " " : "") + line.words.back();
    line.end = token.getEndLoc();
  }
  return line;
}

/// The words of a pragma whose first word names its family, after macro expansion.
std::vector<std::string> expandedWords(Preprocessor &preprocessor, RawLine line) {
  for (Token &token : line.tokens)
    if (token.is(tok::raw_identifier))
      preprocessor.LookUpIdentifierInfo(token);
  Token &end = line.tokens.emplace_back();
  end.startToken();
  end.setKind(tok::eof);
  end.setLocation(line.end);
  preprocessor.EnterTokenStream(ArrayRef(line.tokens).drop_front(), /*DisableMacroExpansion=*/false,
                                /*IsReinject=*/false);
  std::vector<std::string> words = {line.words.front()};
  Token token;
  for (preprocessor.Lex(token); token.isNot(tok::eof); preprocessor.Lex(token))
    if (token.is(tok::coloncolon))
      words.insert(words.end(), 2, ":");
    else
      words.push_back(preprocessor.getSpelling(token));
  preprocessor.RemoveTopOfLexerStack();
  return words;
}

std::vector<Token> upToEof(const Token *first) {
  return {first, first + MacroArgs::getArgLength(first)};
}

class DirectiveReader : public PragmaHandler {
public:
  DirectiveReader(StringRef name, Tokens &tokens) : PragmaHandler(name), tokens(tokens) {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &) override {
    Pragma &pragma = tokens.pragmas.rbegin()->second;
    Token token;
    for (preprocessor.Lex(token); !token.isOneOf(tok::eod, tok::eof); preprocessor.Lex(token)) {
      if (token.is(tok::coloncolon)) {
        token.setKind(tok::colon);
        token.setLength(1);
        append(tokens, token);
        token.setLocation(token.getLocation().getLocWithOffset(1));
      }
      append(tokens, token);
    }
    pragma.isXmp = true;
    pragma.tokens.end = tokens.size();
  }

private:
  Tokens &tokens;
};

class Recorder : public PPCallbacks {
public:
  Recorder(Tokens &tokens, const BackEnd &backEnd)
      : tokens(tokens), preprocessor(tokens.preprocessor), sources(preprocessor.getSourceManager()),
        backEndMacros(preprocessor, backEnd) {}

  void PragmaDirective(SourceLocation location, PragmaIntroducerKind introducer) override {
    Lexer &lexer = *static_cast<Lexer *>(preprocessor.getCurrentLexer());
    const SourceLocation start = lexer.getSourceLocation(lexer.getBufferLocation());
    RawLine line = readLine(preprocessor, start);
    if (!line.words.empty() && (line.words.front() == "omp" || line.words.front() == "acc"))
      line.words = expandedWords(preprocessor, line);
    if (introducer != PIK_HashPragma) {
      line.end = {};
      recordCallEnd({location, sources.getImmediateExpansionRange(start).getEnd()});
    }
    const TokenIndex at = tokens.size();
    tokens.pragmas[at] = {{at, at + 1}, std::move(line.text), std::move(line.words), line.end};
    Token placeholder;
    placeholder.startToken();
    placeholder.setKind(tok::unknown);
    placeholder.setLocation(location);
    placeholder.setFlag(Token::LeadingSpace);
    append(tokens, placeholder);
  }

  void MacroExpands(const Token &name, const MacroDefinition &definition, SourceRange range,
                    const MacroArgs *arguments) override {
    recordCallEnd(range);
    const MacroInfo &macro = *definition.getMacroInfo();
    backEndMacros.answer(name, macro, arguments);
    if (name.getIdentifierInfo()->isStr("__COUNTER__"))
      tokens.counterUses[sources.getExpansionLoc(range.getBegin())]++;
    if (macro.isBuiltinMacro() || !isSystemMacro(macro) ||
        preprocessor.isParsingIfOrElifDirective())
      return;
    SystemMacroCall call{name, range.getEnd(), macro.isFunctionLike(), {}};
    for (unsigned i = 0; arguments && i < arguments->getNumMacroArguments(); i++) {
      if (i + 1 == macro.getNumParams() && macro.isVariadic() && arguments->isVarargsElidedUse())
        break;
      SystemMacroCall::Argument argument{upToEof(arguments->getUnexpArgument(i)), {}};
      // Clang keeps this expansion and uses it next, so nothing is expanded twice.
      if (expandsArgument(macro, i))
        argument.expanded =
            upToEof(const_cast<MacroArgs *>(arguments)->getPreExpArgument(i, preprocessor).data());
      call.arguments.push_back(std::move(argument));
    }
    tokens.systemMacroCalls[name.getLocation()] = std::move(call);
  }

  void InclusionDirective(SourceLocation hash, const Token &keyword, StringRef name, bool isAngled,
                          CharSourceRange, OptionalFileEntryRef file, StringRef, StringRef,
                          const Module *, bool, SrcMgr::CharacteristicKind) override {
    const tok::PPKeywordKind kind = keyword.getIdentifierInfo()->getPPKeywordID();
    tokens.includes.push_back(
        {hash,
         readLine(preprocessor, hash).end,
         file,
         {},
         kind == tok::pp_include_next || (!isAngled && isBeside(hash, name)),
         kind == tok::pp_include && sources.getFileID(hash) == preprocessor.getPredefinesFileID()});
  }

  // The translation is compiled in another folder, where these would look for their file.
  void HasInclude(SourceLocation, StringRef, bool isAngled, OptionalFileEntryRef,
                  SrcMgr::CharacteristicKind) override {
    conditionLooksForFile |= !isAngled;
  }
  void If(SourceLocation keyword, SourceRange, ConditionValueKind value) override {
    settleCondition(keyword, value == CVK_True ? "if 1" : "if 0");
  }
  void Elif(SourceLocation keyword, SourceRange, ConditionValueKind value,
            SourceLocation) override {
    settleCondition(keyword, value == CVK_True ? "elif 1" : "elif 0");
  }
  void EmbedDirective(SourceLocation hash, StringRef name, bool, OptionalFileEntryRef file,
                      const LexEmbedParametersResult &) override {
    for (const Token &token : readLine(preprocessor, hash).tokens)
      if (file && preprocessor.getSpelling(token) == formatted("\"{0}\"", name))
        tokens.rewrittenDirectives.push_back(
            {token.getLocation(), token.getEndLoc(), tokens.headerName(*file)});
  }

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind,
                        FileID, SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile && !tokens.includes.empty())
      tokens.includes.back().entered = file;
    const bool isStart = reason == LexedFileChangeReason::EnterFile && tokens.includes.empty();
    if (isStart)
      return;
    using Kind = BackEndMacros::FileKind;
    const SourceLocation start = sources.getLocForStartOfFile(file);
    const bool isClangs = sources.getFilename(start).starts_with(PENUMBRA_CLANG_RESOURCE_DIR);
    backEndMacros.enterFile(isClangs         ? Kind::ClangHeader
                            : isSystem(kind) ? Kind::SystemHeader
                                             : Kind::UserFile,
                            start);
  }

  void SourceRangeSkipped(SourceRange range, SourceLocation) override {
    if (sources.isInSystemHeader(range.getBegin()))
      return;
    const auto [file, offset] = sources.getDecomposedLoc(range.getBegin());
    const StringRef buffer = sources.getBufferData(file);
    Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), buffer.begin(),
                buffer.begin() + offset, buffer.end());
    Token token;
    while (!lexer.LexFromRawLexer(token) && token.getLocation() < range.getEnd()) {
      if (token.isNot(tok::hash) || !token.isAtStartOfLine())
        continue;
      const RawLine line = readLine(preprocessor, token.getEndLoc());
      if (line.words.size() > 1 && line.words[0] == "pragma" && line.words[1] == "xmp")
        tokens.rewrittenDirectives.push_back(
            {token.getLocation(), line.end,
             "#error \"xmpcc took another #if branch, and skipped this directive\""});
    }
  }

private:
  bool isBeside(SourceLocation directive, StringRef name) const {
    llvm::SmallString<256> path = llvm::sys::path::parent_path(sources.getFilename(directive));
    llvm::sys::path::append(path, name);
    return llvm::sys::fs::is_regular_file(path);
  }

  void settleCondition(SourceLocation keyword, const char *text) {
    if (std::exchange(conditionLooksForFile, false))
      tokens.rewrittenDirectives.push_back({keyword, readLine(preprocessor, keyword).end, text});
  }

  void recordCallEnd(SourceRange range) {
    const CharSourceRange inFile = sources.getExpansionRange(range);
    SourceLocation &end = tokens.macroCallEnds[inFile.getBegin()];
    end = std::max(end, inFile.getEnd());
  }

  bool isSystemMacro(const MacroInfo &macro) const {
    const SourceLocation definition = macro.getDefinitionLoc();
    return !sources.isWrittenInCommandLineFile(definition) &&
           (sources.isInSystemHeader(definition) || sources.isWrittenInBuiltinFile(definition));
  }

  /// Whether the body uses parameter `index` other than beside `#` or `##`.
  static bool expandsArgument(const MacroInfo &macro, unsigned index) {
    const ArrayRef<Token> body = macro.tokens();
    for (size_t i = 0; i < body.size(); i++)
      if (body[i].getIdentifierInfo() == macro.params()[index] &&
          (i == 0 || !body[i - 1].isOneOf(tok::hash, tok::hashhash)) &&
          (i + 1 == body.size() || body[i + 1].isNot(tok::hashhash)))
        return true;
    return false;
  }

  Tokens &tokens;
  Preprocessor &preprocessor;
  const SourceManager &sources;
  BackEndMacros backEndMacros;
  bool conditionLooksForFile = false; // the `#if` being read
};

} // namespace

void drainPreprocessor(Tokens &tokens, const BackEnd &backEnd) {
  Preprocessor &preprocessor = tokens.preprocessor;
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(tokens, backEnd));
  for (const char *name : {"xmp", "XMP"})
    preprocessor.AddPragmaHandler(new DirectiveReader(name, tokens));

  preprocessor.EnterMainSourceFile();
  Token token;
  do {
    preprocessor.Lex(token);
    // Only the back end needs these, and Clang would not let a marker stand beside one.
    if (!token.isOneOf(tok::annot_pragma_loop_hint, tok::annot_pragma_fp_contract,
                       tok::annot_pragma_fenv_access, tok::annot_pragma_fenv_round,
                       tok::annot_pragma_cx_limited_range, tok::annot_pragma_fp))
      append(tokens, token);
  } while (token.isNot(tok::eof));

  for (Pragma &pragma : llvm::make_second_range(llvm::reverse(tokens.pragmas)))
    pragma.next = tokens.skipPragmas(pragma.tokens.end);
}

} // namespace penumbra
