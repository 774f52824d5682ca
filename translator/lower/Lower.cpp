#include "translator/lower/Lower.h"

#include "translator/check/Devices.h"
#include "translator/check/LoopExits.h"
#include "translator/check/OpenMP.h"
#include "translator/lower/Accesses.h"
#include "translator/lower/Coarrays.h"
#include "translator/lower/Exchanges.h"
#include "translator/lower/Loops.h"
#include "translator/lower/Operands.h"
#include "translator/lower/Rims.h"
#include "translator/print/TokenPrinter.h"
#include "translator/safety/DefaultChecks.h"

namespace penumbra {
namespace {

using namespace clang;

/// Entering each iteration as a task would be slow, so only the directives in it do.
void narrowToIteration(Emitter &emitter, const Nest &nest, const Construct &inner,
                       TokenRange whole) {
  const Construct &loop = *nest.construct;
  const frontend::Reference &on = loop.as<frontend::Loop>()->on;
  Strings subscripts;
  for (const auto &[axis, subscript] : llvm::enumerate(on.subscripts->items)) {
    const bool isBound =
        nest.axes[axis].role == Nest::Role::Invariant ||
        subscript.kind == frontend::Subscript::Kind::Own ||
        llvm::any_of(nest.levels, [&, axis = axis](const Level &level) {
          return (level.axis == axis || llvm::is_contained(level.testedAxes, axis)) &&
                 emitter.program.statementRange(level.shape.loop).contains(inner.at());
        });
    subscripts.push_back(isBound ? subscriptValue(emitter, loop, subscript) : "XMPRT_ALL");
  }
  emitter.edits.wrap(whole,
                     openTask(emitter, "xmprt_enter_iteration", emitter.site(inner.at()),
                              "&(xmprt_ref)" + referenceValue(emitter, loop, on, subscripts)) +
                         " ",
                     " } }");
}

/// A caller in another file, or under a condition, may be a parallel region.
void admitOneThread(Emitter &emitter, const Construct &construct, TokenRange whole) {
  emitter.include("xmprt/guards.h");
  emitter.edits.wrap(
      whole,
      "{ " + formatted(
                 "int *const {0} XMPRT_SCOPED(xmprt_leave_alone) = xmprt_enter_alone({1}, &{2});\n",
                 emitter.uniqueName("xmp_alone"), emitter.site(construct.at()),
                 emitter.newFlag("xmp_busy")),
      " }");
}

/// Whether the file's own MPI calls may wait for another node, or let one write to this one.
bool receivesMessages(const Program &program) {
  return llvm::any_of(program.syntax.calledMpiFunctions.keys(), [](StringRef function) {
    return function.contains_insensitive("recv") || function.contains_insensitive("probe") ||
           function.starts_with("MPI_Wait") || function.starts_with("MPI_Test") ||
           function.starts_with("MPI_Win");
  });
}

class Lowering {
public:
  Lowering(const Program &program, const Effects &effects, const Decisions &decisions,
           const TranslationRequest &request)
      : program(program), decisions(decisions), emitter(program, effects, request),
        exchanges(emitter, decisions),
        checks(request.checks ? std::make_unique<Checks>(emitter) : nullptr),
        defaultChecks(emitter, decisions), devices(emitter),
        accesses(emitter, devices, checks.get(), checks ? nullptr : &defaultChecks) {}

