// A plugin for clang-tidy, which keeps its checks out of system headers.
//
// clang-tidy 19 matches every declaration of LLVM, ANTLR and the standard library, for each of our
// files, and then discards what it found there. That is most of its time.
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace penumbra {
namespace {

using namespace clang;

class ScopeSetter final : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> ours;
    // Precompiled headers hold system headers alone, so they need not even be loaded.
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(declaration->getLocation()))
        ours.push_back(declaration);
    context.setTraversalScope(ours);
  }
};

class SkipSystemHeaders final : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<SkipSystemHeaders>
    registration("skip-system-headers", "Keeps clang-tidy's checks out of system headers");

} // namespace
} // namespace penumbra
