#include "translator/check/Check.h"

#include "translator/check/Devices.h"
#include "translator/check/Selections.h"
#include "translator/tokens/Markers.h"
#include "translator/tokens/Operands.h"

namespace penumbra {
namespace {

using namespace clang;

void addConstruct(Program &program, const CallExpr *call) {
  const TokenIndex at = program.begin(call);
  const ParsedDirective &parsed = program.syntax.directives.at(at);
  Construct &construct = program.constructs[at];
  construct.parsed = &parsed;
  construct.marker = call;
  construct.tokens = parsed.pragma->tokens;
  if (parsed.governsStatement()) {
    const auto *marker = program.index.enclosing<IfStmt>(call);
    construct.marker = marker;
    construct.body = marker->getElse();
  }
  construct.block = program.index.enclosing<CompoundStmt>(construct.marker);
  construct.scope = {at, construct.block ? program.statementRange(construct.block).end
                                         : program.tokens.size()};

  const std::vector<OperandSpan> spans = operandsOf(parsed.directive);
  for (const auto &[span, argument] : llvm::zip_equal(spans, call->arguments())) {
    const Expr *operand = cast<ParenExpr>(argument->IgnoreImpCasts())->getSubExpr();
    construct.operands[span.span.begin] = operand;
    if (span.kind != OperandSpan::Kind::Value)
      program.objectNames.insert(operand);
  }
}

void findConstructs(Program &program) {
  for (const Stmt *node : program.index.all())
    if (const CallExpr *call = asCallOf(node, directiveMarker))
      addConstruct(program, call);
  for (auto &[at, construct] : llvm::reverse(program.constructs))
    if (construct.body)
      construct.tokens.end = program.statementRange(construct.body).end;
}

/// Whether the directive says anything about `pointer` (null: about any array), or about the index
/// spaces that it may stand on.
bool bearsOn(const Construct &construct, const Decl *pointer, bool orIndexSpaces) {
  const auto *declarations = construct.as<frontend::Declarations>();
  return declarations && llvm::any_of(declarations->items, [&](const auto &item) {
           if (const auto *align = std::get_if<frontend::Align>(&item))
             return declarationOf(construct.operand(align->array)) == pointer;
           if (const auto *shadow = std::get_if<frontend::Shadow>(&item))
             return declarationOf(construct.operand(shadow->array)) == pointer;
           return orIndexSpaces;
         });
}

/// Omni evaluates a block's declarative directives on entry, so programs allocate above them.
void pullUpDeclarations(Program &program, const CallExpr *query) {
  const Decl *pointer = query->getNumArgs() == 1 ? declarationOf(query->getArg(0)) : nullptr;
  const Stmt *statement = query;
  while (const Stmt *parent = pointer ? program.index.parent(statement) : nullptr) {
    if (const auto *block = dyn_cast<CompoundStmt>(parent)) {
      const TokenIndex target = program.begin(statement);
      bool isNeeded = false;
      for (const Stmt *later : llvm::reverse(block->body())) {
        if (later == statement)
          break;
        const Construct *construct = program.constructAt(later);
        if (!construct || !bearsOn(*construct, pointer, isNeeded))
          continue;
        isNeeded = true;
        TokenIndex &begin = program.constructs.at(construct->at()).scope.begin;
        begin = std::min(begin, target);
      }
    }
    statement = parent;
  }
}

void checkDirectives(Program &program, Diagnostics &diagnostics) {
  std::vector<Construct *> inOrder;
  for (auto &[at, construct] : program.constructs)
    inOrder.push_back(&construct);
  llvm::sort(inOrder, [](const Construct *a, const Construct *b) {
    return std::pair(a->scope.begin, a->at()) < std::pair(b->scope.begin, b->at());
  });
  for (Construct *construct : inOrder) {
    bool isSound = false;
    diagnostics.attempt([&] {
      checkPlacement(program, *construct);
      DirectiveChecker checker(program, *construct, diagnostics);
      std::visit([&](const auto &form) { checker.check(form); }, construct->parsed->directive.form);
      isSound = true;
    });
    // Whatever names this declaration would only repeat its mistake.
    if (!isSound && construct->as<frontend::Declarations>())
      return;
  }
}

} // namespace

void DirectiveChecker::check(const frontend::Declarations &declarations) {
  for (const auto &item : declarations.items)
    std::visit([this](const auto &declaration) { this->check(declaration); }, item);
}

void DirectiveChecker::check(const frontend::Task &task) { reference(task.on); }

void DirectiveChecker::check(const frontend::Tasks &) {
  const auto *block = dyn_cast<CompoundStmt>(construct.body);
  if (!block)
    reject(program.begin(construct.body),
           "'tasks' must be followed by a block of 'task' constructs");
  for (const Stmt *statement : block->body()) {
    const Construct *inner = program.constructAt(statement);
    if (!isa<NullStmt>(statement) && !(inner && inner->as<frontend::Task>()))
      reject(program.begin(statement), "only 'task' constructs may stand directly inside 'tasks'");
  }
}

void DirectiveChecker::check(const frontend::Array &array) {
  requireTemplate(array.on.name);
  reference(array.on);
  const auto *assignment = dyn_cast<BinaryOperator>(construct.body);
  if (!assignment || !assignment->isAssignmentOp() || !hasSection(program, assignment->getLHS()))
    reject(construct.at(), "'array' must be followed by an assignment to an array section");
}

void checkProgram(Program &program, Diagnostics &diagnostics) {
  findConstructs(program);
  findDeviceRegions(program);
  findCoarrays(program, diagnostics);
  if (diagnostics.hasErrors())
    return;
  for (const Stmt *node : program.index.all())
    if (const CallExpr *query = asCallOf(node, descriptorMarker))
      pullUpDeclarations(program, query);
  checkDirectives(program, diagnostics);
  if (diagnostics.hasErrors())
    return;
  findDescriptorQueries(program, diagnostics);
  findUses(program, diagnostics);
  checkImageCalls(program, diagnostics);
  checkCoarrayUses(program, diagnostics);
  findArrayAssignments(program, diagnostics);
  checkStructsWithAlignedMembers(program, diagnostics);
  checkRowPointers(program, diagnostics);
  checkJumps(program, diagnostics);
  checkDeviceCode(program, diagnostics);
  checkOpenMPClauses(program, diagnostics);
}

} // namespace penumbra
