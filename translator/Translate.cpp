// The stages, in one CompilerInstance: drain the preprocessor, find XMP in the tokens, let Clang
// parse them with markers in its place, check, decide, lower, print.
#include "translator/Translate.h"

#include "translator/Dialect.h"
#include "translator/ErrorFilter.h"
#include "translator/check/Check.h"
#include "translator/check/Devices.h"
#include "translator/lower/Lower.h"
#include "translator/optimize/Decide.h"
#include "translator/serial/Parallelize.h"
#include "translator/serial/Refusals.h"
#include "translator/tokens/Markers.h"
#include "translator/warnings/Warnings.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Parse/Parser.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/thread.h"

#include <sys/resource.h>

namespace penumbra {
namespace {

using namespace clang;

/// Parses the functions that need no translation silently, for their effects, and drops those that
/// fail. That leaves C that only the back end knows, such as nested functions, to the back end.
class BodySkipper : public ASTConsumer {
public:
  explicit BodySkipper(DiagnosticsEngine &engine) : engine(engine), trap(engine) {}

  std::function<bool()> isNextBodyPlainC;
  /// Those that had to be parsed, and have errors.
  std::vector<const FunctionDecl *> failedFunctions;

  bool shouldSkipFunctionBody(Decl *function) override {
    if (!isNextBodyPlainC()) {
      required = function->getAsFunction();
      errorsBefore = engine.getClient()->getNumErrors();
      return false;
    }
    if (engine.getSourceManager().isInSystemHeader(function->getLocation()))
      return true;
    onTrial = function->getAsFunction();
    engine.setSuppressAllDiagnostics(true);
    trap.reset();
    return false;
  }

  void endTopLevelDeclaration() {
    if (onTrial && trap.hasErrorOccurred()) {
      onTrial->setBody(nullptr);
      onTrial->setHasSkippedBody();
    }
    if (required && engine.getClient()->getNumErrors() > errorsBefore)
      failedFunctions.push_back(required);
    onTrial = required = nullptr;
    engine.setSuppressAllDiagnostics(false);
  }

private:
  DiagnosticsEngine &engine;
  DiagnosticErrorTrap trap;
  FunctionDecl *onTrial = nullptr, *required = nullptr;
  unsigned errorsBefore = 0;
};

class TranslateAction : public ASTFrontendAction {
public:
  TranslateAction(const TranslationRequest &request, ErrorFilter &filter, Translation &translation)
      : request(request), filter(filter), translation(translation) {}

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    auto consumer = std::make_unique<BodySkipper>(compiler.getDiagnostics());
    skipper = consumer.get();
    return consumer;
  }

  void ExecuteAction() override {
    CompilerInstance &compiler = getCompilerInstance();
    Preprocessor &preprocessor = compiler.getPreprocessor();
    compiler.createSema(TU_Complete, nullptr);
    Parser parser(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/true);
    preprocessor.setPredefines(withDeclarations(preprocessor.getPredefines()));

    Tokens tokens(preprocessor);
    drain(tokens);
    if (request.onlyPreprocesses)
      return listDirectives(tokens);
    Diagnostics diagnostics(tokens, request.flags);
    const XmpSyntax syntax = findXmpSyntax(tokens, diagnostics, request.parallelizes);
    if (request.parallelizes)
      refuseXmpSyntax(syntax, diagnostics);
    if (diagnostics.hasErrors() || syntax.empty())
      return;

    skipper->isNextBodyPlainC = [&] {
      const TokenIndex open = tokens.indexOf(parser.getCurToken().getLocation());
      const std::vector<const Pragma *> above = tokens.pragmasAbove(open);
      return !mentionsXmp(
          tokens, syntax,
          {above.empty() ? open : above.front()->tokens.begin, tokens.endOfGroup(open)});
    };
    const std::vector<Token> marked = withMarkers(tokens, syntax);
    const SourceManager &sources = compiler.getSourceManager();
    const std::vector<bool> isPlainC = findPlainDeclarations(tokens, syntax);
    filter.isPlainC = [&](SourceLocation location) {
      const auto found = tokens.indexByLocation.find(location);
      return found == tokens.indexByLocation.end()
                 ? location.isValid() && sources.isInSystemHeader(sources.getExpansionLoc(location))
                 : isPlainC[found->second];
    };
    compiler.getLangOpts().C23 = isC23();
    parse(parser, marked);

    Program program(tokens, syntax, compiler.getASTContext(), request.openMP);
    filter.releaseIfNeeded(tokens, program.context, program.index);
    if (diagnostics.hasErrors() && request.parallelizes)
      refuseUnparsedFunctions(tokens, skipper->failedFunctions, diagnostics);
    if (diagnostics.hasErrors())
      return;
    program.openMPSimd = request.openMPSimd;
    program.accelerator = request.accelerator;
    if (request.parallelizes)
      return parallelize(program, diagnostics);
    program.infersHalos = request.infersHalos;
    checkProgram(program, diagnostics);
    if (request.infersHalos && !syntax.nestedFunctions.empty())
      diagnostics.error(
          {syntax.nestedFunctions.begin()->first,
           "a nested function beside XMP is not implemented under -fxmp-auto-reflect"});
    if (request.checks)
      refuseDeviceCode(program, diagnostics, "-fxmp-check");
    if (diagnostics.hasErrors())
      return;
    const Effects effects(program);
    warnAboutProgram(program, effects, diagnostics);
    const Decisions decisions = decide(program, effects, request, diagnostics);
    if (diagnostics.hasErrors())
      return;
    for (const Remark &remark : decisions.remarks)
      if (request.remarks)
        diagnostics.remark(remark.token, remark.text);
    diagnostics.attempt(
        [&] { translation.code = lowerProgram(program, effects, decisions, request); });
  }

private:
  void parallelize(const Program &program, Diagnostics &diagnostics) {
    refuseWhatRanksCannotShare(program, diagnostics);
    if (diagnostics.hasErrors())
      return;
    const Effects effects(program);
    diagnostics.attempt(
        [&] { translation.code = parallelizeProgram(program, effects, request, diagnostics); });
  }

