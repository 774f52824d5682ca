#include "translator/serial/PlainCode.h"

#include "translator/analysis/Calls.h"
#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/kernels/Observers.h"
#include "translator/kernels/Outline.h"
#include "translator/lower/Lower.h"
#include "translator/print/FilePrinter.h"
#include "translator/print/TokenPrinter.h"
#include "translator/serial/Library.h"
#include "translator/serial/PlainCalls.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"

namespace penumbra {
namespace {

using namespace clang;

class PlainLowering {
public:
  PlainLowering(Emitter &emitter, const SerialNests &nests, const std::deque<NestText> &texts)
      : emitter(emitter), program(emitter.program), effects(emitter.effects),
        sources(program.context.getSourceManager()) {
    for (const auto &[nest, text] : llvm::zip_equal(nests.nests, texts)) {
      nestAt[nest.statement] = {&nest, &text};
      for (const Expr *load : nest.outline.hoistedLoads)
        testOfLoad[load];
      for (const Capture &capture : nest.outline.captures)
        if (capture.kind == Capture::Kind::Reference)
          trackedLocals.insert(capture.variable);
    }
    for (const VarDecl *variable : escapingVariables(program))
      if (!variable->getType()->isConstantSizeType() ||
          program.context.getTypeSizeInChars(variable->getType()).getQuantity() >=
              leastTrackedBytes)
        trackedLocals.insert(variable);
  }

  void run() {
    for (const FunctionDecl *function : effects.calls().defined())
      if (!sources.isInSystemHeader(function->getLocation()))
        lowerFunction(function);
    llvm::DenseSet<const VarDecl *> seen;
    for (const Decl *declaration : program.context.getTranslationUnitDecl()->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration);
          variable && variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly &&
          isTracked(variable->getCanonicalDecl()) &&
          !variable->getMostRecentDecl()->getType()->isIncompleteType() &&
          !sources.isInSystemHeader(variable->getLocation()) &&
          seen.insert(variable->getCanonicalDecl()).second)
        emitter.runAtStart(
            program.tokens.indexOf(variable->getLocation()),
            formatted("xmprt_track((xmprt_index)&{0}, sizeof {0});\n", variable->getName()));
  }

private:
  void lowerFunction(const FunctionDecl *function) {
    const auto *body = cast<CompoundStmt>(function->getBody());
    hasLabels = program.index.contains<LabelStmt>(body);
    isFunctionUntested = false;
    lower(body);
    if (isFunctionUntested)
      emitter.declareAtTop(body, call("XMPRT_UNTESTED", {emitter.uniqueName("xmp_guard"),
                                                         "xmprt_enter_untested(0)"}));
    const std::string name = function->getName().str();
    const bool isExported =
        function->isExternallyVisible() && !function->isInlined() && !function->isWeak();
    if (function->isMain() && !isFunctionUntested)
      emitter.declareAtTop(body, call("XMPRT_MAIN", {emitter.name("xmp_main")}));
    else if (isExported && !function->isMain())
      emitter.promise("keeps_queue", name);
    if (!function->isMain() && (isExported || (effects.calls().addressTaken().contains(function) &&
                                               !function->isExternallyVisible())))
      emitter.runAtStart(program.begin(body),
                         formatted("xmprt_register_function(XMPRT_ADDRESS_OF({0}));\n", name));
  }

  /// Whether a divided nest may write it.
  bool isTracked(const VarDecl *variable) const {
    const QualType type = variable->getType();
    if (type.isConstant(program.context) || !holdsArray(type) || isThreadLocal(program, variable) ||
        (type->isArrayType() && program.context.getBaseElementType(type)->isPointerType()))
      return false;
    return variable->hasGlobalStorage() ||
           (type->isArrayType() && !holdsPointer(type) && trackedLocals.contains(variable));
  }

