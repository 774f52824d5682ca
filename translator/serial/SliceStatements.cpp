// Whole nests and functions, and their statements.
#include "translator/serial/SliceBuilder.h"

#include "translator/kernels/Outline.h"
#include "translator/serial/Library.h"

#include "clang/AST/Attr.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {

using namespace clang;

constexpr size_t mostInstructions = 20000, mostTableEntries = 4096;

template <typename Test>
static bool anyPart(QualType type, Test test) {
  if (test(type))
    return true;
  if (type->isArrayType())
    return anyPart(type->getAsArrayTypeUnsafe()->getElementType(), test);
  const RecordDecl *record = type->getAsRecordDecl();
  return record && llvm::any_of(record->fields(), [&](const FieldDecl *field) {
           return anyPart(field->getType(), test);
         });
}

bool holdsArray(QualType type) {
  return anyPart(type, [](QualType part) { return part->isArrayType(); });
}

bool holdsPointer(QualType type) {
  return anyPart(type,
                 [](QualType part) { return part.getAtomicUnqualifiedType()->isPointerType(); });
}

static bool fitsRegisters(QualType type) {
  return !anyPart(type, [](QualType part) {
    return part->isArrayType() || part->isUnionType() || part->isVectorType();
  });
}

Slices::Slices(const Program &program, const Effects &effects)
    : file{looksAtMathErrors(program, effects), looksAtFloatingPointFlags(program, effects),
           viewsPointersAsBytes(program, effects)},
      program(program), effects(effects) {}

Slice Slices::ofNest(const SliceRequest &request) {
  return SliceBuilder(program, effects, *this).buildNest(request);
}

const Slice &Slices::ofFunction(const FunctionDecl *function) {
  const auto [known, isNew] = functions.try_emplace(
      function, Mistake{program.tokens.indexOf(function->getLocation()),
                        formatted("'{0}' is recursive", function->getName())});
  if (isNew) {
    try {
      known->second = SliceBuilder(program, effects, *this).buildFunction(function);
    } catch (const Mistake &obstacle) {
      known->second = obstacle;
    }
  }
  if (const auto *obstacle = std::get_if<Mistake>(&known->second))
    throw *obstacle;
  return std::get<Slice>(known->second);
}

void SliceBuilder::findAddressed(const Stmt *root) {
  for (const Stmt *node : program.index.below(root))
    if (const auto *unary = dyn_cast<UnaryOperator>(node); unary && unary->getOpcode() == UO_AddrOf)
      addressed.insert(rootVariable(unary->getSubExpr()));
}

Slice SliceBuilder::finish(ArrayRef<int> kept) {
  prune(slice, kept, [&](const FunctionDecl *callee) {
    return callee->isDefined() && callee->getDefinition()->getBody() && !callee->isWeak()
               ? &slices.ofFunction(callee->getDefinition()).parameterNeeds
               : nullptr;
  });
  return std::move(slice);
}

Slice SliceBuilder::buildFunction(const FunctionDecl *function) {
  if (function->isVariadic())
    reject(program.tokens.indexOf(function->getLocation()), "'{0}' is variadic",
           function->getName());
  findAddressed(function->getBody());
  slice.registerCount = slice.resultCount =
      static_cast<int>(leavesOf(function->getReturnType()).size());
  for (const ParmVarDecl *parameter : function->parameters())
    for (size_t k = leavesOf(parameter->getType()).size(); k > 0; k--)
      variables[parameter].registers.push_back(slice.registerCount++);
  slice.parameterCount = slice.registerCount - slice.resultCount;
  for (const ParmVarDecl *parameter : function->parameters()) {
    noteSizes(parameter->getType());
    if (addressed.contains(parameter) || !fitsRegisters(parameter->getType()))
      variables[parameter] = {true, {}, emit(XMPRT_OP_PRIVATE)};
    else
      variables.try_emplace(parameter);
  }
  walk(function->getBody());
  return finish({});
}

