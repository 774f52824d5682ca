#include "translator/optimize/Reductions.h"

#include "translator/check/LoopExits.h"
#include "translator/check/Updates.h"

namespace penumbra {
namespace {

using namespace clang;

/// If so, the program may count on a reduction to order its puts and its loads.
bool hasOneSidedAccess(const Program &program) {
  return !program.coarrays.empty() || llvm::any_of(program.constructs, [](const auto &entry) {
    const auto *gmove = entry.second.template as<frontend::Gmove>();
    return gmove && gmove->mode != frontend::Gmove::Mode::Collective;
  });
}

/// Looks through one block.
class ReductionSharer {
public:
  ReductionSharer(const FileAnalysis &analysis, Sums sums, Decisions &decisions)
      : analysis(analysis), program(analysis.program), sums(sums), decisions(decisions) {}

  void run(const CompoundStmt *block) {
    for (const Stmt *statement : block->body()) {
      const Construct *construct = program.constructAt(statement);
      const bool mayShare = construct && mayShareMessage(*construct);
      if (!waiting.empty() &&
          (mayNotice(statement) || (mayShare && !haveSameNodes(*waiting.back(), *construct))))
        endMessage();
      if (mayShare)
        waiting.push_back(construct);
    }
    endMessage();
  }

private:
  void endMessage() {
    const std::vector<const Construct *> sharing = std::exchange(waiting, {});
    if (sharing.size() < 2)
      return;
    const TokenIndex last = sharing.back()->at();
    decisions.sharedReductions[last] = sharing;
    for (const Construct *construct : llvm::drop_end(sharing)) {
      decisions.sharedReductions[construct->at()] = {};
      decisions.remarks.insert(
          {construct->at(), formatted("this shares the message of the reduction at line {0}",
                                      program.lineOf(last))});
    }
  }

  bool mayShareMessage(const Construct &construct) const {
    const auto *directive = construct.as<frontend::Reduction>();
    const auto isPlainScalar = [&](const frontend::Reduced &item) {
      const Selection &selection = construct.selection(item.variable);
      return variableOf(selection.base) && selection.rank == 0 && item.locations.empty() &&
             !selection.element.isVolatileQualified() &&
             (directive || sums == Sums::Fast || !isFloatingSum(construct, item));
    };
    return !reducedBy(construct).empty() && llvm::all_of(reducedBy(construct), isPlainScalar) &&
           (directive ? !directive->async && !directive->on : isPlainNest(construct)) &&
           !program.nestAround(construct.block) &&
           !analysis.calls.mayRunInThreads(construct.marker);
  }

  /// Whether it runs to its end, and does nothing but compute.
  bool isPlainNest(const Construct &construct) const {
    const auto *loop = construct.as<frontend::Loop>();
    const auto found = analysis.footprints.find(construct.at());
    if (!loop || found == analysis.footprints.end() || (loop->reshape && loop->reshape->async))
      return false;
    const Footprint &footprint = found->second;
    return !footprint.directive && !footprint.irregularity && footprint.calls.empty() &&
           exitsOf(program, program.nests.at(construct.at())).empty() &&
           llvm::none_of(footprint.others, [](const OtherAccess &other) {
             return other.expression->getType().isVolatileQualified();
           });
  }

  bool haveSameNodes(const Construct &a, const Construct &b) const {
    if (a.as<frontend::Reduction>() || b.as<frontend::Reduction>())
      return a.as<frontend::Reduction>() && b.as<frontend::Reduction>();
    const Nest &first = program.nests.at(a.at()), &second = program.nests.at(b.at());
    return first.on == second.on &&
           llvm::equal(first.axes, second.axes, [](const Nest::Axis &x, const Nest::Axis &y) {
             return x.role == y.role && x.role != Nest::Role::Invariant;
           });
  }

  /// Whether the statement might run differently if the waiting reductions had not been made.
  bool mayNotice(const Stmt *statement) const {
    const Construct *construct = program.constructAt(statement);
    const bool isReduction =
        construct && construct->as<frontend::Reduction>() && mayShareMessage(*construct);
    for (const Construct *earlier : waiting)
      for (const frontend::Reduced &item : reducedBy(*earlier)) {
        const VarDecl *variable = variableOf(earlier->selection(item.variable).base);
        if (mentions(statement, variable) ||
            (!isReduction && !analysis.effects.isPrivate(variable)))
          return true;
      }
    if ((!isReduction && hasOneSidedAccess(program)) ||
        program.index.contains<LabelStmt, SwitchCase>(statement))
      return true;
    if (construct) {
      const auto *reflect = construct->as<frontend::Reflect>();
      return !isReduction && !(reflect && !reflect->async) && !isPlainNest(*construct);
    }
    return !program.index.jumpsBelow(statement).empty() ||
           analysis.effects.hasOpaqueCall(statement) ||
           program.index.any<Stmt>(statement, [&](const Stmt *node) {
             const auto *value = dyn_cast<Expr>(node);
             return program.constructAt(node) || (value && value->getType().isVolatileQualified());
           });
  }

  /// To declare its name anew counts, since the last reduction must be able to name it.
  bool mentions(const Stmt *statement, const VarDecl *variable) const {
    const TokenRange tokens = program.statementRange(statement);
    for (TokenIndex token = tokens.begin; isa<DeclStmt>(statement) && token < tokens.end; token++)
      if (program.tokens.spelling(token) == variable->getName())
        return true;
    return program.index.any<DeclRefExpr>(
        statement, [&](const DeclRefExpr *name) { return variableOf(name) == variable; });
  }

  const FileAnalysis &analysis;
  const Program &program;
  const Sums sums;
  Decisions &decisions;
  std::vector<const Construct *> waiting;
};

} // namespace

ArrayRef<frontend::Reduced> reducedBy(const Construct &construct) {
  if (const auto *loop = construct.as<frontend::Loop>())
    return loop->reductions;
  const auto *directive = construct.as<frontend::Reduction>();
  return directive ? ArrayRef(directive->items) : ArrayRef<frontend::Reduced>();
}

void shareReductions(const FileAnalysis &analysis, Sums sums, Decisions &decisions) {
  std::set<const CompoundStmt *> blocks;
  for (const auto &[at, construct] : analysis.program.constructs)
    if (!reducedBy(construct).empty() && blocks.insert(construct.block).second)
      ReductionSharer(analysis, sums, decisions).run(construct.block);
}

} // namespace penumbra
