#include "translator/serial/Refusals.h"

#include "runtime/outside/Refused.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Regex.h"

#include <sys/mman.h>

namespace penumbra {
namespace {

using namespace clang;

Mistake refusal(TokenIndex token, const std::string &what, StringRef reason) {
  return {token, formatted("{0} cannot be used under -fxmp-parallelize: {1}", what, reason)};
}

/// A program may well have a `connect` or a `kill` of its own, perhaps in another file. So a name
/// counts only if the system declares it.
bool isOfTheSystem(const FunctionDecl *function, const SourceManager &sources) {
  return llvm::any_of(function->redecls(), [&](const FunctionDecl *declaration) {
    return sources.isInSystemHeader(declaration->getLocation()) ||
           (!function->isDefined() && declaration->getBuiltinID() != 0);
  });
}

/// SIG_IGN and SIG_DFL, which are numbers.
bool isNoHandler(const Expr *handler) { return isa<IntegerLiteral>(handler->IgnoreParenCasts()); }

/// `call` is null where the function's address is taken. Empty if nothing is known against it.
StringRef reasonAgainst(const Program &program, StringRef function, const CallExpr *call) {
  const unsigned arguments = call ? call->getNumArgs() : 0;
  if (function.starts_with("MPI_") || function.starts_with("PMPI_") ||
      function.starts_with("xmp_") || function.starts_with("xmpc_"))
    return runtime::refused::parallelAlready;
  if (function == "pthread_create" || function == "thrd_create")
    return "each rank would run the threads in an order of its own; use OpenMP";
  if (function.contains("rdtsc") || function.contains("rdrand") || function.contains("rdseed") ||
      function == "__builtin_readcyclecounter")
    return "its result would differ between ranks";
  if (function == "signal" && arguments == 2 && !isNoHandler(call->getArg(1)))
    return runtime::refused::signals;
  if (llvm::is_contained({"mmap", "mmap64"}, function) && arguments == 6)
    if (const Constant flags = program.constant(call->getArg(3));
        flags && (*flags & MAP_SHARED) && !(*flags & MAP_ANONYMOUS))
      return runtime::refused::sharedMappings;
  return runtime::refused::reasonAgainst(function);
}

void checkFunctionName(const Program &program, const DeclRefExpr *name, Diagnostics &diagnostics) {
  const auto *function = dyn_cast<FunctionDecl>(name->getDecl());
  if (!function || !isOfTheSystem(function, program.context.getSourceManager()))
    return;
  const auto *call = dyn_cast_or_null<CallExpr>(program.index.user(name));
  if (call && call->getDirectCallee() != function)
    call = nullptr;
  if (const StringRef reason = reasonAgainst(program, function->getName(), call); !reason.empty())
    diagnostics.error(refusal(program.begin(name), "'" + function->getName().str() + "'", reason));
}

void checkAssembly(const Program &program, const GCCAsmStmt *assembly, Diagnostics &diagnostics) {
  const llvm::Regex reachesOutside("(^|[^a-z_])(rdtscp?|rdpmc|rdrand|rdseed|syscall|svc|cntvct_el0)"
                                   "($|[^a-z_])",
                                   llvm::Regex::IgnoreCase);
  if (SmallVector<StringRef> parts;
      reachesOutside.match(assembly->getAsmString()->getString(), &parts))
    diagnostics.error(refusal(program.begin(assembly), "the instruction '" + parts[2].str() + "'",
                              "its result would differ between ranks"));
}

} // namespace

void refuseXmpSyntax(const XmpSyntax &syntax, Diagnostics &diagnostics) {
  const auto refuseFirst = [&](const auto &found, const char *what) {
    if (!found.empty())
      diagnostics.error(refusal(found.begin()->first, what, runtime::refused::parallelAlready));
  };
  refuseFirst(syntax.directives, "an XMP directive");
  refuseFirst(syntax.sections, "an array section");
  refuseFirst(syntax.codimensions, "a coarray");
  refuseFirst(syntax.selectors, "an image selector");
  refuseFirst(syntax.descriptorQueries, "'xmp_desc_of'");
}

void refuseUnparsedFunctions(const Tokens &tokens, ArrayRef<const FunctionDecl *> functions,
                             Diagnostics &diagnostics) {
  for (const FunctionDecl *function : functions)
    diagnostics.error(
        {tokens.indexOf(function->getLocation()),
         formatted("Clang cannot parse '{0}', and -fxmp-parallelize must see every function; if "
                   "the C compiler takes it, move it to a file that is built without the flag",
                   function->getName())});
}

void refuseWhatRanksCannotShare(const Program &program, Diagnostics &diagnostics) {
  for (const Stmt *node : program.index.all())
    if (const auto *name = dyn_cast<DeclRefExpr>(node))
      checkFunctionName(program, name, diagnostics);
    else if (const auto *assembly = dyn_cast<GCCAsmStmt>(node))
      checkAssembly(program, assembly, diagnostics);
}

} // namespace penumbra
