#include "translator/kernels/Observers.h"

#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/optimize/Decisions.h"
#include "translator/tokens/Markers.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"

namespace penumbra {
namespace {

using namespace clang;
using Kind = QueueMark::Kind;

bool isInquiry(StringRef name) {
  return llvm::is_contained({"xmp_node_num", "xmpc_node_num", "xmp_num_nodes", "xmp_all_node_num",
                             "xmpc_all_node_num", "xmp_all_num_nodes", "__assert_fail",
                             "__builtin_expect"},
                            name) ||
         name == descriptorMarker;
}

/// The object whose address `node` makes, or null. An array that is only subscripted keeps its own.
const Expr *addressedBy(const Program &program, const Stmt *node) {
  if (const auto *unary = dyn_cast<UnaryOperator>(node); unary && unary->getOpcode() == UO_AddrOf)
    return unary->getSubExpr();
  const auto *cast = dyn_cast<CastExpr>(node);
  return cast && cast->getCastKind() == CK_ArrayToPointerDecay &&
                 !isa_and_nonnull<ArraySubscriptExpr>(program.index.user(cast))
             ? cast->getSubExpr()
             : nullptr;
}

/// The marks of one function or loop. Obstacles are thrown as mistakes.
struct Plan {
  std::vector<QueueMark> marks;
  std::vector<const FunctionDecl *> callees; // whose own marks must be made too
  std::vector<Remark> remarks;

  auto size() const { return std::tuple(marks.size(), callees.size(), remarks.size()); }
  void resize(std::tuple<size_t, size_t, size_t> sizes) {
    marks.resize(std::get<0>(sizes));
    callees.resize(std::get<1>(sizes));
    remarks.resize(std::get<2>(sizes));
  }
};

class ObserverFinder {
public:
  ObserverFinder(const FileAnalysis &analysis, Decisions &decisions)
      : analysis(analysis), program(analysis.program), effects(analysis.effects),
        decisions(decisions), escaping(escapingVariables(program)) {
    for (const auto &[at, kernel] : decisions.kernels)
      for (const Capture &capture : kernel.outline.captures)
        if (capture.kind == Capture::Kind::Reference)
          escaping.insert(capture.variable);
    findWork();
  }

  void run() {
    for (const FunctionDecl *function : analysis.calls.defined()) {
      const Stmt *body = function->getBody();
      const Plan *plan = function->isMain() ? nullptr : planOf(function);
      if (plan && hasWork(body))
        commit(function);
      else
        searchLoops(body, decided);
      if (plan && (hasWork(body) || plan->size() == Plan().size()) &&
          function->isExternallyVisible() && !function->isInlined() && !function->isWeak())
        decisions.queueKeepers.push_back(function);
    }
    for (size_t next = 0; next < decided.callees.size();
         next++) // NOLINT(modernize-loop-convert): it grows
      commit(decided.callees[next]);
    for (const QueueMark &mark : decided.marks)
      decisions.queueMarks.emplace(mark.node, mark);
    decisions.remarks.insert(decided.remarks.begin(), decided.remarks.end());
  }

private:
  void commit(const FunctionDecl *function) {
    if (!committed.insert(function).second)
      return;
    const Plan &plan = *planOf(function);
    llvm::append_range(decided.marks, plan.marks);
    llvm::append_range(decided.callees, plan.callees);
    const auto isTimeLoop = [&](const Stmt *outer) {
      return isa<ForStmt, WhileStmt, DoStmt>(outer);
    };
    const auto isRepeated = [&](const CallExpr *call) {
      return analysis.calls.mayRunWithin(call, isTimeLoop);
    };
    if (hasWork(function->getBody()) &&
        (program.index.contains<ForStmt, WhileStmt, DoStmt>(function->getBody()) ||
         analysis.calls.hasUnknownCallers(function) ||
         llvm::any_of(analysis.calls.callsOf(function), isRepeated)))
      llvm::append_range(decided.remarks, plan.remarks);
  }

  bool mayKeepQueue(const CallExpr *call) const {
    return isOfOtherFile(program, call) && !neverReturns(call);
  }

