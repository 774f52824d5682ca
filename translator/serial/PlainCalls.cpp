#include "translator/serial/PlainCalls.h"

#include "translator/check/Selections.h"
#include "translator/kernels/Types.h"
#include "translator/lower/Lower.h"
#include "translator/serial/Library.h"
#include "translator/serial/Slice.h"

#include "clang/Basic/SourceManager.h"

namespace penumbra {
namespace {

using namespace clang;

/// What a pointer points at, as the program declares it.
QualType elementBehind(const ASTContext &context, const Expr *pointer) {
  const QualType type = pointer->IgnoreParenImpCasts()->getType();
  return type->isArrayType() || type->isPointerType() ? context.getBaseElementType(elementOf(type))
                                                      : context.VoidTy;
}

bool takesFunction(const CallExpr *call) {
  return llvm::any_of(call->arguments(), [](const Expr *argument) {
    return argument->getType()->isFunctionPointerType();
  });
}

bool copiesNumbers(const Program &program, const CallExpr *call) {
  const auto isOfNumbers = [&](const Expr *argument) {
    return !argument->getType()->isPointerType() ||
           !mayStorePointers(elementBehind(program.context, argument));
  };
  return llvm::all_of(call->arguments(), isOfNumbers) &&
         program.constant(call->getArg(2)).value_or(INT64_MAX) >= leastTrackedBytes;
}

/// Whether a block around the expression would end the life of a compound literal early.
bool lendsLiteral(const Program &program, const Expr *expression) {
  return program.index.any<CompoundLiteralExpr>(
      expression, [&](const CompoundLiteralExpr *literal) {
        return !isa<ImplicitCastExpr>(program.index.parent(literal)) ||
               literal->getType()->isArrayType();
      });
}

/// Declares a variable at the top of the function. Returns its name, or nothing if the type has
/// none there.
std::string declareTemporary(Emitter &emitter, const Expr *user, QualType type) {
  const FunctionDecl *function = emitter.program.index.function(user);
  const std::optional<std::string> spelled =
      function && !type->isVariablyModifiedType()
          ? spellAbove(emitter.program, function, type.getUnqualifiedType())
          : std::nullopt;
  if (!spelled)
    return "";
  std::string name = emitter.uniqueName("xmp_value");
  emitter.declareAtTop(cast<CompoundStmt>(function->getBody()),
                       *spelled + " " + name + " XMPRT_UNUSED;");
  return name;
}

class CallLowering {
public:
  CallLowering(Emitter &emitter, llvm::function_ref<bool(const Expr *)> mayMakeStale)
      : emitter(emitter), program(emitter.program), effects(emitter.effects),
        sources(program.context.getSourceManager()), mayMakeStale(mayMakeStale) {}

  void lower(const CallExpr *call) {
    if (isOfCLibrary(program, call) || effects.isPure(call))
      return lowerLibraryCall(call);
    const std::string name = calleeName(call).str();
    if (isOfOtherFile(program, call)) {
      runWithGuard(emitter, call,
                   "xmprt_enter_library(" + emitter.testOfPromise("keeps_queue", name) + ")");
    } else if (call->getDirectCallee() || program.index.contains<CompoundLiteralExpr>(call)) {
      runWithGuard(emitter, call, "xmprt_enter_library(0)");
    } else {
      const std::string function = emitter.uniqueName("xmp_function");
      const std::string entry =
          formatted("xmprt_enter_library(xmprt_has_tests(XMPRT_ADDRESS_OF({0})))", function);
      emitter.edits.wrap(
          program.rangeOf(call->getCallee()), "(__extension__({ __auto_type " + function + " = (",
          "); " + penumbra::call("XMPRT_UNTESTED", {emitter.uniqueName("xmp_guard"), entry}) + " " +
              function);
      emitter.edits.append(program.rangeOf(call).end - 1, "; }))");
    }
  }

private:
  /// A block for one struct, or for pointers, is never divided.
  bool mayAllocateNumbers(const CallExpr *call) const {
    const Stmt *user = program.index.parent(call);
    while (isa<ParenExpr>(user))
      user = program.index.parent(user);
    const auto *cast = dyn_cast<CastExpr>(user);
    const QualType element =
        cast && cast->getType()->isPointerType()
            ? program.context.getBaseElementType(cast->getType()->getPointeeType())
            : program.context.VoidTy;
    return !holdsPointer(element) || holdsArray(element);
  }

