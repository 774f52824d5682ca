#include "translator/warnings/ValueFlow.h"

#include "translator/check/LoopExits.h"
#include "translator/check/LoopShape.h"

#include "clang/Analysis/CFG.h"
#include "clang/Basic/SourceManager.h"

namespace penumbra {

using namespace clang;

namespace {

/// Just before one element of a block.
struct Point {
  const CFGBlock *block = nullptr;
  size_t element = 0;
  const FunctionDecl *function = nullptr;
};

bool isOneOf(const CallExpr *call, std::initializer_list<StringRef> names) {
  return llvm::is_contained(names, calleeName(call));
}

/// What is left of the value.
enum class Form {
  Number,
  Flag,    // `errors != 0` or `error < limit`, which each node may report for itself
  Verdict, // `sum == 300` or `fabs(sum - exact) < limit`
};

Form formOf(const Program &program, const Expr *user, const Expr *operand) {
  const auto *binary = dyn_cast<BinaryOperator>(user);
  if (binary && binary->isEqualityOp())
    return program.constant(binary->getRHS()->IgnoreImpCasts()) == 0 ? Form::Flag : Form::Verdict;
  if (binary && binary->isRelationalOp() &&
      program.index.any<BinaryOperator>(operand,
                                        [](const auto *op) { return op->getOpcode() == BO_Sub; }))
    return Form::Verdict;
  const auto *choice = dyn_cast<ConditionalOperator>(user);
  const auto *unary = dyn_cast<UnaryOperator>(user);
  const bool isTest = (binary && (binary->isRelationalOp() || binary->isLogicalOp())) ||
                      (choice && choice->getCond()->IgnoreParenImpCasts() == operand) ||
                      (unary && unary->getOpcode() == UO_LNot);
  return isTest ? Form::Flag : Form::Number;
}

/// `name` with the subscripts, members and `*` that follow it.
const Expr *wholeLvalue(const Program &program, const Expr *name) {
  const Expr *lvalue = name;
  while (const auto *user = dyn_cast_or_null<Expr>(program.index.user(lvalue))) {
    const auto *subscript = dyn_cast<ArraySubscriptExpr>(user);
    if (subscript ? subscript->getBase()->IgnoreParenImpCasts() != lvalue : !placeOf(user).variable)
      break;
    lvalue = user;
  }
  return lvalue;
}

} // namespace

/// Built for a function when a walk first enters it.
struct ValueFlow::Graphs {
  std::map<const FunctionDecl *, std::unique_ptr<CFG>> ofFunction;
  llvm::DenseMap<const void *, Point> after; // a statement, or the declaration of a variable

  Point entry(const FunctionDecl *function) {
    const auto [found, isNew] = ofFunction.try_emplace(function);
    std::unique_ptr<CFG> &graph = found->second;
    if (isNew)
      graph = CFG::buildCFG(function, function->getBody(), &function->getASTContext(),
                            CFG::BuildOptions().setAllAlwaysAdd());
    if (!graph)
      return {};
    for (const CFGBlock *block :
         llvm::make_range(isNew ? graph->begin() : graph->end(), graph->end()))
      for (size_t i = 0; i < block->size(); i++)
        if (const std::optional<CFGStmt> element = (*block)[i].getAs<CFGStmt>()) {
          const auto *declaration = dyn_cast<DeclStmt>(element->getStmt());
          after[declaration ? static_cast<const void *>(*declaration->decl_begin())
                            : element->getStmt()] = {block, i + 1, function};
        }
    return {&graph->getEntry(), 0, function};
  }
};

class ValueFlow::Walk {
public:
  Walk(const ValueFlow &flow, Place origin, Filter counts, const Stmt *within)
      : flow(flow), program(flow.program), origin(origin), counts(counts), within(within) {}

  Trail run(const Stmt *start) {
    pushAfter({origin}, start, program.index.function(start));
    while (!pending.empty() && !trail.mayBeShared) {
      const auto [value, point] = pending.front();
      pending.pop_front();
      scan(value, point);
    }
    return std::move(trail);
  }

private:
  struct Value {
    Place place;
    Form form = Form::Number;
  };

  void push(Value value, Point point) {
    if (point.block && seen.emplace(value.place.variable, value.place.member, value.form,
                                    point.block, point.element)
                           .second)
      pending.emplace_back(value, point);
  }

  void pushAfter(Value value, const void *node, const FunctionDecl *function) {
    if (function && flow.graphs->entry(function).block)
      push(value, flow.graphs->after.lookup(node));
  }

  auto callsOf(const FunctionDecl *function) const {
    return llvm::make_second_range(llvm::make_range(flow.callers.equal_range(function)));
  }

