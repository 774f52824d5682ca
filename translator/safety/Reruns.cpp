#include "translator/safety/Reruns.h"

#include "translator/analysis/Calls.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/OpenMP.h"
#include "translator/kernels/Outline.h"
#include "translator/kernels/Types.h"
#include "translator/lower/Exchanges.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace penumbra {
namespace {

using namespace clang;

constexpr size_t mostParts = 64;
constexpr int64_t mostSavedBytes = int64_t{1} << 24; // of one plain variable

/// Lists the numbers in an object as xmprt_numbers, without padding, unions and bit-fields.
void addParts(const ASTContext &context, QualType type, int64_t offset, Strings &parts) {
  const QualType base = context.getBaseElementType(type);
  if (type->isIncompleteType() || !type->isConstantSizeType() || parts.size() >= mostParts)
    return;
  const int64_t size = context.getTypeSizeInChars(type).getQuantity();
  if (base->isArithmeticType()) {
    parts.push_back("{" + formatted("{0}, {1}, {2}", offset, size, runtimeTypeName(context, base)) +
                    "}");
  } else if (base->isStructureType()) {
    const int64_t step = context.getTypeSizeInChars(base).getQuantity();
    for (int64_t at = offset; at < offset + size && parts.size() < mostParts; at += step)
      for (const FieldDecl *field : base->getAsRecordDecl()->fields())
        if (!field->isBitField())
          addParts(
              context, field->getType(),
              at + context.toCharUnitsFromBits(static_cast<int64_t>(context.getFieldOffset(field)))
                       .getQuantity(),
              parts);
  }
}

/// Inner `loop` directives only divide more loops, unless they reduce.
bool mayCommunicate(const FileAnalysis &analysis, const Footprint &footprint) {
  const Program &program = analysis.program;
  const Construct &stencil = *footprint.construct;
  const auto communicates = [&](const Stmt *node) {
    const Construct *inner = program.constructAt(node);
    const auto *loop = inner ? inner->as<frontend::Loop>() : nullptr;
    const auto *called = dyn_cast<CallExpr>(node);
    return (inner && (!loop || loop->reshape || !loop->reductions.empty())) ||
           (called && analysis.effects.definitionOf(called));
  };
  return footprint.directive && llvm::any_of(program.index.below(stencil.body), communicates);
}

/// Two runs may differ where threads take turns.
bool hasOrderOfThreads(const OpenMPPragma &pragma) {
  return pragma.has("atomic") || pragma.has("critical") || pragma.has("task") ||
         pragma.has("taskloop");
}

/// Threads combine their floating-point sums in any order. Where that is the nest's own reduction,
/// it only spoils the comparison of that variable.
bool addsInAnyOrder(const Program &program, const OpenMPPragma &pragma, const Stmt *body) {
  if (!pragma.has("reduction") || !(pragma.has("parallel") || pragma.has("for")))
    return false;
  const TokenRange region = pragma.region(program);
  return llvm::any_of(program.index.below(body), [&](const Stmt *node) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    const auto reducesIt = [&](const OpenMPPragma::Clause &clause) {
      return clause.name == "reduction" &&
             llvm::is_contained(pragma.arguments(clause), name->getDecl()->getName());
    };
    return name && region.contains(program.begin(name)) && !name->getType()->isIntegerType() &&
           llvm::any_of(pragma.clauses, reducesIt);
  });
}

/// What the order of OpenMP's threads may change from one run to the next.
enum class LeftToChance { Nothing, Reductions, Anything };

LeftToChance leftToChance(const FileAnalysis &analysis, const Construct &stencil) {
  const Program &program = analysis.program;
  std::vector<std::pair<const Stmt *, TokenRange>> bodies = {{stencil.body, stencil.tokens}};
  if (const auto *loop = dyn_cast<ForStmt>(stencil.body))
    bodies[0].second.begin = std::min(stencil.at(), startOfLoopPragmas(program, loop));
  for (const FunctionDecl *callee : analysis.calls.calledFrom(stencil.body))
    bodies.emplace_back(callee->getBody(), program.statementRange(callee->getBody()));
  LeftToChance found = LeftToChance::Nothing;
  for (const auto &[body, range] : bodies)
    for (auto entry = program.tokens.pragmas.lower_bound(range.begin);
         entry != program.tokens.pragmas.end() && entry->first < range.end; ++entry) {
      const std::optional<OpenMPPragma> pragma = OpenMPPragma::read(program, entry->second);
      const bool adds = pragma && addsInAnyOrder(program, *pragma, body);
      if ((pragma && hasOrderOfThreads(*pragma)) || (adds && entry->first > program.begin(body)))
        return LeftToChance::Anything;
      if (adds)
        found = LeftToChance::Reductions;
    }
  return found;
}