  void rename(const CallExpr *call, const std::string &name) {
    emitter.edits.replace(program.rangeOf(call->getCallee()), name);
  }

  /// Returns whether the call has a stand-in of the runtime's.
  bool lowerByStandIn(const CallExpr *call) {
    const std::string name = plainCalleeName(call).str();
    const TokenIndex open = program.rangeOf(call->getCallee()).end;
    if (isInSystemMacro(program, call))
      return false;
    if (llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign"},
                           StringRef(name))) {
      if (mayAllocateNumbers(call))
        rename(call, "xmprt_serial_" + name);
      return true;
    }
    if (llvm::is_contained({"fwrite", "fread", "memcmp"}, StringRef(name))) {
      rename(call, "xmprt_serial_" + name);
      return true;
    }
    if (!llvm::is_contained({"memcpy", "memmove", "memset"}, StringRef(name)) ||
        call->getNumArgs() != 3)
      return name == "free";
    rename(call, "xmprt_serial_" + name);
    emitter.edits.append(open, (copiesNumbers(program, call) ? emitter.newSite(open) : "0") + ", ");
    return true;
  }

  /// Returns whether it gives something that leads to further memory.
  bool testArguments(const CallExpr *call) {
    const StringRef name = plainCalleeName(call);
    const bool isPrinting = name.contains("printf");
    bool leadsOn = false;
    std::vector<std::tuple<const Expr *, std::string, std::string>> tests;
    for (const auto &[k, argument] : llvm::enumerate(call->arguments())) {
      const Expr *bare = argument->IgnoreParenImpCasts();
      const QualType pointee = argument->getType()->getPointeeType();
      const RecordDecl *record = pointee.isNull() ? nullptr : pointee->getAsRecordDecl();
      if (pointee.isNull() || pointee->isFunctionType() ||
          isa<StringLiteral, PredefinedExpr>(bare) || bare->getType()->isIntegerType() ||
          isInSystemMacro(program, argument) ||
          (record && sources.isInSystemHeader(record->getLocation()) &&
           record->getName() != "iovec") ||
          (record && record->getName() == "__va_list_tag") ||
          program.index.contains<CompoundLiteralExpr>(argument))
        continue;
      leadsOn |= record && holdsPointer(pointee);
      const bool isVariadic = k >= call->getDirectCallee()->getNumParams();
      const char *use =
          pointee.isConstQualified() || (isPrinting && isVariadic) ? "XMPRT_LOADS"
          : holdsPointer(elementBehind(program.context, argument)) || pointee->isVoidType()
              ? "XMPRT_STORES_POINTERS"
              : "XMPRT_STORES";
      const std::string at = emitter.uniqueName("xmp_at");
      if (keepsBuffer(call))
        tests.emplace_back(argument, "(__extension__({ __auto_type " + at + " = (",
                           "); xmprt_never_divide((xmprt_index)" + at + "); " + at + "; }))");
      else if ((name.contains("scanf") || isMathematicsWithOutput(call)) &&
               pointee->isArithmeticType() && !pointee->isAnyCharacterType())
        tests.emplace_back(argument,
                           formatted("XMPRT_TOUCHED(xmprt_before_use, {0}, {1}, ", at, use), ")");
      else
        tests.emplace_back(argument, formatted("XMPRT_GIVEN({0}, {1}, ", at, use), ")");
    }
    // An argument that divides a nest would undo the test of another.
    std::vector<const Expr *> early;
    if (!tests.empty())
      llvm::copy_if(call->arguments(), std::back_inserter(early), mayMakeStale);
    evaluateFirst(emitter, call, early);
    for (const auto &[argument, before, after] : tests)
      emitter.edits.wrap(program.rangeOf(argument), before, after);
    return leadsOn;
  }