  void scan(Value value, Point point) {
    for (size_t i = point.element; i < point.block->size(); i++)
      if (const std::optional<CFGStmt> element = (*point.block)[i].getAs<CFGStmt>();
          element && !survives(value, element->getStmt()))
        return;
    if (point.block->hasNoReturnElement())
      return;
    for (const CFGBlock *next : point.block->succs())
      push(value, {next, 0, point.function});
    if (point.block->succ_empty() && !within)
      for (const CallExpr *call : callsOf(point.function))
        if (const Place kept = placeAfter(call, value.place); kept.variable)
          pushAfter({kept, value.form}, call, program.index.function(call));
  }

  /// Where the caller finds the value: in a global, or in the `sum` of `total(&sum)`.
  Place placeAfter(const CallExpr *call, Place place) const {
    if (place.variable->hasGlobalStorage())
      return place;
    const auto *parameter = dyn_cast<ParmVarDecl>(place.variable);
    if (!parameter || !parameter->getType()->isPointerType() ||
        parameter->getDeclContext() != flow.effects.definitionOf(call) ||
        parameter->getFunctionScopeIndex() >= call->getNumArgs())
      return {};
    const auto *address = dyn_cast<UnaryOperator>(
        call->getArg(parameter->getFunctionScopeIndex())->IgnoreParenImpCasts());
    const VarDecl *given =
        address && address->getOpcode() == UO_AddrOf ? variableOf(address->getSubExpr()) : nullptr;
    return given && (place.member ? place.member : given)->getType()->isArithmeticType()
               ? Place{given, place.member}
               : Place();
  }

  /// Notes what `node` does with the value, and says whether the variable still has it.
  bool survives(Value value, const Stmt *node) {
    const VarDecl *variable = value.place.variable;
    if (const auto *declaration = dyn_cast<DeclStmt>(node))
      return *declaration->decl_begin() != variable || variable->hasGlobalStorage();
    if (const auto *call = dyn_cast<CallExpr>(node))
      return !variable->hasGlobalStorage() || survivesCall(value, call);
    if (within && isa<DeclRefExpr>(node) &&
        !program.statementRange(within).contains(program.begin(node)))
      return false;
    if (isa<DeclRefExpr>(node) && variableOf(cast<Expr>(node)) == variable)
      read(value, wholeLvalue(program, cast<Expr>(node)));
    if (!assignedValue(node) || !placeOf(storeTarget(node)).overlaps(value.place))
      return true;
    // Whoever goes on to fill an array in plain code is taken to fill all of it.
    return isa<ArraySubscriptExpr>(storeTarget(node)) &&
           (program.nestAround(node) || program.index.enclosing<IfStmt>(node));
  }

  bool survivesCall(Value value, const CallExpr *call) {
    const FunctionDecl *definition = flow.effects.definitionOf(call),
                       *callee = call->getDirectCallee();
    if (definition && !within)
      push(value, flow.graphs->entry(definition));
    else
      trail.mayBeShared |=
          !callee || !(callee->getName().starts_with("__") || callee->getBuiltinID() ||
                       program.context.getSourceManager().isInSystemHeader(
                           callee->getFirstDecl()->getLocation()));
    return !definition;
  }

  void read(Value value, const Expr *lvalue) {
    if (!placeOf(lvalue).overlaps(value.place) ||
        program.index.enclosing<UnaryExprOrTypeTraitExpr>(lvalue))
      return;
    const Stmt *user = program.index.user(lvalue);
    const auto *call = dyn_cast_or_null<CallExpr>(user);
    const auto *unary = dyn_cast_or_null<UnaryOperator>(user);
    const bool isOrigin = value.place.overlaps(origin);
    if (program.objectNames.contains(lvalue)) {
      trail.mayBeShared = true;
      trail.sharedBy = isOrigin && call ? program.constructAt(call) : nullptr;
    } else if (unary && unary->getOpcode() == UO_AddrOf) {
      escape(value, lvalue, program.index.user(unary));
    } else if (!user || (assignedValue(user) && storeTarget(user) == lvalue)) {
      return;
    } else if (lvalue->getType()->isArrayType() || lvalue->getType()->isPointerType()) {
      escape(value, lvalue, user);
    } else if (!isOrigin || counts(lvalue)) {
      climb(lvalue, lvalue, value.form);
    }
  }