  /// Marks all that holds or may call a kernel or an exchange.
  void findWork() {
    std::vector<const Stmt *> found;
    for (const auto &[at, construct] : program.constructs)
      if (decisions.kernels.count(at) != 0 || isQueuedReflect(construct))
        found.push_back(construct.marker);
    for (const Stmt *node : program.index.all())
      if (isa<CallExpr>(node) && mayKeepQueue(cast<CallExpr>(node)) && !program.nestAround(node))
        found.push_back(node);
    while (!found.empty()) {
      const Stmt *node = found.back();
      found.pop_back();
      if (!working.insert(node).second)
        continue;
      if (const Stmt *parent = program.index.parent(node))
        found.push_back(parent);
      else
        llvm::append_range(found, analysis.calls.callsOf(program.index.function(node)));
    }
  }

  bool hasWork(const Stmt *node) const { return working.contains(node); }

  bool isQueuedReflect(const Construct &construct) const {
    const auto *reflect = construct.as<frontend::Reflect>();
    return reflect && !reflect->async && decisions.exchanges.count(construct.at()) != 0;
  }

  /// A jump into the scope of a guard would pass its declaration.
  bool hasEntries(const Stmt *root) const {
    return program.index.contains<LabelStmt>(root) ||
           program.index.any<SwitchCase>(root, [&](const SwitchCase *label) {
             const Stmt *parent = program.index.parent(label);
             return parent != root ? !isa<SwitchCase, SwitchStmt>(parent) &&
                                         !isa_and_nonnull<SwitchStmt>(program.index.parent(parent))
                                   : !isa<SwitchStmt>(root);
           });
  }

  /// The life of a literal, or of a block from `alloca`, ends where no guard can stand.
  bool hasUnnamedObjects(const Stmt *root) const {
    return llvm::any_of(program.index.below(root), [&](const Stmt *node) {
      const Expr *object = addressedBy(program, node);
      return ((object && !rootVariable(object) && !rootPointer(object) &&
               program.index.contains<CompoundLiteralExpr>(object)) ||
              (isa<CallExpr>(node) && calleeName(cast<CallExpr>(node)).ends_with("alloca"))) &&
             !analysis.footprintAround(program.begin(node));
    });
  }

  /// Null if the function must run with the queue closed.
  const Plan *planOf(const FunctionDecl *function) {
    const auto [known, isNew] = functions.try_emplace(function);
    const Stmt *body = function->getBody();
    if (!isNew || hasEntries(body) || hasUnnamedObjects(body))
      return known->second ? &*known->second : nullptr;
    Plan plan;
    for (const ParmVarDecl *parameter : function->parameters())
      if (escaping.contains(parameter) && hasWork(body))
        plan.marks.push_back({Kind::GuardVariable, body, parameter});
    try {
      planStatement(body, plan);
    } catch (const Mistake &) {
      return nullptr;
    }
    // Its marks would slow down a loop over elements.
    const auto isOverElements = [&](const Stmt *outer) {
      return isa<ForStmt, WhileStmt, DoStmt>(outer) && !hasWork(outer);
    };
    const auto runsOverElements = [&](const CallExpr *call) {
      return analysis.calls.mayRunWithin(call, isOverElements) ||
             analysis.footprintAround(program.begin(call));
    };
    if (hasWork(body))
      plan.marks.push_back({Kind::Open, body});
    else if (plan.size() != Plan().size() &&
             llvm::any_of(analysis.calls.callsOf(function), runsOverElements))
      return nullptr;
    return &known->second.emplace(std::move(plan));
  }

  bool hasOpenMP(TokenIndex token) const {
    const std::vector<const Pragma *> above = program.tokens.pragmasAbove(token);
    for (const Pragma *pragma : llvm::reverse(above))
      if (pragma->isXmp || OpenMPPragma::read(program, *pragma))
        return !pragma->isXmp;
    return false;
  }

