// The stages, in one CompilerInstance: drain the preprocessor, find XMP in the tokens, let Clang
// parse them with markers in its place, check, decide, lower, print.
#include "translator/Translate.h"

#include "translator/check/Check.h"
#include "translator/check/Devices.h"
#include "translator/lower/Lower.h"
#include "translator/optimize/Decide.h"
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

namespace penumbra {
namespace {

using namespace clang;

/// Skips the functions that need no translation. That is faster, and leaves C that only the back
/// end knows, such as nested functions, to the back end.
///
/// Where their effects matter they are parsed all the same, silently, and dropped if that fails.
class BodySkipper : public ASTConsumer {
public:
  BodySkipper(DiagnosticsEngine &engine, bool readsPlainC)
      : engine(engine), trap(engine), readsPlainC(readsPlainC) {}

  std::function<bool()> isNextBodyPlainC;

  bool shouldSkipFunctionBody(Decl *function) override {
    if (!isNextBodyPlainC())
      return false;
    if (!readsPlainC || engine.getSourceManager().isInSystemHeader(function->getLocation()))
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
    onTrial = nullptr;
    engine.setSuppressAllDiagnostics(false);
  }

private:
  DiagnosticsEngine &engine;
  DiagnosticErrorTrap trap;
  bool readsPlainC;
  FunctionDecl *onTrial = nullptr;
};

class TranslateAction : public ASTFrontendAction {
public:
  TranslateAction(const TranslationRequest &request, Translation &translation)
      : request(request), translation(translation) {}

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    auto consumer = std::make_unique<BodySkipper>(compiler.getDiagnostics(),
                                                  request.infersHalos || request.optimizes);
    skipper = consumer.get();
    return consumer;
  }

  void ExecuteAction() override {
    CompilerInstance &compiler = getCompilerInstance();
    Preprocessor &preprocessor = compiler.getPreprocessor();
    compiler.createSema(TU_Complete, nullptr);
    Parser parser(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/true);
    preprocessor.setPredefines(markerDeclarations.str() + preprocessor.getPredefines());

    Tokens tokens(preprocessor);
    drain(tokens);
    listDependencies(tokens);
    Diagnostics diagnostics(tokens, request.flags);
    const XmpSyntax syntax = findXmpSyntax(tokens, diagnostics);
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
    parse(parser, marked);
    if (diagnostics.hasErrors())
      return;

    Program program(tokens, syntax, compiler.getASTContext(), request.openMP);
    program.accelerator = request.accelerator;
    program.infersHalos = request.infersHalos;
    checkProgram(program, diagnostics);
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

  void listDependencies(const Tokens &tokens) {
    llvm::StringSet<> listed;
    translation.dependencies.push_back({request.path, false});
    for (const Include &include : tokens.includes)
      if (include.file && listed.insert(include.file->getName()).second)
        translation.dependencies.push_back(
            {llvm::sys::path::remove_leading_dotslash(include.file->getName()).str(),
             include.isSystem});
  }

  const TranslationRequest &request;
  Translation &translation;
  BodySkipper *skipper = nullptr;
};

/// Clang's <stdatomic.h> and others defer to the next header of their name, and could not read
/// gcc's. So of the back end's own headers, only those are shown that Clang lacks.
class WithoutRivalHeaders : public llvm::vfs::ProxyFileSystem {
public:
  explicit WithoutRivalHeaders(const BackEnd &backEnd)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), backEnd(backEnd) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override {
    const std::string text = path.str();
    for (const std::string &folder : backEnd.ownIncludeDirs)
      if (StringRef name = text; StringRef(folder).contains("/gcc/") &&
                                 name.consume_front(folder) &&
                                 exists(PENUMBRA_CLANG_RESOURCE_DIR "/include/" + name))
        return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(path);
  }

private:
  const BackEnd &backEnd;
};

std::vector<std::string> clangArguments(const TranslationRequest &request) {
  std::vector<std::string> arguments = {"clang", "-fsyntax-only", "-resource-dir",
                                        PENUMBRA_CLANG_RESOURCE_DIR};
  llvm::copy_if(request.flags, std::back_inserter(arguments),
                [](StringRef flag) { return !flag.starts_with("-W"); });
  // Warnings about the C are the back end's business.
  arguments.insert(arguments.end(), {"-Wno-everything", "-fbracket-depth=1024"});
  if (!request.backEnd.isClang)
    arguments.insert(arguments.end(), {"-D_Float128=__float128", "-D__malloc__(...)=__malloc__"});
  for (const std::string &folder : request.backEnd.systemIncludeDirs)
    arguments.insert(arguments.end(), {"-isystem", folder});
  for (const std::string &folder : request.backEnd.ownIncludeDirs)
    arguments.insert(arguments.end(), {"-idirafter", folder});
  arguments.insert(arguments.end(), {"-x", "c", "--", request.path});
  return arguments;
}

std::optional<Translation> runClang(const TranslationRequest &request, llvm::raw_ostream &output) {
  const std::vector<std::string> arguments = clangArguments(request);
  std::vector<const char *> pointers;
  llvm::transform(arguments, std::back_inserter(pointers), std::mem_fn(&std::string::c_str));

  IntrusiveRefCntPtr<DiagnosticOptions> options = new DiagnosticOptions;
  options->ShowColors = output.has_colors();
  options->ShowPresumedLoc = true;
  options->ErrorLimit = 20;
  output.enable_colors(options->ShowColors);
  TextDiagnosticPrinter printer(output, options.get());
  CreateInvocationOptions creation;
  creation.Diags =
      CompilerInstance::createDiagnostics(options.get(), &printer, /*ShouldOwnClient=*/false);
  creation.Diags->setIgnoreAllWarnings(true);
  std::shared_ptr<CompilerInvocation> invocation = createInvocation(pointers, creation);
  if (!invocation || creation.Diags->hasErrorOccurred())
    return std::nullopt;

  CompilerInstance compiler;
  compiler.setInvocation(std::move(invocation));
  compiler.getFrontendOpts().DisableFree = false;
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
  compiler.setVerboseOutputStream(output);
  compiler.createFileManager(new WithoutRivalHeaders(request.backEnd));
  Translation translation;
  TranslateAction action(request, translation);
  return compiler.ExecuteAction(action) ? std::optional(std::move(translation)) : std::nullopt;
}

} // namespace

std::optional<Translation> translate(const TranslationRequest &request,
                                     llvm::raw_ostream &diagnostics) {
  // Clang's parser recurses on nested statements and long expressions.
  constexpr unsigned stackBytes = 1U << 30;
  std::optional<Translation> translation;
  llvm::thread(std::optional(stackBytes), [&] {
    translation = runClang(request, diagnostics);
  }).join();
  return translation;
}

} // namespace penumbra