bool canBeSaved(const Program &program, const VarDecl *variable, const Construct &stencil) {
  const QualType type = variable ? variable->getMostRecentDecl()->getType() : QualType();
  return variable && program.tokens.indexOf(variable->getLocation()) < stencil.at() &&
         !program.arraysByDeclaration.contains(variable) &&
         variable->getStorageClass() != SC_Register && !isThreadLocal(program, variable) &&
         !type.isVolatileQualified() && !type->isIncompleteType() &&
         (!type->isConstantSizeType() ||
          program.context.getTypeSizeInChars(type).getQuantity() <= mostSavedBytes);
}

/// The footprint holds all that such a function of the C library does.
bool writesOnlyToArguments(const CallExpr *called) {
  StringRef name = calleeName(called);
  name.consume_front("__builtin_");
  return llvm::is_contained(
      {"memcpy", "memmove", "memset", "frexp", "frexpf", "modf", "modff", "sincos", "sincosf"},
      name);
}

/// As `assert` fails, or as a message is printed before `exit`. No run is repeated after that.
bool leadsToExit(const Program &program, const CallExpr *called) {
  const auto *block = dyn_cast<CompoundStmt>(program.index.parent(called));
  const auto *last = block ? dyn_cast<CallExpr>(block->body_back()) : called;
  return neverReturns(called) ||
         (last && neverReturns(last) && program.index.jumpsBelow(block).empty());
}

/// The variables that a run must begin with as the first did. Absent if it stores to other memory.
std::optional<llvm::SetVector<const VarDecl *>> changedVariables(const FileAnalysis &analysis,
                                                                 const Footprint &footprint) {
  const Program &program = analysis.program;
  const Construct &stencil = *footprint.construct;
  llvm::SetVector<const VarDecl *> variables;
  for (const VarDecl *variable : footprint.outerStores)
    if (!analysis.isScratch(stencil, variable))
      variables.insert(variable);
  for (const OtherAccess &other : footprint.others) {
    const auto *called =
        other.isArgument ? program.index.enclosing<CallExpr>(other.expression) : nullptr;
    if (called && other.writes && writesOnlyToArguments(called))
      return std::nullopt;
    if (called)
      continue; // any other callee only reads
    if (other.expression->getType().isVolatileQualified() ||
        (other.writes && !stencil.tokens.contains(program.begin(other.expression))))
      return std::nullopt;
    // A global array that the footprint has lost is not stored in its variable.
    if (other.writes && program.uses.count(program.begin(other.expression)) != 0)
      return std::nullopt;
    if (other.writes)
      variables.insert(rootVariable(other.expression));
  }
  const auto isSaved = [&](const VarDecl *variable) {
    return canBeSaved(program, variable, stencil);
  };
  return llvm::all_of(variables, isSaved) ? std::optional(variables) : std::nullopt;
}

/// By the nest's clause, or by a `reduction` directive.
bool isReduced(const Program &program, const Construct &stencil, const VarDecl *variable) {
  return llvm::any_of(llvm::make_second_range(program.constructs), [&](const Construct &other) {
    const auto isVariable = [&](const Selection &selection) {
      return rootVariable(selection.base) == variable;
    };
    return (&other == &stencil || other.as<frontend::Reduction>()) &&
           llvm::any_of(llvm::make_second_range(other.selections), isVariable);
  });
}

} // namespace

bool isNameableAbove(const Program &program, const Use &use, const Construct &stencil) {
  const auto *member = dyn_cast<MemberExpr>(use.name);
  const VarDecl *variable = variableOf(member ? member->getBase() : use.name);
  return variable && use.array->completedBy()->scope.begin < stencil.at() &&
         program.tokens.indexOf(variable->getLocation()) < stencil.at();
}

