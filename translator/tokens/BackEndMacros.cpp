#include "translator/tokens/BackEndMacros.h"

#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {

/// The back end's definitions are parked under this prefix, which lets Clang do the parsing.
static const std::string parked = "__xmp_back_end_";

BackEndMacros::BackEndMacros(clang::Preprocessor &preprocessor, llvm::StringRef definitions)
    : preprocessor(preprocessor) {
  std::string predefines;
  for (llvm::StringRef line : llvm::split(definitions, '\n')) {
    if (!line.consume_front("#define "))
      continue;
    const llvm::StringRef name = line.split(' ').first;
    if (name.contains('('))
      continue;
    names.push_back(name.str());
    predefines += "#define " + parked + line.str() + "\n";
  }
  if (!names.empty())
    names.insert(names.end(), {"__clang__", "__clang_major__", "__clang_minor__",
                               "__clang_patchlevel__", "__clang_version__", "__llvm__"});
  preprocessor.setPredefines(predefines + preprocessor.getPredefines());
}

void BackEndMacros::findDifferences() {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  for (const std::string &text : std::exchange(names, {})) {
    clang::IdentifierInfo *name = preprocessor.getIdentifierInfo(text);
    clang::MacroInfo *ofClang = preprocessor.getMacroInfo(name);
    clang::MacroInfo *ofBackEnd =
        preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(parked + text));
    const bool isUsers = ofClang && sources.isWrittenInCommandLineFile(ofClang->getDefinitionLoc());
    const bool isSame = ofClang && ofBackEnd
                            ? ofClang->isIdenticalTo(*ofBackEnd, preprocessor, false)
                            : ofClang == ofBackEnd;
    if (!isUsers && !isSame)
      differences.push_back({name, ofClang, ofBackEnd});
  }
}

void BackEndMacros::enterFile(bool isUserFile, clang::SourceLocation location) {
  if (isUserFile == isBackEndsTurn)
    return;
  findDifferences();
  isBackEndsTurn = isUserFile;
  for (const Difference &difference : differences) {
    // A macro that a file has since defined or undefined stays as that file left it.
    if (preprocessor.getMacroInfo(difference.name) !=
        (isUserFile ? difference.ofClang : difference.ofBackEnd))
      continue;
    if (clang::MacroInfo *macro = isUserFile ? difference.ofBackEnd : difference.ofClang)
      preprocessor.appendDefMacroDirective(difference.name, macro, location);
    else
      preprocessor.appendMacroDirective(difference.name,
                                        new (preprocessor.getPreprocessorAllocator())
                                            clang::UndefMacroDirective(location));
  }
}

} // namespace penumbra
