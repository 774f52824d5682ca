// Where a directive may stand: among C's statements, jumps and OpenMP's regions.
#include "translator/check/Check.h"
#include "translator/check/FunctionBodies.h"
#include "translator/check/LoopExits.h"
#include "translator/check/OpenMP.h"

namespace penumbra {
namespace {

using namespace clang;

/// Whether the directive is a statement of a block, or the body of a task.
bool standsInBlock(const Program &program, const Construct &construct) {
  const Stmt *parent = program.index.parent(construct.marker);
  while (isa_and_nonnull<LabelStmt, SwitchCase>(parent))
    parent = program.index.parent(parent);
  const Construct *outer = parent ? program.constructAt(parent) : nullptr;
  return isa_and_nonnull<CompoundStmt>(parent) ||
         (outer && outer->as<frontend::Task>() && !construct.as<frontend::Declarations>());
}

/// A `loop` that shares its `for` with an OpenMP loop directive stands outside that region. Beside
/// `omp for` every thread runs it, which is harmless while it only computes bounds.
bool isBesideOpenMPLoop(const Program &program, const Construct &construct,
                        const OpenMPPragma &region) {
  const auto *directive = construct.as<frontend::Loop>();
  const auto *loop = directive ? dyn_cast<ForStmt>(construct.body) : nullptr;
  const std::optional<OpenMPPragma> own = loop ? openMPLoopAbove(program, loop) : std::nullopt;
  if (!own)
    return false;
  const IndexSpace &on = construct.space(directive->on.name);
  return &own->pragma == &region.pragma ||
         (runsOnEveryThread(program, construct) && directive->reductions.empty() && on.isTemplate &&
          !(directive->reshape && directive->reshape->async));
}

bool isOneThreadAtATime(const OpenMPPragma &pragma) {
  return pragma.has("single") || pragma.has("master") || pragma.has("masked") ||
         pragma.has("critical");
}

/// A collective directive that is reached by every thread which runs `range`, there or in the
/// functions that it calls. What stands under a condition is left to a test in the run.
const Construct *reachedByAllThreads(const Program &program, TokenRange range,
                                     llvm::DenseSet<const Decl *> &visited) {
  const Tokens &tokens = program.tokens;
  for (TokenIndex token = range.begin; token < range.end; token++) {
    if (const auto found = program.constructs.find(token);
        found != program.constructs.end() && isCollective(found->second))
      return &found->second;
    const Pragma *pragma = tokens.pragmaAt(token);
    const auto inner = pragma ? OpenMPPragma::read(program, *pragma) : std::nullopt;
    if ((inner && (isOneThreadAtATime(*inner) || inner->has("sections") || inner->has("task") ||
                   inner->has("ordered"))) ||
        tokens[token].isOneOf(tok::kw_if, tok::kw_switch, tok::question, tok::ampamp,
                              tok::pipepipe)) {
      const TokenIndex end = std::max(tokens.endOfStatement(token), token + 1);
      for (; token + 1 < end; token++)
        if (tokens[token].isOneOf(tok::kw_return, tok::kw_continue, tok::kw_goto))
          return nullptr;
    } else if (tokens[token].is(tok::identifier) && tokens[token + 1].is(tok::l_paren)) {
      if (tokens.isWord(token, "omp_set_lock"))
        return nullptr;
      for (const Decl *callee :
           program.context.getTranslationUnitDecl()->lookup(tokens[token].getIdentifierInfo()))
        if (visited.insert(callee).second)
          if (const Construct *found = reachedByAllThreads(
                  program, bodyTokens(program, dyn_cast<FunctionDecl>(callee)), visited))
            return found;
    }
  }
  return nullptr;
}

[[noreturn]] void rejectInThreads(const Construct &construct, TokenIndex region) {
  throw Mistake{construct.at(),
                formatted("'{0}' would be run by every thread; put it outside the parallel region, "
                          "or in 'omp single', 'master' or 'critical'",
                          construct.parsed->directive.name),
                "", std::pair(region, "the region starts here")};
}

void checkParallelRegion(const Program &program, const OpenMPPragma &parallel) {
  const TokenRange region = parallel.region(program);
  const auto end = program.tokens.pragmas.lower_bound(region.end);
  TokenIndex serialUntil = 0;
  for (auto it = program.tokens.pragmas.find(region.begin); it != end; ++it) {
    if (const auto inner = OpenMPPragma::read(program, it->second);
        inner && isOneThreadAtATime(*inner))
      serialUntil = std::max(serialUntil, inner->region(program).end);
    const auto found = program.constructs.find(it->first);
    if (found != program.constructs.end() && it->first >= serialUntil &&
        !isBesideOpenMPLoop(program, found->second, parallel))
      rejectInThreads(found->second, region.begin);
  }
  if (isOneThreadAtATime(parallel) || parallel.has("sections") || parallel.has("if"))
    return;
  llvm::DenseSet<const Decl *> visited;
  if (const Construct *reached = reachedByAllThreads(program, region, visited);
      reached && !region.contains(reached->at()))
    rejectInThreads(*reached, region.begin);
}

void checkArraysInClauses(const Program &program, const OpenMPPragma &pragma) {
  const TokenRange region = pragma.region(program);
  const auto end = program.uses.lower_bound(region.end);
  for (auto it = program.uses.lower_bound(region.begin); it != end; ++it) {
    const GlobalArray &array = *it->second.array;
    if (const OpenMPPragma::Clause *sharing = pragma.find("default");
        sharing && llvm::is_contained(pragma.arguments(*sharing), "private"))
      reject(region.begin,
             "'default(private)' around the global array '{0}' is not implemented; list the "
             "private variables",
             array.name());

    for (const OpenMPPragma::Clause &clause : pragma.clauses)
      if (array.isArrayObject() && clause.name != "shared" &&
          llvm::is_contained(pragma.arguments(clause), array.name()))
        reject(region.begin, "the global array '{0}' in OpenMP's '{1}' clause is not implemented",
               array.name(), clause.name);
  }
}

/// The construct or block that control may enter only from the top, of those that `target` is in
/// and `source` is not.
const Construct *enteredByJump(const Program &program, TokenIndex source, const Stmt *target) {
  for (const Stmt *outer = program.index.parent(target);
       outer && !program.statementRange(outer).contains(source);
       outer = program.index.parent(outer)) {
    if (const Construct *construct = program.constructAt(outer))
      return construct;
    if (const auto *block = dyn_cast<CompoundStmt>(outer))
      for (const Stmt *statement : block->body())
        if (const Construct *construct = program.constructAt(statement->stripLabelLikeStatements());
            construct && construct->as<frontend::Declarations>())
          return construct;
  }
  return nullptr;
}

/// An `align` that a forward jump passes, of an array that is subscripted after the label.
const Construct *skippedByJump(const Program &program, TokenIndex source, TokenIndex target) {
  const auto passed = program.constructs.lower_bound(source);
  for (auto it = passed; it != program.constructs.end() && it->first < target; ++it) {
    const Construct &construct = it->second;
    const auto last = program.uses.lower_bound(construct.scope.end);
    for (auto use = program.uses.lower_bound(target);
         construct.scope.contains(target) && use != last; ++use)
      if (use->second.array->alignedBy == &construct && !use->second.subscripts.empty())
        return &construct;
  }
  return nullptr;
}

} // namespace

void checkPlacement(const Program &program, const Construct &construct) {
  if (!construct.parsed->isAtFileScope && !construct.body && !standsInBlock(program, construct))
    reject(construct.at(),
           "'{0}' cannot be the unbraced body of a statement, which would mean something else in "
           "the serial program; add braces",
           construct.parsed->directive.name);
}

void checkJumps(const Program &program, Diagnostics &diagnostics) {
  for (const Stmt *node : program.index.all()) {
    const Stmt *source = node, *target = node;
    if (const auto *jump = dyn_cast<GotoStmt>(node))
      target = jump->getLabel()->getStmt();
    else if (isa<SwitchCase>(node))
      source = program.index.enclosing<SwitchStmt>(node);
    else
      continue;
    if (const Construct *entered = enteredByJump(program, program.begin(source), target))
      diagnostics.error({program.begin(node),
                         formatted(entered->body ? "a jump into a '{0}' construct"
                                                 : "a jump into a block that has a '{0}' directive",
                                   entered->parsed->directive.name),
                         "", std::pair(entered->at(), "the directive is here")});
    else if (const Construct *skipped =
                 source == node
                     ? skippedByJump(program, program.begin(source), program.begin(target))
                     : nullptr)
      diagnostics.error({program.begin(node),
                         "a jump past the 'align' of an array that is used after the label", "",
                         std::pair(skipped->at(), "the directive is here")});
  }
}

void checkOpenMPClauses(const Program &program, Diagnostics &diagnostics) {
  for (const Pragma &pragma : llvm::make_second_range(program.tokens.pragmas))
    if (const std::optional<OpenMPPragma> openMP = OpenMPPragma::read(program, pragma);
        openMP && !openMP->has("declare") && !openMP->has("target"))
      diagnostics.attempt([&] {
        if (program.openMP && openMP->has("parallel") && !openMP->has("cancel") &&
            !program.deviceRegionAt(pragma.tokens.begin))
          checkParallelRegion(program, *openMP);
        checkArraysInClauses(program, *openMP);
      });
}

} // namespace penumbra