/// The inputs come first among the registers, so they are found before any code is made.
void SliceBuilder::bindOuterVariables() {
  const Outline &outline = *request->outline;
  const auto input = [&](const std::string &text) {
    slice.inputs.push_back("(xmprt_index)" + text);
    return slice.registerCount++;
  };
  std::vector<const VarDecl *> own;
  for (const Stmt *node : program.index.below(outline.body)) {
    const VarDecl *variable = isa<DeclRefExpr>(node) ? variableOf(cast<Expr>(node)) : nullptr;
    if (!variable ||
        program.tokens.holds(outline.tokens, cast<DeclRefExpr>(node)->getDecl()->getLocation()) ||
        variables.contains(variable) || llvm::is_contained(own, variable))
      continue;
    const auto capture = llvm::find_if(
        outline.captures, [&](const Capture &one) { return one.variable == variable; });
    const bool isCaptured = capture != outline.captures.end();
    const std::string name = variable->getName().str();
    const QualType type = variable->getMostRecentDecl()->getType();
    const bool isStored = isCaptured && (capture->kind == Capture::Kind::Result ||
                                         capture->kind == Capture::Kind::Scratch);
    if (isStored && !llvm::is_contained(request->running, variable)) {
      own.push_back(variable);
      continue;
    }
    Place &place = variables[variable];
    if (fitsRegisters(type) && !addressed.contains(variable) &&
        (isCaptured || type->isScalarType())) {
      for (const Leaf &leaf : leavesOf(type))
        place.registers.push_back(input(name + leaf.path));
    } else {
      if (variable->getStorageClass() == SC_Register)
        reject(program.begin(node), "'{0}' has no address", name);
      place = {true, {}, input("&" + name)};
      place.isRecorded = isCaptured ? capture->kind == Capture::Kind::Reference
                                    : !type.isConstant(program.context);
    }
    std::string lvalue = name;
    for (QualType part = type; part->isVariablyModifiedType(); lvalue += "[0]") {
      if (const VariableArrayType *array = program.context.getAsVariableArrayType(part))
        sizes.try_emplace(array->getSizeExpr(), input("sizeof " + lvalue));
      if (part->isPointerType() && lvalue != name)
        break;
      lvalue = part->isPointerType() ? "(1 ? 0 : " + lvalue + ")" : lvalue;
      part = part->isPointerType() ? part->getPointeeType()
                                   : program.context.getAsArrayType(part)->getElementType();
    }
  }
  slice.parameterCount = slice.registerCount;
  for (const VarDecl *variable : own)
    variables[variable] = fitsRegisters(variable->getType()) && !addressed.contains(variable)
                              ? Place{false, unknown(variable->getType())}
                              : Place{true, {}, emit(XMPRT_OP_PRIVATE)};
}

Slice SliceBuilder::buildNest(const SliceRequest &given) {
  request = &given;
  findAddressed(given.outline->body);
  bindOuterVariables();
  Registers kept;
  for (const VarDecl *variable : given.running) {
    if (variables[variable].isInMemory)
      reject(given.outline->tokens.begin, "the address of '{0}' is taken", variable->getName());
    kept.push_back(slice.runningRegisters[variable] = variables[variable].registers.front());
  }
  for (const LoopShape &shape : given.boxedLoops) {
    const llvm::SaveAndRestore above(isAboveKernel, true);
    evaluate(shape.first);
    evaluate(shape.bound);
  }
  walk(given.outline->body);
  return finish(kept);
}

void SliceBuilder::branch(int condition, llvm::function_ref<void()> ifTrue,
                          llvm::function_ref<void()> ifFalse) {
  emitInto(none, XMPRT_OP_IF, condition);
  ifTrue();
  emitInto(none, XMPRT_OP_ELSE);
  ifFalse();
  emitInto(none, XMPRT_OP_END);
}

/// The address of a copy of a constant table of integers, or none.
int SliceBuilder::constantTable(const VarDecl *variable) {
  const QualType element = program.context.getBaseElementType(variable->getType());
  if (!variable->getType()->isConstantArrayType() ||
      !variable->getType().isConstant(program.context) || !element->isIntegerType() ||
      !variable->getInit())
    return none;
  std::vector<std::string> entries;
  const std::function<bool(const Expr *, QualType)> add = [&](const Expr *value, QualType type) {
    const ConstantArrayType *array = program.context.getAsConstantArrayType(type);
    const auto *list = dyn_cast_or_null<InitListExpr>(value);
    const bool isZero = !value || isa<ImplicitValueInitExpr>(value);
    if (!array) {
      const Constant entry = isZero ? 0 : program.constant(value);
      entries.push_back(std::to_string(entry.value_or(0)));
      return entry.has_value() && entries.size() <= mostTableEntries;
    }
    for (unsigned k = 0; k < array->getZExtSize(); k++)
      if ((!list && !isZero) || !add(list && k < list->getNumInits() ? list->getInit(k) : nullptr,
                                     array->getElementType()))
        return false;
    return true;
  };
  if (!add(variable->getInit(), variable->getType()) || entries.empty())
    return none;
  return addressOf(formatted("(const __{0}INT{1}_TYPE__[])",
                             element->isSignedIntegerOrEnumerationType() ? "" : "U",
                             program.context.getTypeSize(element)) +
                   "{" + llvm::join(entries, ", ") + "}");
}

