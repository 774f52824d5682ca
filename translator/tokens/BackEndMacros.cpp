#include "translator/tokens/BackEndMacros.h"

#include "translator/Diagnostics.h"

#include "clang/Lex/MacroArgs.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using llvm::StringRef;

/// The back end's definitions are parked under this prefix, which lets Clang do the parsing.
static const std::string parked = "__xmp_back_end_";
static constexpr StringRef answerMacro = "__xmp_answer";

/// Operators by which a program asks what its compiler can do.
static constexpr StringRef featureTests[] = {"__has_builtin",
                                             "__has_attribute",
                                             "__has_c_attribute",
                                             "__has_cpp_attribute",
                                             "__has_declspec_attribute",
                                             "__has_feature",
                                             "__has_extension",
                                             "__has_warning",
                                             "__has_constexpr_builtin",
                                             "__is_identifier"};

// `-dM` does not list operators, so the probe parks a macro for each that the back end has.
std::string backEndProbe() {
  std::string text;
  for (const StringRef name : featureTests)
    text += formatted("#ifdef {0}\n#define {1}{0}(x) {2}\n#endif\n", name, parked, answerMacro);
  return text;
}

BackEndMacros::BackEndMacros(clang::Preprocessor &preprocessor, const BackEnd &backEnd)
    : preprocessor(preprocessor), backEnd(backEnd) {
  if (backEnd.predefinedMacros.empty())
    return;
  std::string predefines;
  for (StringRef line : llvm::split(backEnd.predefinedMacros, '\n')) {
    if (!line.consume_front("#define "))
      continue;
    if (const StringRef name = line.split(' ').first; !name.contains('('))
      names.push_back(name.str());
    else if (!line.consume_front(parked))
      continue;
    predefines += "#define " + parked + line.str() + "\n";
  }
  // Of the macros that only Clang has, those that name a property go: __clang__, or __SSE2__ under
  // -mno-sse2. Those that give a value stay, since system macros such as INT64_C expand to them.
  for (StringRef line : llvm::split(preprocessor.getPredefines(), '\n'))
    if (line.consume_front("#define ") && !backEnd.macro(line.split(' ').first) &&
        (line.ends_with(" 1") || line.starts_with("__clang")))
      names.push_back(line.split(' ').first.str());
  llvm::append_range(names, llvm::map_range(featureTests, std::mem_fn(&StringRef::str)));
  preprocessor.setPredefines(predefines + preprocessor.getPredefines());
}

void BackEndMacros::findDifferences() {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  for (const std::string &text : std::exchange(names, {})) {
    clang::IdentifierInfo *name = preprocessor.getIdentifierInfo(text);
    clang::MacroInfo *ofClang = preprocessor.getMacroInfo(name);
    clang::MacroInfo *ofBackEnd =
        preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(parked + text));
    const bool isUsers = ofClang && ofClang->getDefinitionLoc().isValid() &&
                         sources.isWrittenInCommandLineFile(ofClang->getDefinitionLoc());
    const bool isSame = ofClang && ofBackEnd
                            ? ofClang->isIdenticalTo(*ofBackEnd, preprocessor, false)
                            : ofClang == ofBackEnd;
    if (!isUsers && !isSame)
      differences.push_back({name, ofClang, ofBackEnd});
  }
}

clang::MacroInfo *BackEndMacros::Difference::seenBy(FileKind kind) const {
  // Under __OPTIMIZE__, glibc swaps its functions for macros and wrappers that mean the same.
  const bool isForSystemHeaders = !ofClang && !name->isStr("__OPTIMIZE__");
  return kind >= (isForSystemHeaders ? FileKind::SystemHeader : FileKind::UserFile) ? ofBackEnd
                                                                                    : ofClang;
}

void BackEndMacros::enterFile(FileKind kind, clang::SourceLocation location) {
  if (kind == current)
    return;
  findDifferences();
  const FileKind previous = std::exchange(current, kind);
  for (const Difference &difference : differences) {
    clang::MacroInfo *was = difference.seenBy(previous), *macro = difference.seenBy(kind);
    // A macro that a file has since defined or undefined stays as that file left it.
    if (macro == was || preprocessor.getMacroInfo(difference.name) != was)
      continue;
    if (macro)
      preprocessor.appendDefMacroDirective(difference.name, macro, location);
    else
      preprocessor.appendMacroDirective(difference.name,
                                        new (preprocessor.getPreprocessorAllocator())
                                            clang::UndefMacroDirective(location));
  }
}

void BackEndMacros::answer(const clang::Token &name, const clang::MacroInfo &macro,
                           const clang::MacroArgs *arguments) {
  if (!arguments || macro.getNumTokens() != 1 ||
      macro.tokens()[0].getIdentifierInfo() != preprocessor.getIdentifierInfo(answerMacro))
    return;
  std::string question = preprocessor.getSpelling(name) + "(";
  for (const clang::Token &token :
       const_cast<clang::MacroArgs *>(arguments)->getPreExpArgument(0, preprocessor))
    question += token.is(clang::tok::eof) ? ")" : preprocessor.getSpelling(token);
  std::string &known = answers[question];
  if (known.empty()) {
    // Flags such as -g3 print other lines first.
    const std::string output = "\n" + backEnd.preprocess(question);
    known = StringRef(output).rtrim().rsplit('\n').second.trim().str();
  }
  if (known.empty() || !llvm::isDigit(known.front()))
    known = "0"; // the back end will say what is wrong with the question

  clang::Token number;
  number.startToken();
  number.setKind(clang::tok::numeric_constant);
  preprocessor.CreateString(known, number);
  clang::MacroInfo *value = preprocessor.AllocateMacroInfo(macro.getDefinitionLoc());
  value->setTokens(number, preprocessor.getPreprocessorAllocator());
  value->setDefinitionEndLoc(macro.getDefinitionLoc());
  preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(answerMacro), value);
}

} // namespace penumbra
