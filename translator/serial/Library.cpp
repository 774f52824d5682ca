#include "translator/serial/Library.h"

#include "translator/analysis/Calls.h"
#include "translator/serial/Slice.h"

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

bool isInSystemMacro(const Program &program, const Expr *node) {
  const SourceManager &sources = program.context.getSourceManager();
  return sources.isInSystemMacro(node->getBeginLoc()) || sources.isInSystemMacro(node->getEndLoc());
}

bool looksAtMathErrors(const Program &program, const Effects &effects) {
  return llvm::any_of(effects.calls().defined(), [&](const FunctionDecl *function) {
    bool mayBeOfMath = true; // what errno holds
    return program.index.any<Expr>(function->getBody(), [&](const Expr *node) {
      const auto *load = dyn_cast<CastExpr>(node);
      const auto isErrno = [](const CallExpr *call) {
        return calleeName(call) == "__errno_location";
      };
      if (load && load->getCastKind() == CK_LValueToRValue &&
          isa<UnaryOperator>(load->getSubExpr()->IgnoreParens()))
        return mayBeOfMath && program.index.any<CallExpr>(load, isErrno);
      const auto *call = dyn_cast<CallExpr>(node);
      if (call && !isErrno(call) && !program.index.any<CallExpr>(call, isErrno))
        mayBeOfMath = !isOfCLibrary(program, call) || isPureInNest(effects, call);
      return false;
    });
  });
}

bool looksAtFloatingPointFlags(const Program &program, const Effects &effects) {
  const auto looks = [](const CallExpr *call) {
    return llvm::is_contained({"fetestexcept", "fegetexceptflag"}, calleeName(call));
  };
  return llvm::any_of(effects.calls().defined(), [&](const FunctionDecl *function) {
    return program.index.any<CallExpr>(function->getBody(), looks);
  });
}

bool viewsPointersAsBytes(const Program &program, const Effects &effects) {
  const auto isSuchView = [](const CastExpr *cast) {
    if (cast->getCastKind() != CK_BitCast || !cast->getType()->isPointerType() ||
        !cast->getType()->getPointeeType()->isCharType())
      return false;
    const QualType viewed = cast->getSubExpr()->getType()->getPointeeType();
    return holdsPointer(viewed) ||
           (viewed->isVoidType() && !isa<CallExpr>(cast->getSubExpr()->IgnoreParenCasts()));
  };
  return llvm::any_of(effects.calls().defined(), [&](const FunctionDecl *function) {
    return !program.context.getSourceManager().isInSystemHeader(function->getLocation()) &&
           program.index.any<CastExpr>(function->getBody(), isSuchView);
  });
}

} // namespace penumbra