void SliceBuilder::walkDeclaration(const VarDecl *variable) {
  const QualType type = variable->getType();
  const TokenIndex at = program.tokens.indexOf(variable->getLocation());
  if (variable->hasExternalStorage())
    return;
  if (variable->hasAttr<CleanupAttr>() ||
      (variable->isStaticLocal() && !type.isConstant(program.context)))
    reject(at,
           variable->isStaticLocal() ? "'{0}' keeps its value between calls"
                                     : "'{0}' has a cleanup function",
           variable->getName());
  noteSizes(type);
  if (const int table = constantTable(variable); table != none) {
    variables[variable] = {true, {}, table, /*isRecorded=*/false};
    return;
  }
  const Registers value = variable->getInit() ? evaluate(variable->getInit()) : unknown(type);
  variables[variable] = fitsRegisters(type) && !addressed.contains(variable)
                            ? Place{false, copyOf(value)}
                            : Place{true, {}, emit(XMPRT_OP_PRIVATE)};
}

/// The first comparison gives the loop its count. Whatever else the condition asks can only end it
/// early.
void SliceBuilder::emitTest(const Expr *condition) {
  const auto *binary = condition ? dyn_cast<BinaryOperator>(condition->IgnoreParens()) : nullptr;
  const auto leaveUnless = [&](const Expr *rest) {
    branch(truthOf(rest), [] {}, [&] { emitInto(none, XMPRT_OP_BREAK); });
  };
  if (binary && binary->getOpcode() == BO_LAnd) {
    emitTest(binary->getLHS());
    return leaveUnless(binary->getRHS());
  }
  const auto isNumber = [](const Expr *operand) {
    return operand->getType()->isIntegerType() || operand->getType()->isPointerType();
  };
  if (!binary || !(binary->isRelationalOp() || binary->getOpcode() == BO_NE) ||
      !isNumber(binary->getLHS())) {
    const int value = !condition            ? emit(XMPRT_OP_UNKNOWN)
                      : isNumber(condition) ? number(condition)
                                            : truthOf(condition);
    return emitInto(none, XMPRT_OP_TEST, constant(0), value, 1);
  }
  int low = number(binary->getLHS()), high = number(binary->getRHS());
  const BinaryOperatorKind kind = binary->getOpcode();
  if (kind == BO_GT || kind == BO_GE)
    std::swap(low, high);
  if (kind == BO_LE || kind == BO_GE)
    high = emit(XMPRT_OP_ADD, high, constant(1));
  // A negative number stands for a huge unsigned one, for which the count would be wrong.
  if (kind != BO_NE && binary->getLHS()->getType()->isUnsignedIntegerType())
    for (int *side : {&low, &high})
      *side = emit(XMPRT_OP_DIVIDE, *side, constant(1), /*value=*/1);
  emitInto(none, XMPRT_OP_TEST, low, high, kind == BO_NE ? 1 : 0);
}

void SliceBuilder::walkBody(const Stmt *body) {
  if (request && llvm::is_contained(request->independentLoops, program.index.parent(body)))
    emitInto(none, XMPRT_OP_INDEPENDENT);
  walk(body);
}

void SliceBuilder::walkLoop(const Expr *condition, const Stmt *body, const Expr *increment) {
  const llvm::SaveAndRestore inLoop(isInSwitch, false);
  emitInto(none, XMPRT_OP_LOOP);
  emitTest(condition);
  walkBody(body);
  emitInto(none, XMPRT_OP_NEXT);
  walk(increment);
  emitInto(none, XMPRT_OP_END);
}

void SliceBuilder::walkBoxedLoop(const ForStmt *loop, int position) {
  const llvm::SaveAndRestore inLoop(isInSwitch, false);
  const VarDecl *variable = request->boxedLoops[position].variable;
  if (addressed.contains(variable))
    reject(program.begin(loop), "the address of '{0}' is taken", variable->getName());
  const int counter = slice.registerCount++;
  variables[variable] = {false, {counter}};
  emitInto(counter, XMPRT_OP_BOXED_LOOP, position);
  walkBody(loop->getBody());
  emitInto(none, XMPRT_OP_NEXT);
  emitInto(none, XMPRT_OP_END);
}