  /// Opens the queue in the outermost loops that allow it.
  void searchLoops(const Stmt *node, Plan &plan) {
    if (!node || !hasWork(node) || isa<Expr>(node) || hasOpenMP(program.begin(node)) ||
        analysis.footprintAround(program.begin(node)) ||
        program.nests.count(program.begin(node)) != 0)
      return;
    if (isa<ForStmt, WhileStmt, DoStmt>(node) && !hasEntries(node) && !hasUnnamedObjects(node)) {
      const auto before = plan.size();
      try {
        planStatement(node, plan);
        return plan.marks.push_back({Kind::Open, node});
      } catch (const Mistake &obstacle) {
        plan.resize(before);
        plan.remarks.push_back(
            {obstacle.token, "no step of this loop is queued: " + obstacle.message});
      }
    }
    for (const Stmt *child : node->children())
      searchLoops(child, plan);
  }

  static void remark(Plan &plan, TokenIndex token, const std::string &reason) {
    plan.remarks.push_back({token, "queued nests run before this: " + reason});
  }

  void planOrPause(const Stmt *statement, Plan &plan) {
    const auto before = plan.size();
    try {
      planStatement(statement, plan);
    } catch (const Mistake &obstacle) {
      if (isa<SwitchCase>(statement) || isa<SwitchStmt>(program.index.parent(statement)))
        throw;
      plan.resize(before);
      plan.marks.push_back({Kind::PauseStatement, statement});
      remark(plan, obstacle.token, obstacle.message);
      if (!hasOpenMP(program.begin(statement)))
        for (const Stmt *child : statement->children())
          searchLoops(child, plan);
    }
  }

  void planStatement(const Stmt *statement, Plan &plan) {
    const Construct *construct = program.constructAt(statement);
    if (!(construct && construct->as<frontend::Loop>() &&
          decisions.kernels.count(construct->at()) != 0) &&
        (hasOpenMP(program.begin(statement)) ||
         (isa<CompoundStmt>(statement) && hasOpenMP(program.statementRange(statement).end - 1))))
      reject(program.begin(statement), "other threads may look at the arrays");
    if (construct)
      return planDirective(*construct, plan);
    if (isa<AsmStmt>(statement))
      reject(program.begin(statement), "the effects of assembly are not known");
    if (const auto *expression = dyn_cast<Expr>(statement))
      return planFullExpression(expression, plan);
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      return planDeclarations(declarations, plan);
    const auto before = plan.size();
    for (const Stmt *child : statement->children()) {
      if (!child)
        continue;
      const Construct *inner = program.constructAt(child);
      const bool cannotBeWrapped = isa<DeclStmt>(child) ||
                                   (inner && inner->as<frontend::Declarations>()) ||
                                   (isa<Expr>(child) && !isStatement(program, cast<Expr>(child)));
      cannotBeWrapped ? planStatement(child, plan) : planOrPause(child, plan);
    }
    if (isa<ForStmt, WhileStmt, DoStmt>(statement) && !hasWork(statement) && plan.size() != before)
      reject(program.begin(statement), "this loop may touch what they do");
  }

  void guard(Plan &plan, QueueMark mark) const {
    const Stmt *block = program.index.parent(mark.node);
    if (!hasWork(block))
      return; // no kernel is queued during its life
    if (!isa<CompoundStmt>(block) || isa_and_nonnull<SwitchStmt>(program.index.parent(block)))
      reject(program.begin(mark.node), "a kernel may read what is declared here");
    plan.marks.push_back(mark);
  }

  void planDeclarations(const DeclStmt *declarations, Plan &plan) {
    const auto *first = dyn_cast<VarDecl>(*declarations->decl_begin());
    if (first && !first->hasLocalStorage())
      return;
    for (const Stmt *child : declarations->children())
      planFullExpression(cast<Expr>(child), plan);
    for (const Decl *declaration : declarations->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration);
          variable && escaping.contains(variable) &&
          !program.arraysByDeclaration.contains(variable))
        guard(plan, {Kind::GuardVariable, declarations, variable});
  }