  /// Returns whether anything below it may divide a nest, or needs an edit even while nothing is
  /// stale.
  bool lower(const Stmt *node) {
    if (const auto *size = dyn_cast_or_null<UnaryExprOrTypeTraitExpr>(node);
        size && size->isArgumentType())
      lowerExtents(size->getArgumentType());
    if (!node || isa<UnaryExprOrTypeTraitExpr, ConstantExpr>(node) || !lowered.insert(node).second)
      return false;
    if (const auto *conversion = dyn_cast<ExplicitCastExpr>(node))
      lowerExtents(conversion->getTypeAsWritten());
    const auto nest = nestAt.find(node);
    if (isUnderDirective(program, node) || isa<AsmStmt>(node) ||
        (nest != nestAt.end() && nest->second.first->isThreaded)) {
      lowerUntested(node);
      if (nest != nestAt.end())
        lowerNest(node, "");
      return true;
    }
    const auto *declarations = dyn_cast<DeclStmt>(node);
    const auto *first = declarations ? dyn_cast<VarDecl>(*declarations->decl_begin()) : nullptr;
    bool mayMakeStale = isa<LabelStmt>(node) || (first && first->isStaticLocal());
    const auto *choice = dyn_cast<GenericSelectionExpr>(node);
    for (const Stmt *child : node->children())
      if ((!first || first->hasLocalStorage()) && (!choice || child == choice->getResultExpr()))
        mayMakeStale |= lower(child);
    if (declarations)
      return lowerDeclarations(declarations) || mayMakeStale;
    if (const auto *expression = dyn_cast<Expr>(node))
      mayMakeStale |= lowerExpression(expression);
    if (untestedExpressions.contains(node))
      runWithGuard(emitter, cast<Expr>(node), "xmprt_enter_untested(0)");
    const bool isLoop = isa<ForStmt, WhileStmt, DoStmt>(node);
    const bool hasTests = isLoop && emitter.edits.touches(program.statementRange(node));
    if (hasTests)
      emitter.edits.wrap(withPragmas(program, bodyOf(node)), "{ xmprt_begin_turn(); ", " }");
    const std::string asWritten =
        hasTests && !mayMakeStale && isOutermostCopiedLoop(node, nest != nestAt.end())
            ? untestedCopy(node)
            : "";
    if (nest != nestAt.end())
      lowerNest(node, asWritten);
    else if (!asWritten.empty())
      emitter.edits.wrap(loopTokens(node), "{ " + timer(describePlainLoop(node)) + asWritten, " }");
    return mayMakeStale || (nest != nestAt.end() && isLoop);
  }

  static const Stmt *bodyOf(const Stmt *loop) {
    return isa<ForStmt>(loop)     ? cast<ForStmt>(loop)->getBody()
           : isa<WhileStmt>(loop) ? cast<WhileStmt>(loop)->getBody()
                                  : cast<DoStmt>(loop)->getBody();
  }

  TokenRange loopTokens(const Stmt *node) const {
    const auto *loop = dyn_cast<ForStmt>(node);
    return {loop ? startOfLoopPragmas(program, loop) : program.begin(node),
            program.statementRange(node).end};
  }

  /// Whether nothing in it can make memory stale.
  bool keepsMemoryCurrent(const Stmt *root) {
    const auto [known, isNew] = keepsCurrent.try_emplace(root, false);
    if (!isNew)
      return known->second;
    const bool mayMakeStale = llvm::any_of(program.index.below(root), [&](const Stmt *node) {
      const auto *call = dyn_cast<CallExpr>(node);
      const FunctionDecl *callee = call ? testedDefinitionOf(call) : nullptr;
      const auto *declarations = dyn_cast<DeclStmt>(node);
      const auto needsEdit = [&](const Decl *declaration) {
        return isa<VarDecl>(declaration) && (cast<VarDecl>(declaration)->isStaticLocal() ||
                                             isTracked(cast<VarDecl>(declaration)));
      };
      return (isa<ForStmt>(node) && nestAt.contains(node)) || isa<LabelStmt, AsmStmt>(node) ||
             isUnderDirective(program, node) ||
             (declarations && llvm::any_of(declarations->decls(), needsEdit)) ||
             (call && (callee ? !keepsMemoryCurrent(callee->getBody())
                              : !leavesMemoryCurrent(program, effects, call)));
    });
    return keepsCurrent[root] = !mayMakeStale;
  }