std::optional<Rerun> Rerun::plan(Emitter &emitter, const FileAnalysis &analysis,
                                 ReadOnlyFunctions &readOnly, const Footprint &footprint) {
  const Program &program = analysis.program;
  const Construct &stencil = *footprint.construct;
  const auto *loop = stencil.as<frontend::Loop>();
  const LeftToChance chance = leftToChance(analysis, stencil);
  const auto variables = changedVariables(analysis, footprint);
  // Exact sums keep their terms in the runtime, and a jump out of a task would skip the end of a
  // run.
  const bool keepsMore = loop ? (emitter.request.sums != Sums::Fast && !loop->reductions.empty())
                              : !program.index.jumpsBelow(stencil.body).empty();
  if (!variables || keepsMore || analysis.calls.hasHiddenFlow() || footprint.irregularity ||
      mayCommunicate(analysis, footprint) || chance == LeftToChance::Anything)
    return std::nullopt;

  std::set<std::string> ofOtherFiles;
  bool readsAnyArray = false;
  for (const CallExpr *called : footprint.calls) {
    if (writesOnlyToArguments(called) || leadsToExit(program, called))
      continue;
    readsAnyArray = true;
    if (readOnly.includesCalleeOf(called))
      continue;
    const FunctionDecl *callee = called->getDirectCallee();
    if (!isOfOtherFile(program, called) ||
        !isDeclaredAbove(program, program.index.function(stencil.marker), callee) ||
        lookUp(program, stencil.marker, callee->getName()))
      return std::nullopt;
    ofOtherFiles.insert(callee->getName().str());
  }

  Rerun rerun;
  for (const ArrayAccess &access : footprint.accesses) {
    if (access.at->getType().isVolatileQualified() ||
        (access.writes && !isNameableAbove(program, *access.name, stencil)))
      return std::nullopt;
    if (!access.writes)
      continue;
    Strings parts;
    addParts(program.context, access.array().element, 0, parts);
    const std::string array =
        "{" +
        commaSeparated({fieldValue(emitter, {&access.array(), access.name->name}),
                        std::to_string(parts.size()), arrayLiteral("xmprt_numbers", parts)}) +
        "}";
    if (!llvm::is_contained(rerun.writtenArrays, array))
      rerun.writtenArrays.push_back(array);
  }
  for (const VarDecl *variable : *variables) {
    const QualType type = variable->getMostRecentDecl()->getType();
    const QualType base = program.context.getBaseElementType(type);
    const std::string name = variable->getName().str();
    (type->isScalarType() ? rerun.scalars : rerun.aggregates).push_back(name);
    if (base->isFloatingType() && chance == LeftToChance::Nothing &&
        isReduced(program, stencil, variable))
      rerun.results.push_back(
          call(type->isScalarType() ? "XMPRT_RESULT_SCALAR" : "XMPRT_RESULT_ARRAY",
               {name, runtimeTypeName(program.context, base)}) +
          "; ");
  }
  if (rerun.writtenArrays.empty() && rerun.results.empty())
    return std::nullopt;
  Strings promises;
  for (const std::string &callee : ofOtherFiles)
    promises.push_back(emitter.testOfPromise("only_reads", callee));
  rerun.kindValue = readsAnyArray ? "XMPRT_RERUN_OF_ALL" : "XMPRT_RERUN_OF_NAMED";
  if (!promises.empty())
    rerun.kindValue = llvm::join(promises, " && ") + " ? " + rerun.kindValue + " : XMPRT_NO_RERUN";
  rerun.site = emitter.site(stencil.at());
  rerun.flagName = emitter.uniqueName("xmp_rerun");
  return rerun;
}

std::pair<std::string, std::string> Rerun::around(const Strings &generated) const {
  std::string save, restore;
  for (const std::string &name : scalars) {
    save += formatted("XMPRT_SAVE_SCALAR({0}); ", name);
    restore += formatted("XMPRT_RESTORE_SCALAR({0}); ", name);
  }
  for (const std::string &name : llvm::concat<const std::string>(aggregates, generated)) {
    save += formatted("xmprt_save_variable(&{0}, sizeof {0}); ", name);
    restore += formatted("xmprt_restore_variable(&{0}, sizeof {0}); ", name);
  }
  const std::string begin =
      call("xmprt_begin_rerun", {site, std::to_string(writtenArrays.size()),
                                 arrayLiteral("xmprt_written_array", writtenArrays)});
  return {formatted("if ({0}) {0} = {1};\n", flagName, begin) +
              (save.empty() ? "" : "if (" + flagName + ") { " + save + "}\n") + "for (;;) { ",
          formatted("\nif (__builtin_expect(!{0}, 1)) break;\n", flagName) +
              llvm::join(results, "") + "if (!xmprt_repeat_nest()) break;\n" + restore + "}"};
}

} // namespace penumbra