  /// Generated code repeats an operand, so it cannot take a mark.
  void requirePlainOperands(const Construct &construct) {
    Plan trial;
    for (const auto &[token, operand] : construct.operands)
      if (!program.objectNames.contains(operand))
        planExpression(operand, trial);
    const auto isOfMember = [](const QueueMark &mark) {
      return mark.kind == Kind::Load && isa<MemberExpr>(mark.node);
    };
    const auto hasStructs = [](const GlobalArray &array) { return array.element->isRecordType(); };
    if (!trial.callees.empty() || !llvm::all_of(trial.marks, isOfMember) ||
        (!trial.marks.empty() && llvm::any_of(program.arrays, hasStructs)))
      reject(construct.at(), "an operand of this directive may read an array");
  }

  void planDirective(const Construct &construct, Plan &plan) {
    if (decisions.kernels.count(construct.at()) != 0 || isQueuedReflect(construct))
      return requirePlainOperands(construct);
    if (const auto why = decisions.whyNoKernel.find(construct.at());
        why != decisions.whyNoKernel.end())
      reject(why->second.token, "it is no kernel, since {0}", why->second.reason);
    const auto isOwnSpace = [&](const IndexSpace &space) { return space.declaredBy == &construct; };
    if (!construct.as<frontend::Declarations>() || llvm::any_of(program.spaces, isOwnSpace))
      reject(construct.at(), "it is the directive '{0}'", construct.parsed->directive.name);
    requirePlainOperands(construct);
    if (llvm::any_of(construct.arrays,
                     [](const auto &entry) { return entry.second->isArrayObject(); }))
      guard(plan, {Kind::GuardArrays, construct.marker});
  }

  void planFullExpression(const Expr *expression, Plan &plan) {
    if (program.assignments.contains(expression))
      reject(program.begin(expression), "it assigns a section");
    const size_t first = plan.marks.size();
    planExpression(expression, plan);
    // A call beside an access might queue a kernel between the test and the access.
    for (const Stmt *call : program.index.below(expression))
      for (const QueueMark &mark : ArrayRef(plan.marks).drop_front(first))
        if (isa<CallExpr>(call) && hasWork(call) &&
            (mark.kind == Kind::Load || mark.kind == Kind::Store) &&
            !llvm::is_contained(program.index.below(call), mark.node))
          reject(program.begin(mark.node), "this is evaluated beside a call that queues nests");
  }

  void planExpression(const Expr *expression, Plan &plan) {
    if (isa<UnaryExprOrTypeTraitExpr>(expression) ||
        (program.findArray(expression) && isa<MemberExpr>(expression) && expression->isLValue() &&
         !(storeTarget(program.index.user(expression)) == expression)))
      return;
    if (isa<AtomicExpr, StmtExpr, VAArgExpr>(expression) || expression->getType()->isAtomicType())
      reject(program.begin(expression), "the effects of this are not known");
    const auto *call = dyn_cast<CallExpr>(expression);
    if (call && !planCall(call, plan))
      return;
    for (const Stmt *child : expression->children())
      if (child)
        planExpression(cast<Expr>(child), plan);
    const auto *load = dyn_cast<CastExpr>(expression);
    if (load && load->getCastKind() == CK_LValueToRValue)
      planAccess(load->getSubExpr()->IgnoreParens(), Kind::Load, plan);
    else if (const Expr *target = storeTarget(expression))
      planAccess(target->IgnoreParens(), Kind::Store, plan);
  }

  void addMark(Kind kind, const Expr *node, Plan &plan) const {
    const SourceManager &sources = program.context.getSourceManager();
    if (sources.isInSystemMacro(node->getBeginLoc()) || sources.isInSystemMacro(node->getEndLoc()))
      reject(program.begin(node), "the effects of this macro are not known");
    plan.marks.push_back({kind, node});
  }