  bool isOutermostCopiedLoop(const Stmt *loop, bool isNest) {
    const auto isForeignCase = [&](const SwitchCase *label) {
      return program.begin(program.index.enclosing<SwitchStmt>(label)) < program.begin(loop);
    };
    if (program.index.any<SwitchCase>(loop, isForeignCase) ||
        program.index.enclosing<StmtExpr>(loop) ||
        changesMacros(program, program.index.function(loop), loopTokens(loop)))
      return false;
    for (const Stmt *outer = loop; !isNest && (outer = program.index.parent(outer));)
      if (isa<ForStmt, WhileStmt, DoStmt>(outer) &&
          (keepsMemoryCurrent(outer) || nestAt.contains(outer)))
        return false;
    return true;
  }

  /// The loop as it was written, for as long as nothing is stale. It ends with `else`.
  std::string untestedCopy(const Stmt *loop) const {
    const TokenRange tokens = loopTokens(loop);
    return "if (!xmprt_is_watching) {" + printTokensWithLines(program.tokens, Edits(), tokens) +
           "\n" + lineDirective(program.tokens, tokens.begin) + "} else\n";
  }

  /// Lets the report count the rest of the block as undivided time of that loop.
  std::string timer(const std::string &descriptor) {
    return call("XMPRT_TIME_LOOP", {emitter.uniqueName("xmp_timer"), descriptor}) + " ";
  }

  std::string describePlainLoop(const Stmt *loop) {
    const TokenRange tokens = program.statementRange(loop);
    const PresumedLoc place = sources.getPresumedLoc(program.tokens[tokens.begin].getLocation());
    const std::string name = emitter.uniqueName(formatted("xmp_loop{0}", place.getLine()));
    emitter.prologue += call("XMPRT_PLAIN_LOOP", {name, stringLiteral(place.getFilename()),
                                                  std::to_string(place.getLine()),
                                                  std::to_string(program.lineOf(tokens.end - 1))}) +
                        "\n";
    return name;
  }

  void lowerNest(const Stmt *node, const std::string &asWritten) {
    const auto [nest, text] = nestAt.at(node);
    const std::string done = emitter.uniqueName("xmp_done");
    std::string tests;
    for (const Expr *load : nest->outline.hoistedLoads)
      tests += testOfLoad.at(load);
    emitter.edits.wrap(loopTokens(node),
                       "{ int " + done + " = 0;\n" + text->call(done, tests) + "if (!" + done +
                           ") { " +
                           (asWritten.empty() ? "" : timer(text->descriptor()) + asWritten),
                       " } }");
  }

  void lowerUntested(const Stmt *node) {
    std::string after;
    for (const Pragma *pragma : program.tokens.pragmasAbove(program.begin(node)))
      if (const std::optional<OpenMPPragma> directive = OpenMPPragma::readEither(program, *pragma))
        for (const OpenMPPragma::Clause &clause : directive->clauses)
          for (const std::string &word :
               clause.name == "reduction" ? directive->arguments(clause) : ArrayRef<std::string>())
            if (const auto *variable = dyn_cast_or_null<VarDecl>(lookUp(program, node, word));
                variable &&
                program.context.getBaseElementType(variable->getType())->isFloatingType() &&
                variable->getStorageClass() != SC_Register)
              after += formatted(" xmprt_agree(&{0}, sizeof {0});", word);
    emitter.edits.wrap(
        nestAt.contains(node) ? loopTokens(node) : withPragmas(program, node),
        "{ { " +
            call("XMPRT_UNTESTED", {emitter.uniqueName("xmp_guard"), "xmprt_enter_untested(0)"}) +
            "\n",
        " }" + after + " }");
  }