/// Each statement of the body runs while a flag is set, which its labels set and `break` clears.
void SliceBuilder::walkSwitch(const SwitchStmt *choice) {
  const auto *body = dyn_cast<CompoundStmt>(choice->getBody());
  if (!body)
    reject(program.begin(choice), "this 'switch' has no block");
  const int value = copyOf({number(choice->getCond())}).front(), isRunning = constant(0);
  int isMatched = constant(0);
  llvm::DenseMap<const SwitchCase *, int> matches;
  for (const SwitchCase *label = choice->getSwitchCaseList(); label;
       label = label->getNextSwitchCase())
    if (const auto *one = dyn_cast<CaseStmt>(label))
      isMatched =
          emit(XMPRT_OP_OR, isMatched,
               matches[label] = one->getRHS() ? truthOf(nullptr)
                                              : emit(XMPRT_OP_EQUAL, value, number(one->getLHS())));
  const llvm::SaveAndRestore inSwitch(isInSwitch, true);
  for (const Stmt *statement : body->body()) {
    for (; const auto *label = dyn_cast<SwitchCase>(statement); statement = label->getSubStmt())
      emitInto(isRunning, XMPRT_OP_OR, isRunning,
               isa<DefaultStmt>(label) ? emit(XMPRT_OP_EQUAL, isMatched, constant(0))
                                       : matches[label]);
    const auto *block = dyn_cast<CompoundStmt>(statement);
    const bool endsWithBreak = isa_and_nonnull<BreakStmt>(block ? block->body_back() : statement);
    branch(
        isRunning,
        [&] {
          for (const Stmt *part : block ? ArrayRef<const Stmt *>(block->body_begin(), block->size())
                                        : ArrayRef(statement))
            walk(isa<BreakStmt>(part) && (!block || part == block->body_back()) ? nullptr : part);
        },
        [] {});
    if (endsWithBreak)
      emitInto(isRunning, XMPRT_OP_CONSTANT);
  }
}

void SliceBuilder::walk(const Stmt *statement) {
  if (!statement || isa<NullStmt>(statement))
    return;
  if (slice.code.size() > mostInstructions)
    reject(program.begin(statement), "the code is too long");
  if (const auto *expression = dyn_cast<Expr>(statement)) {
    evaluate(expression);
  } else if (isa<CompoundStmt, AttributedStmt>(statement)) {
    for (const Stmt *child : statement->children())
      walk(child);
  } else if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl *declaration : declarations->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration))
        walkDeclaration(variable);
      else if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
        noteSizes(alias->getUnderlyingType());
  } else if (const auto *choice = dyn_cast<IfStmt>(statement)) {
    branch(
        truthOf(choice->getCond()), [&] { walk(choice->getThen()); },
        [&] { walk(choice->getElse()); });
  } else if (const auto *loop = dyn_cast<ForStmt>(statement)) {
    const ArrayRef<LoopShape> boxed =
        request ? ArrayRef<LoopShape>(request->boxedLoops) : ArrayRef<LoopShape>();
    const auto *shape =
        llvm::find_if(boxed, [&](const LoopShape &one) { return one.loop == loop; });
    if (shape != boxed.end())
      return walkBoxedLoop(loop, static_cast<int>(shape - boxed.begin()));
    walk(loop->getInit());
    walkLoop(loop->getCond(), loop->getBody(), loop->getInc());
  } else if (const auto *loop = dyn_cast<WhileStmt>(statement)) {
    walkLoop(loop->getCond(), loop->getBody(), nullptr);
  } else if (const auto *loop = dyn_cast<DoStmt>(statement)) {
    const bool isOnce = program.constant(loop->getCond()) == 0 &&
                        llvm::all_of(program.index.jumpsBelow(loop), llvm::IsaPred<ReturnStmt>);
    isOnce ? walk(loop->getBody()) : walkLoop(nullptr, loop->getBody(), loop->getCond());
  } else if (const auto *choice = dyn_cast<SwitchStmt>(statement)) {
    walkSwitch(choice);
  } else if (isa<ContinueStmt>(statement) || (isa<BreakStmt>(statement) && !isInSwitch)) {
    emitInto(none, isa<BreakStmt>(statement) ? XMPRT_OP_BREAK : XMPRT_OP_CONTINUE);
  } else if (const auto *exit = dyn_cast<ReturnStmt>(statement); exit && !request) {
    const Registers value = exit->getRetValue() ? evaluate(exit->getRetValue()) : Registers();
    for (int k = 0; k < std::min<int>(slice.resultCount, value.size()); k++)
      emitInto(k, XMPRT_OP_COPY, value[k]);
    emitInto(none, XMPRT_OP_RETURN);
  } else {
    reject(program.begin(statement), isa<AsmStmt>(statement)
                                         ? "the effects of assembly are not known"
                                         : "control may leave or enter here");
  }
}

} // namespace penumbra