  /// For the parser. The tokens of a draft are those of C23 all the same.
  bool isC23() const {
    return getCompilerInstance().getLangOpts().C23 && !hasDraftOfC23(request.backEnd);
  }

  /// They go after Clang's own macros and before those of the command line.
  std::string withDeclarations(std::string predefines) const {
    return predefines.insert(predefines.find("# 1 \"<command line>\""),
                             markerDeclarations(isC23()) + extensionDeclarations(request.backEnd));
  }

  /// Comments and some pragmas reach Sema at once, and it needs a context to report on them.
  void drain(Tokens &tokens) {
    CompilerInstance &compiler = getCompilerInstance();
    const Sema::ContextRAII atFileScope(compiler.getSema(),
                                        compiler.getASTContext().getTranslationUnitDecl());
    drainPreprocessor(tokens, request.backEnd);
  }

  void parse(Parser &parser, ArrayRef<Token> marked) {
    parser.getPreprocessor().EnterTokenStream(marked, /*DisableMacroExpansion=*/true,
                                              /*IsReinject=*/true);
    parser.Initialize();
    Parser::DeclGroupPtrTy declarations;
    Sema::ModuleImportState state = {};
    for (bool isDone = parser.ParseFirstTopLevelDecl(declarations, state); !isDone;) {
      skipper->endTopLevelDeclaration();
      isDone = parser.ParseTopLevelDecl(declarations, state);
    }
  }

  void listDirectives(const Tokens &tokens) {
    for (const Pragma &pragma : llvm::make_second_range(tokens.pragmas)) {
      if (!pragma.isXmp)
        continue;
      std::string &text = translation.directives.emplace_back();
      for (TokenIndex token = pragma.tokens.begin + 1; token < pragma.tokens.end; token++) {
        const bool isSpaced = tokens[token].hasLeadingSpace() ||
                              tokens[token].getLocation().isMacroID() ||
                              tokens[token - 1].getLocation().isMacroID();
        text += (isSpaced ? " " : "") + tokens.spelling(token);
      }
    }
  }

  const TranslationRequest &request;
  ErrorFilter &filter;
  Translation &translation;
  BodySkipper *skipper = nullptr;
};

std::optional<Translation> runClang(const TranslationRequest &request, llvm::raw_ostream &output) {
  const std::vector<std::string> arguments = clangArguments(request);
  std::vector<const char *> pointers;
  llvm::transform(arguments, std::back_inserter(pointers), std::mem_fn(&std::string::c_str));

  IntrusiveRefCntPtr<DiagnosticOptions> options = new DiagnosticOptions;
  options->ShowColors = output.has_colors();
  options->ShowPresumedLoc = true;
  output.enable_colors(options->ShowColors);
  TextDiagnosticPrinter printer(output, options.get());
  CreateInvocationOptions creation;
  creation.Diags =
      CompilerInstance::createDiagnostics(options.get(), &printer, /*ShouldOwnClient=*/false);
  creation.Diags->setIgnoreAllWarnings(true);
  std::shared_ptr<CompilerInvocation> invocation = createInvocation(pointers, creation);
  if (!invocation || creation.Diags->hasErrorOccurred())
    return std::nullopt;

  ErrorFilter filter(printer);
  CompilerInstance compiler;
  compiler.setInvocation(std::move(invocation));
  compiler.getFrontendOpts().DisableFree = false;
  compiler.createDiagnostics(&filter, /*ShouldOwnClient=*/false);
  compiler.setVerboseOutputStream(output);
  compiler.createFileManager(visibleFiles(compiler, request.backEnd));
  Translation translation;
  TranslateAction action(request, filter, translation);
  return compiler.ExecuteAction(action) ? std::optional(std::move(translation)) : std::nullopt;
}

/// Clang's parser recurses on nested statements and long expressions. A stack counts in full
/// against a limit on memory, however little of it is touched.
unsigned stackBytes() {
  rlim_t bytes = 1U << 30;
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, limit.rlim_cur / 8);
  return bytes;
}

} // namespace

std::optional<Translation> translate(const TranslationRequest &request,
                                     llvm::raw_ostream &diagnostics) {
  std::optional<Translation> translation;
  llvm::thread(std::optional(stackBytes()), [&] {
    translation = runClang(request, diagnostics);
  }).join();
  return translation;
}

} // namespace penumbra