  bool lowerDeclarations(const DeclStmt *declarations) {
    const Stmt *block = program.index.parent(declarations);
    bool hasTracked = false;
    for (const Decl *declaration : declarations->decls()) {
      const auto *variable = dyn_cast<VarDecl>(declaration);
      if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration); alias || variable)
        lowerExtents(alias ? alias->getUnderlyingType() : variable->getType());
      // A jump must not enter the scope of a guard.
      if (!variable || variable->hasExternalStorage() || !isTracked(variable) ||
          !isa<CompoundStmt>(block) ||
          (variable->hasLocalStorage() &&
           (hasLabels || isa_and_nonnull<SwitchStmt>(program.index.parent(block)))))
        continue;
      hasTracked = true;
      emitter.edits.append(
          program.statementRange(declarations).end - 1,
          " " + call(variable->hasLocalStorage() ? "XMPRT_TRACK_LOCAL" : "XMPRT_TRACK_STATIC",
                     {emitter.uniqueName("xmp_tracked"), variable->getName().str()}));
    }
    return hasTracked;
  }

  bool lowerExpression(const Expr *node) {
    if (const auto *called = dyn_cast<CallExpr>(node))
      return lowerCall(called);
    if (isa<AtomicExpr>(node))
      emitter.edits.wrap(program.rangeOf(node),
                         "(xmprt_is_watching ? xmprt_observe_all() : (void)0, ", ")");
    const auto *load = dyn_cast<CastExpr>(node);
    if (load && load->getCastKind() == CK_LValueToRValue) {
      const Expr *lvalue = load->getSubExpr()->IgnoreParens();
      testAccess(lvalue, /*writes=*/false);
      // Now, before the tests of the expressions around it are added to its first token.
      if (testOfLoad.contains(lvalue) && emitter.edits.touches(program.rangeOf(lvalue)))
        testOfLoad[lvalue] = "(void)" + emitter.term(lvalue) + ";\n";
    }
    const Expr *target = storeTarget(node);
    if (!target || !testAccess(target->IgnoreParens(), /*writes=*/true) ||
        !isa<BinaryOperator>(node))
      return false;
    // The call may move data between the test and the store, so it is made first.
    const Expr *value = cast<BinaryOperator>(node)->getRHS();
    if (program.index.any<CallExpr>(value,
                                    [&](const CallExpr *call) {
                                      return !isOfCLibrary(program, call) && !effects.isPure(call);
                                    }) &&
        !value->IgnoreParenImpCasts()->refersToBitField() && !isInSystemMacro(program, node)) {
      evaluateFirst(emitter, node, {value});
    }
    return false;
  }

  /// Returns whether it needs a test.
  bool testAccess(const Expr *lvalue, bool writes) {
    const Expr *object = lvalue;
    while (isa<UnaryOperator>(object) && cast<UnaryOperator>(object)->getOpcode() != UO_Deref)
      object = cast<UnaryOperator>(object)->getSubExpr()->IgnoreParens(); // __real__
    if (object->refersToVectorElement() && isa<ArraySubscriptExpr>(object))
      object = cast<ArraySubscriptExpr>(object)->getBase()->IgnoreParenImpCasts();
    const VarDecl *variable = rootVariable(object);
    // A queued kernel may read a global scalar.
    if ((variable ? !isTracked(variable) && !(writes && variable->hasGlobalStorage())
                  : !rootPointer(object)) ||
        (!writes && lvalue->getType()->isPointerType()) || lvalue->getType()->isIncompleteType())
      return false;
    if (isInSystemMacro(program, lvalue)) {
      surroundSystemMacro(lvalue);
      return false;
    }
    const char *use = !writes                               ? "XMPRT_LOADS"
                      : mayStorePointers(lvalue->getType()) ? "XMPRT_STORES_POINTERS"
                                                            : "XMPRT_STORES";
    // A bit-field has no address, and a packed member none that a pointer may hold. Their struct is
    // tested.
    const MemberExpr *unaddressable = nullptr;
    for (const Expr *part = object; part && part->isLValue();) {
      const auto *member = dyn_cast<MemberExpr>(part);
      const auto *field = member ? cast<FieldDecl>(member->getMemberDecl()) : nullptr;
      if (field && (field->isBitField() || field->hasAttr<PackedAttr>() ||
                    field->getParent()->hasAttr<PackedAttr>() ||
                    field->getParent()->hasAttr<MaxFieldAlignmentAttr>() ||
                    (unaddressable && field->isAnonymousStructOrUnion())))
        unaddressable = member;
      const Expr *base = member                          ? member->getBase()
                         : isa<ArraySubscriptExpr>(part) ? cast<ArraySubscriptExpr>(part)->getBase()
                                                         : nullptr;
      part = base && !base->IgnoreParenImpCasts()->getType()->isPointerType()
                 ? base->IgnoreParenImpCasts()
                 : nullptr;
    }
    const std::string name = emitter.uniqueName("xmp_at");
    if (unaddressable && unaddressable->isArrow())
      emitter.edits.wrap(program.rangeOf(unaddressable->getBase()),
                         formatted("XMPRT_TOUCHED(xmprt_before_use, {0}, {1}, ", name, use), ")");
    else if (unaddressable || writes || object != lvalue)
      emitter.edits.wrap(program.rangeOf(unaddressable ? unaddressable->getBase() : object),
                         formatted("(*XMPRT_TOUCHED(xmprt_before_use, {0}, {1}, &", name, use),
                         "))");
    else
      emitter.edits.wrap(program.rangeOf(lvalue), "XMPRT_LOADED(" + name + ", ", ")");
    return true;
  }

  /// Null for a function that is compiled without tests, such as one of a system header.
  const FunctionDecl *testedDefinitionOf(const CallExpr *call) const {
    const FunctionDecl *callee = effects.definitionOf(call);
    return callee && !sources.isInSystemHeader(callee->getLocation()) ? callee : nullptr;
  }

  bool lowerCall(const CallExpr *call) {
    if (const FunctionDecl *callee = testedDefinitionOf(call))
      return !keepsMemoryCurrent(callee->getBody());
    lowerForeignCall(emitter, call,
                     [&](const Expr *argument) { return !keepsMemoryCurrent(argument); });
    return !leavesMemoryCurrent(program, effects, call);
  }

  /// Those that Clang does not list among the node's children, as in `double (*rows)[sizes[0]]`.
  void lowerExtents(QualType type) {
    for (; type->isVariablyModifiedType() && !type->getAs<TypedefType>() &&
           !type->getAs<TypeOfExprType>() && !type->isFunctionType();
         type = elementOf(type))
      if (const auto *array = program.context.getAsVariableArrayType(type))
        lower(array->getSizeExpr());
  }

  /// The tokens of a system header's macro cannot be edited, so what surrounds it runs without
  /// tests.
  void surroundSystemMacro(const Expr *access) {
    const auto isOfLibrary = [&](const CallExpr *call) {
      return calleeName(call).starts_with("__");
    };
    if (program.index.any<CallExpr>(access, isOfLibrary)) // errno, isdigit
      return;
    const Expr *whole = access;
    while (isa_and_nonnull<Expr>(program.index.parent(whole)))
      whole = cast<Expr>(program.index.parent(whole));
    const Stmt *statement = program.index.parent(whole);
    if (statement && !sources.isInSystemMacro(statement->getBeginLoc()) &&
        !isa<InitListExpr>(whole) && whole->isPRValue())
      untestedExpressions.insert(whole);
    else
      isFunctionUntested = true;
  }

  Emitter &emitter;
  const Program &program;
  const Effects &effects;
  const SourceManager &sources;
  llvm::DenseMap<const Stmt *, std::pair<const SerialNest *, const NestText *>> nestAt;
  llvm::DenseMap<const Expr *, std::string> testOfLoad; // of those that are made above a kernel
  llvm::DenseSet<const VarDecl *> trackedLocals;
  std::map<const Stmt *, bool> keepsCurrent;
  llvm::DenseSet<const Stmt *> lowered, untestedExpressions;
  bool hasLabels = false, isFunctionUntested = false; // of the function at hand
};

} // namespace

void lowerPlainCode(Emitter &emitter, const SerialNests &nests, const std::deque<NestText> &texts) {
  PlainLowering(emitter, nests, texts).run();
}

} // namespace penumbra