  void escape(Value value, const Expr *lvalue, const Stmt *user) {
    const auto *call = dyn_cast_or_null<CallExpr>(user);
    if (call && isOutput(call) && value.form == Form::Number && counts(lvalue))
      trail.sinks.push_back({Sink::Kind::Output, lvalue, call});
    else if (!call || !(isOutput(call) || !inputsOf(call).empty() || isOneOf(call, {"free"}) ||
                        isOneOf(call, {"atoi", "atol", "atof", "strtol", "strtod"})))
      trail.mayBeShared = true;
    else if (!isOutput(call) && inputsOf(call).empty())
      climb(lvalue, call, value.form);
    else if (isOneOf(call, {"sscanf"}) && call->getArg(0)->IgnoreParenImpCasts() == lvalue)
      for (const Place place : inputsOf(call))
        pushAfter({place}, call, program.index.function(call));
  }

  /// Follows the value of `part` to the statement that takes it.
  void climb(const Expr *read, const Expr *part, Form form) {
    const Stmt *user = program.index.user(part);
    if (!user || isa<ArraySubscriptExpr>(user))
      return;
    if (const Expr *target = storeTarget(user); target && target != part)
      return store(read, cast<Expr>(user), form);
    if (const auto *call = dyn_cast<CallExpr>(user); call && !flow.effects.isPure(call))
      return pass(read, part, call, form);
    if (const auto *outer = dyn_cast<Expr>(user))
      return climb(read, outer, form == Form::Number ? formOf(program, outer, part) : form);
    const FunctionDecl *function = program.index.function(user);
    if (const auto *declarations = dyn_cast<DeclStmt>(user)) {
      for (const Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration);
            variable && variable->getInit() && variable->getInit()->IgnoreParenImpCasts() == part)
          pushAfter({{variable}, form}, declaration, function);
    } else if (isa<ReturnStmt>(user)) {
      for (const CallExpr *call : callsOf(function))
        if (returnedTo.insert(call).second)
          climb(call, call, form);
    } else {
      decide(read, part, user, form);
    }
  }

  std::optional<Sink::Kind> kindOfStore(const Stmt *node) const {
    const Expr *target = storeTarget(node);
    const Nest *nest = target ? program.nestAround(node) : nullptr;
    if (target && globalArrayOf(program, target))
      return Sink::Kind::Element;
    if (nest && reducedItem(*nest->construct, placeOf(target)))
      return Sink::Kind::Reduction;
    return std::nullopt;
  }

  void store(const Expr *read, const Expr *assignment, Form form) {
    const Place place = placeOf(storeTarget(assignment));
    if (const std::optional<Sink::Kind> kind = kindOfStore(assignment))
      trail.sinks.push_back({*kind, read, assignment});
    else if (place.variable)
      pushAfter({place, form}, assignment, program.index.function(assignment));
    else
      trail.mayBeShared = true; // such as another image's coarray
  }

  void pass(const Expr *read, const Expr *argument, const CallExpr *call, Form form) {
    const FunctionDecl *definition = flow.effects.definitionOf(call);
    if (const Construct *construct = program.constructAt(call)) {
      if (construct->as<frontend::TemplateFix>() || construct->as<frontend::Declarations>())
        trail.sinks.push_back({Sink::Kind::Control, read, call});
    } else if (isOutput(call)) {
      print(read, call, form);
    } else if (definition && !within) {
      for (const auto &[parameter, given] : llvm::zip(definition->parameters(), call->arguments()))
        if (given->IgnoreParenImpCasts() == argument)
          push({{parameter}, form}, flow.graphs->entry(definition));
    }
  }

  void print(const Expr *read, const Stmt *call, Form form) {
    if (form != Form::Flag)
      trail.sinks.push_back(
          {form == Form::Number ? Sink::Kind::Output : Sink::Kind::Verdict, read, call});
  }

  /// Whether the nodes must all run `root`, or all leave it out.
  bool holdsCollective(const Stmt *root, bool followsCalls = true) const {
    return llvm::any_of(program.index.below(root), [&](const Stmt *node) {
      if (const Construct *construct = program.constructAt(node))
        return isCollective(*construct);
      const auto *call = followsCalls ? dyn_cast<CallExpr>(node) : nullptr;
      const FunctionDecl *definition = call ? flow.effects.definitionOf(call) : nullptr;
      return definition && holdsCollective(definition->getBody(), false);
    });
  }