  std::string run() {
    if (receivesMessages(program))
      emitter.need("XMPRT_RECEIVES_MESSAGES");
    for (const GlobalArray &array : program.arrays)
      if (const auto room = decisions.rimRooms.find(array.with); room != decisions.rimRooms.end())
        emitter.deepShadows[&array] = widthsWithRoom(emitter, array, room->second);
    for (const auto &[at, kernel] : decisions.kernels) {
      kernelTexts.try_emplace(at, emitter, kernel.outline);
      accesses.addKernel(kernel.outline.body);
    }
    for (const auto &[at, nest] : program.nests)
      planNest(nest);
    exchanges.lowerSubscripts();
    accesses.lower();
    if (checks)
      checks->watchAsyncOperands();
    lowerLibraryCalls(emitter);
    devices.lowerInquiries();
    for (NestLowering &nest : nests)
      nest.lowerExpressions();
    for (const Stmt *node : llvm::reverse(program.index.all())) {
      lowerStatement(node);
      for (const DeepLoop &deep : decisions.deepLoops)
        if (deep.loop == node)
          lowerDeepLoop(emitter, deep, decisions.rimRooms.at(deep.on));
      exchanges.resetExchangeFlags(node);
      devices.lowerConstructsOf(node);
      for (const auto &[marked, mark] : llvm::make_range(decisions.queueMarks.equal_range(node)))
        lowerQueueMark(emitter, mark);
    }
    for (const FunctionDecl *function : decisions.queueKeepers)
      emitter.promise("keeps_queue", function->getName());
    defaultChecks.tellOtherFiles();
    lowerDeclarations(emitter, decisions);
    devices.lowerOtherDirectives();
    lowerCoarrayDeclarations(emitter);
    lowerOpenMPPragmas(emitter, {0, program.tokens.size()});
    return emitter.finish();
  }

private:
  /// Outer nests come first, so each loop ends up with the innermost directive above it.
  void planNest(const Nest &nest) {
    NestLowering &lowering = nests.emplace_back(emitter, accesses, devices, checks.get(), nest);
    nestAt[nest.construct->marker] = &lowering;
    if (const auto found = decisions.kernels.find(nest.construct->at());
        found != decisions.kernels.end())
      lowering.makeKernel(found->second, kernelTexts.at(found->first));
    if (const auto found = decisions.pipelines.find(nest.construct->at());
        found != decisions.pipelines.end())
      lowering.makePipeline(found->second);
    if (decisions.rimLayersUsed.count(nest.construct->at()) != 0)
      lowering.extendIntoRim();
    if (const auto found = decisions.sharedReductions.find(nest.construct->at());
        found != decisions.sharedReductions.end())
      lowering.shareReductions(found->second);
    for (const Stmt *node : program.index.below(nest.construct->body))
      if (isa<ForStmt>(node))
        nestAt[node] = &lowering;
  }

  void lowerTaskKernel(const Construct &task) {
    const auto found = decisions.kernels.find(task.at());
    if (found == decisions.kernels.end())
      return;
    KernelText &text = kernelTexts.at(task.at());
    text.takeBody();
    emitter.edits.replace(found->second.outline.tokens.begin,
                          accesses.localsOf(task.body) +
                              kernelCall(emitter, accesses, found->second, text, {}));
  }

  void lowerStatement(const Stmt *node) {
    if (const auto *loop = dyn_cast<ForStmt>(node)) {
      if (NestLowering *nest = nestAt.lookup(loop))
        nest->lowerLoop(loop);
      else
        defaultChecks.lowerPlainLoop(loop);
    } else if (const auto found = program.assignments.find(node);
               found != program.assignments.end()) {
      lowerArrayAssignment(emitter, found->second, accesses.localsOf(node));
    } else if (const Construct *construct = program.constructAt(node);
               construct && !construct->as<frontend::Declarations>()) {
      lowerConstruct(*construct);
    } else if (const auto *called = dyn_cast<CallExpr>(node)) {
      defaultChecks.lowerCall(called);
    } else if (const auto *unary = dyn_cast<UnaryOperator>(node);
               unary && unary->getOpcode() == UO_AddrOf) {
      defaultChecks.lowerAddress(unary);
    }
  }