  /// Returns whether its arguments may be evaluated while the queue is open.
  bool planCall(const CallExpr *call, Plan &plan) {
    const StringRef name = calleeName(call);
    if (isInquiry(name))
      return name == "__builtin_expect";
    if (name.starts_with("__xmp") || name == "__errno_location")
      reject(program.begin(call), "the effects of this are not known");
    const FunctionDecl *callee = effects.definitionOf(call);
    if (const Plan *inner = callee && !callee->isMain() ? planOf(callee) : nullptr) {
      if (inner->size() != Plan().size())
        plan.callees.push_back(callee);
      if (!hasWork(callee->getBody()) && !inner->remarks.empty())
        plan.remarks.push_back(
            {program.begin(call), formatted("queued nests may run inside '{0}'", name)});
      return true;
    }
    if (!callee && effects.isPure(call))
      return true;
    addMark(mayKeepQueue(call) ? Kind::PauseUnlessKept : Kind::PauseCall, call, plan);
    remark(
        plan, program.begin(call),
        name.empty() ? "the effects of this call are not known"
        : mayKeepQueue(call)
            ? formatted("'{0}' may look at the arrays, unless its own file queues nests too", name)
            : formatted("'{0}' may look at the arrays", name));
    return mayKeepQueue(call);
  }

  void planAccess(const Expr *lvalue, Kind kind, Plan &plan) const {
    if (kind == Kind::Store && lvalue->getType().isVolatileQualified())
      reject(program.begin(lvalue), "this is volatile");
    const VarDecl *variable = rootVariable(lvalue);
    const bool isElement = variable && variable->getType()->isArrayType() &&
                           program.arraysByDeclaration.contains(variable);
    const bool isOfMemberArray =
        program.index.any<MemberExpr>(lvalue, [&](const MemberExpr *member) {
          return member != lvalue && program.findArray(member);
        });
    if (kind == Kind::Load && program.findArray(lvalue))
      return;
    if (variable && !isElement && !isOfMemberArray &&
        (kind == Kind::Load || (variable->hasLocalStorage() && !escaping.contains(variable))))
      return;
    if (!variable && !rootPointer(lvalue) && !isa<UnaryOperator>(lvalue))
      return; // part of a literal, or of a function's result
    const auto isPacked = [](const MemberExpr *member) {
      const auto *field = cast<FieldDecl>(member->getMemberDecl());
      return field->hasAttr<PackedAttr>() || field->getParent()->hasAttr<PackedAttr>();
    };
    if (lvalue->refersToBitField() || lvalue->refersToVectorElement() ||
        program.index.any<MemberExpr>(lvalue, isPacked))
      reject(program.begin(lvalue), "this has no address to test");
    addMark(kind, lvalue, plan);
  }

  const FileAnalysis &analysis;
  const Program &program;
  const Effects &effects;
  Decisions &decisions;
  llvm::DenseSet<const VarDecl *> escaping;
  llvm::DenseSet<const Stmt *> working;
  std::map<const FunctionDecl *, std::optional<Plan>> functions;
  llvm::DenseSet<const FunctionDecl *> committed;
  Plan decided;
};

} // namespace

void findObservers(const FileAnalysis &analysis, Decisions &decisions) {
  ObserverFinder(analysis, decisions).run();
}

llvm::DenseSet<const VarDecl *> escapingVariables(const Program &program) {
  llvm::DenseSet<const VarDecl *> variables;
  for (const Stmt *node : program.index.all())
    if (const Expr *object = addressedBy(program, node))
      if (const VarDecl *variable = rootVariable(object); variable && variable->hasLocalStorage())
        variables.insert(variable);
  return variables;
}

TokenRange withPragmas(const Program &program, const Stmt *statement) {
  const Construct *construct = program.constructAt(statement);
  TokenRange range = program.statementRange(statement);
  range.end = program.lastPrintedToken(range) + 1;
  if (construct && construct->as<frontend::Loop>())
    range.begin =
        std::min(range.begin, startOfLoopPragmas(program, cast<ForStmt>(construct->body)));
  const std::vector<const Pragma *> above = program.tokens.pragmasAbove(range.begin);
  for (const Pragma *pragma : llvm::reverse(above)) {
    if (pragma->isXmp)
      break;
    range.begin = pragma->tokens.begin;
  }
  return range;
}

} // namespace penumbra