  /// `part` may be the condition of `statement`.
  void decide(const Expr *read, const Expr *part, const Stmt *statement, Form form) {
    const Expr *condition = nullptr;
    if (const auto *loop = dyn_cast<ForStmt>(statement))
      condition = loop->getCond();
    else if (const auto *loop = dyn_cast<WhileStmt>(statement))
      condition = loop->getCond();
    else if (const auto *loop = dyn_cast<DoStmt>(statement))
      condition = loop->getCond();
    else if (const auto *branch = dyn_cast<IfStmt>(statement))
      condition = branch->getCond();
    if (!condition || condition->IgnoreParenImpCasts() != part)
      return;
    if (program.nestAround(statement)) {
      for (const Stmt *node : program.index.below(statement))
        if (kindOfStore(node))
          return trail.sinks.push_back({Sink::Kind::Condition, read, node});
    } else if (holdsCollective(statement) ||
               program.index.any<BreakStmt>(statement, [&](const BreakStmt *jump) {
                 return holdsCollective(targetOf(program, jump));
               })) {
      trail.sinks.push_back({Sink::Kind::Control, read, statement});
    } else if (form == Form::Verdict && program.index.any<CallExpr>(statement, isOutput)) {
      print(read, statement, form);
    }
  }

  const ValueFlow &flow;
  const Program &program;
  const Place origin;
  const Filter counts;
  const Stmt *within;
  Trail trail;
  std::deque<std::pair<Value, Point>> pending;
  std::set<std::tuple<const void *, const void *, Form, const CFGBlock *, size_t>> seen;
  llvm::DenseSet<const CallExpr *> returnedTo;
};

/// Whether the result, or what the call stores through its arguments, tells the nodes apart.
static bool asksAboutNode(const CallExpr *call) {
  const StringRef name = calleeName(call);
  return name == "getpid" ||
         ((name.starts_with("xmp") || name.starts_with("MPI_")) && !name.contains("_num_") &&
          !name.contains("wtime") && name != "xmp_malloc" && name != "MPI_Comm_size");
}

ValueFlow::ValueFlow(const Program &program, const Effects &effects)
    : program(program), effects(effects), graphs(std::make_unique<Graphs>()) {
  std::vector<std::pair<const VarDecl *, const Expr *>> definitions;
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *variable = dyn_cast<VarDecl>(declaration); variable && variable->getInit())
      definitions.emplace_back(variable->getCanonicalDecl(), variable->getInit());
  for (const Stmt *node : program.index.all()) {
    if (const Expr *target = storeTarget(node); target && variableOf(target))
      definitions.emplace_back(variableOf(target), cast<Expr>(node));
    const auto *call = dyn_cast<CallExpr>(node);
    if (const FunctionDecl *definition = call ? effects.definitionOf(call) : nullptr) {
      callers.emplace(definition, call);
      for (const auto &[parameter, given] : llvm::zip(definition->parameters(), call->arguments()))
        definitions.emplace_back(parameter, given);
    }
    const auto *address = dyn_cast<UnaryOperator>(node);
    if (address && address->getOpcode() == UO_AddrOf && variableOf(address->getSubExpr()))
      if (const auto *query = dyn_cast_or_null<CallExpr>(program.index.user(address));
          query && asksAboutNode(query))
        perNode.insert(variableOf(address->getSubExpr()));
  }
  for (size_t known = -1; std::exchange(known, perNode.size()) != perNode.size();)
    for (const auto &[variable, value] : definitions)
      if (!perNode.contains(variable) && dependsOnNode(value))
        perNode.insert(variable);
}

ValueFlow::~ValueFlow() = default;

Trail ValueFlow::follow(Place place, const Stmt *start, Filter counts, const Stmt *within) const {
  return Walk(*this, place, counts, within).run(start);
}

bool ValueFlow::dependsOnNode(const Stmt *root) const {
  return llvm::any_of(program.index.below(root), [&](const Stmt *node) {
    if (const auto *call = dyn_cast<CallExpr>(node))
      return asksAboutNode(call);
    return isa<DeclRefExpr>(node) && perNode.contains(variableOf(cast<Expr>(node)));
  });
}

bool isOutput(const CallExpr *call) {
  return isOneOf(call, {"printf", "puts", "fprintf", "fwrite"});
}

std::vector<Place> inputsOf(const CallExpr *call) {
  ArrayRef<const Expr *> targets(call->getArgs(), call->getNumArgs());
  if (isOneOf(call, {"fread", "fgets"}))
    targets = targets.take_front();
  else if (isOneOf(call, {"scanf", "fscanf", "sscanf"}))
    targets =
        targets.drop_front(std::min<size_t>(targets.size(), isOneOf(call, {"scanf"}) ? 1 : 2));
  else
    return {};
  std::vector<Place> places;
  for (const Expr *target : targets) {
    const auto *address = dyn_cast<UnaryOperator>(target->IgnoreParenCasts());
    if (const Place place = placeOf(address ? address->getSubExpr() : target); place.variable)
      places.push_back(place);
  }
  return places;
}

} // namespace penumbra