  void lowerLibraryCall(const CallExpr *call) {
    const StringRef name = plainCalleeName(call);
    if (effects.isPure(call) || name.starts_with("va_") || name == "__assert_fail" ||
        name == "expect" || name.contains("setjmp") || name == "prefetch" ||
        name == "assume_aligned" || name.contains("object_size") || lowerByStandIn(call))
      return;
    const bool leadsOn = testArguments(call);
    const TokenRange whole = program.rangeOf(call);
    const auto isOwnFunction = [&](const Expr *argument) {
      const auto *name = dyn_cast<DeclRefExpr>(argument->IgnoreParenCasts());
      return !argument->getType()->isFunctionPointerType() ||
             (name && isa<FunctionDecl>(name->getDecl()) &&
              cast<FunctionDecl>(name->getDecl())->isDefined());
    };
    if (name == "exit")
      emitter.edits.wrap(program.rangeOf(call->getArg(0)), "xmprt_exiting(", ")");
    else if (name == "getline" || name == "getdelim")
      emitter.edits.wrap(program.rangeOf(call->getArg(0)), "xmprt_for_getline(", ")");
    else if (name.starts_with("v") && name.contains("printf"))
      emitter.edits.wrap(whole, "(xmprt_observe_text(), ", ")");
    else if (leadsOn || name.contains("longjmp") ||
             (name.starts_with("v") && name.contains("scanf")) ||
             !llvm::all_of(call->arguments(), isOwnFunction))
      runWithGuard(emitter, call, "xmprt_enter_library(0)");
    else if (takesFunction(call) || (name.starts_with("fe") && name != "feof" && name != "ferror"))
      runWithGuard(emitter, call, "xmprt_set_open(0)");
  }

  Emitter &emitter;
  const Program &program;
  const Effects &effects;
  const SourceManager &sources;
  llvm::function_ref<bool(const Expr *)> mayMakeStale;
};

} // namespace

bool mayStorePointers(QualType type) {
  return holdsPointer(type) || type->isCharType() || type->isVoidType() || type->isUnionType();
}

bool leavesMemoryCurrent(const Program &program, const Effects &effects, const CallExpr *call) {
  const StringRef name = plainCalleeName(call);
  return effects.isPure(call) ||
         (isOfCLibrary(program, call) && !name.contains("alloc") && !name.contains("memalign") &&
          !name.starts_with("getline") && name != "getdelim" && !name.contains("jmp") &&
          name != "exit" && !keepsBuffer(call) && !takesFunction(call) &&
          !((name == "memcpy" || name == "memset") && copiesNumbers(program, call)));
}

void lowerForeignCall(Emitter &emitter, const CallExpr *call,
                      llvm::function_ref<bool(const Expr *)> mayMakeStale) {
  CallLowering(emitter, mayMakeStale).lower(call);
}

void runWithGuard(Emitter &emitter, const Expr *expression, const std::string &entry) {
  const Program &program = emitter.program;
  const TokenRange tokens = program.rangeOf(expression);
  const bool isVoid = expression->getType()->isVoidType();
  if (lendsLiteral(program, expression))
    if (const std::string value =
            isVoid ? "" : declareTemporary(emitter, expression, expression->getType());
        isVoid || !value.empty()) {
      const std::string wasOpen = declareTemporary(emitter, expression, program.context.IntTy);
      return emitter.edits.wrap(
          tokens, formatted("({0} = {1}, {2}(", wasOpen, entry, isVoid ? "" : value + " = "),
          formatted("), xmprt_restore_queue(&{0}){1})", wasOpen,
                    isVoid ? "" : ", (__extension__({ " + value + "; }))"));
    }
  emitter.edits.wrap(tokens,
                     "(__extension__({ " +
                         call("XMPRT_UNTESTED", {emitter.uniqueName("xmp_guard"), entry}) + " ",
                     "; }))");
}

void evaluateFirst(Emitter &emitter, const Expr *whole, ArrayRef<const Expr *> operands) {
  const Program &program = emitter.program;
  std::string assignments, declarations;
  for (const Expr *operand : operands) {
    std::string name =
        lendsLiteral(program, whole) ? declareTemporary(emitter, operand, operand->getType()) : "";
    if (!name.empty()) {
      assignments += formatted("{0} = {1}, ", name, emitter.term(operand));
    } else {
      name = emitter.uniqueName("xmp_value");
      declarations += formatted("__auto_type {0} = ({1}); ", name, emitter.text(operand));
    }
    emitter.edits.replace(program.rangeOf(operand), name);
  }
  if (!declarations.empty())
    emitter.edits.wrap(program.rangeOf(whole), "(__extension__({ " + declarations, "; }))");
  if (!assignments.empty())
    emitter.edits.wrap(program.rangeOf(whole), "(" + assignments, ")");
}

} // namespace penumbra