  void lowerConstruct(const Construct &construct) {
    TokenRange whole{construct.at(), program.lastPrintedToken(construct.tokens) + 1};
    emitter.edits.replace(construct.at(), emitter.comment(construct));
    const std::string checksAbove = defaultChecks.checksAbove(construct);
    if (construct.as<frontend::Loop>()) {
      whole.begin =
          std::min(whole.begin, startOfLoopPragmas(program, cast<ForStmt>(construct.body)));
      nestAt.lookup(construct.marker)->lowerDirective(whole);
    } else if (construct.as<frontend::Task>()) {
      lowerTaskKernel(construct);
      defaultChecks.repeatInReruns(construct, {program.begin(construct.body), whole.end});
      lowerTask(emitter, construct);
    } else if (construct.as<frontend::Tasks>()) {
      lowerTasks(emitter, construct);
    } else if (construct.as<frontend::Gmove>()) {
      emitter.edits.replace(program.statementRange(construct.body),
                            communicationCode(emitter, construct));
    } else if (const std::optional<std::string> code = construct.as<frontend::Reflect>()
                                                           ? exchanges.codeFor(construct)
                                                           : std::nullopt) {
      emitter.edits.replace(construct.at(), emitter.comment(construct) + "\n" + *code);
    } else if (const auto sharing = decisions.sharedReductions.find(construct.at());
               sharing != decisions.sharedReductions.end()) {
      emitter.edits.replace(
          construct.at(),
          emitter.comment(construct) + "\n" +
              sharedReductionCode(emitter, sharing->second, "reduction", {"0", "XMPRT_NONE"}));
    } else if (isLocalViewDirective(construct)) {
      lowerLocalViewDirective(emitter, construct);
    } else if (construct.as<frontend::Array>()) {
      defaultChecks.repeatInReruns(construct, whole);
    } else {
      emitter.edits.replace(construct.at(), emitter.comment(construct) + "\n" +
                                                (construct.as<frontend::TemplateFix>()
                                                     ? templateFixCode(emitter, construct)
                                                     : communicationCode(emitter, construct)));
    }
    if (const Nest *nest = iterationOf(construct))
      narrowToIteration(emitter, *nest, construct, whole);
    const auto *task = construct.as<frontend::Task>();
    if (checks && (construct.as<frontend::Loop>() || construct.as<frontend::Array>() ||
                   (task && task->nocomm)))
      checks->surround(construct, whole);
    if (!checksAbove.empty())
      emitter.edits.wrap(whole, "{ " + checksAbove, " }");
    exchanges.surround(construct, whole);
    if (program.openMP && isCollective(construct) && !construct.as<frontend::Loop>())
      admitOneThread(emitter, construct, whole);
    if (isProfiled(construct))
      emitter.edits.wrap(whole,
                         "{ " + formatted("const xmprt_span {0} XMPRT_SCOPED(xmprt_end_span) = "
                                          "xmprt_begin_span({1}, {2});\n",
                                          emitter.uniqueName("xmp_span"),
                                          emitter.site(construct.at()),
                                          stringLiteral(construct.parsed->directive.name)),
                         " }");
  }

  /// The loop on a template whose iteration's nodes the directive means, if it names no others.
  const Nest *iterationOf(const Construct &construct) const {
    const auto *reduction = construct.as<frontend::Reduction>();
    const auto *bcast = construct.as<frontend::Bcast>();
    const auto *barrier = construct.as<frontend::Barrier>();
    if (!(reduction && !reduction->on) && !(bcast && !bcast->on) && !(barrier && !barrier->on) &&
        !construct.as<frontend::Gmove>())
      return nullptr;
    for (const Stmt *marker = construct.marker; (marker = program.index.enclosing<IfStmt>(marker));)
      if (const Construct *outer = program.constructAt(marker)) {
        const auto nest = program.nests.find(outer->at());
        return nest != program.nests.end() && nest->second.on->isTemplate ? &nest->second : nullptr;
      }
    return nullptr;
  }

  bool isProfiled(const Construct &construct) const {
    const Profile profile = emitter.request.profile;
    const bool isWanted = profile == Profile::All ||
                          (profile == Profile::Selected && construct.parsed->directive.profile);
    return isWanted && !runsOnEveryThread(program, construct) &&
           !deviceRegionAround(program, construct.marker);
  }

  const Program &program;
  const Decisions &decisions;
  Emitter emitter;
  Exchanges exchanges;
  std::unique_ptr<Checks> checks;
  DefaultChecks defaultChecks;
  Devices devices;
  Accesses accesses;
  std::deque<NestLowering> nests;
  llvm::DenseMap<const Stmt *, NestLowering *> nestAt;
  std::map<TokenIndex, KernelText> kernelTexts;
};

} // namespace

std::string lowerProgram(const Program &program, const Effects &effects, const Decisions &decisions,
                         const TranslationRequest &request) {
  return Lowering(program, effects, decisions, request).run();
}

} // namespace penumbra
