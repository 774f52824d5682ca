#include "translator/serial/Library.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Path.h"

namespace penumbra {

using namespace clang;

StringRef plainCalleeName(const CallExpr *call) {
  StringRef name = calleeName(call);
  name.consume_front("__builtin_");
  return name;
}

bool isOfCLibrary(const Program &program, const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  const SourceManager &sources = program.context.getSourceManager();
  if (!callee ||
      (callee->isDefined() && !sources.isInSystemHeader(callee->getDefinition()->getLocation())))
    return false;
  if (callee->getBuiltinID() != 0 || callee->getName().starts_with("__tg_"))
    return true;
  static constexpr StringRef headers[] = {
      "assert", "complex", "ctype",  "dirent",  "errno", "fcntl",    "fenv",   "getopt", "inttypes",
      "libgen", "locale",  "malloc", "math",    "omp",   "resource", "setjmp", "signal", "stat",
      "stdio",  "stdlib",  "string", "strings", "time",  "times",    "unistd", "wchar",  "wctype"};
  const SourceLocation place = sources.getExpansionLoc(callee->getFirstDecl()->getLocation());
  const StringRef file = sources.getFilename(place);
  return sources.isInSystemHeader(place) &&
         (llvm::is_contained(headers, llvm::sys::path::stem(file)) ||
          llvm::sys::path::parent_path(file).ends_with("/bits"));
}

bool isOfOtherFile(const Program &program, const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  return callee && !callee->isDefined() && !callee->isImplicit() && !callee->getBuiltinID() &&
         !program.context.getSourceManager().isInSystemHeader(
             callee->getFirstDecl()->getLocation());
}

bool isPureInNest(const Effects &effects, const CallExpr *call) {
  const StringRef name = plainCalleeName(call);
  return !name.starts_with("__errno") && !name.starts_with("__ctype") &&
         !name.starts_with("omp_") &&
         (effects.isPure(call) || name == "expect" || name == "prefetch" ||
          name == "assume_aligned");
}

bool isMathematicsWithOutput(const CallExpr *call) {
  return llvm::is_contained({"sincos", "sincosf", "sincosl", "modf", "modff", "modfl", "frexp",
                             "frexpf", "frexpl", "remquo"},
                            plainCalleeName(call));
}

bool keepsBuffer(const CallExpr *call) {
  return llvm::is_contained({"setbuf", "setvbuf", "setbuffer", "fmemopen", "open_memstream",
                             "putenv", "strtok", "strtok_r", "initstate", "setstate"},
                            plainCalleeName(call));
}

} // namespace penumbra
