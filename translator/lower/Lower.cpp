#include "translator/lower/Lower.h"

#include "translator/check/OpenMP.h"
#include "translator/lower/Accesses.h"
#include "translator/lower/Loops.h"
#include "translator/print/TokenPrinter.h"

namespace penumbra {
namespace {

using namespace clang;

class Lowering {
public:
  Lowering(const Program &program, const Effects &effects, const TranslationRequest &request)
      : program(program), emitter(program, effects, request),
        checks(request.checks ? std::make_unique<Checks>(emitter) : nullptr),
        accesses(emitter, checks.get()) {}

  std::string run() {
    for (const auto &[at, nest] : program.nests)
      planNest(nest);
    accesses.lower();
    if (checks)
      checks->watchAsyncOperands();
    lowerLibraryCalls(emitter);
    for (NestLowering &nest : nests)
      nest.lowerExpressions();
    for (const Stmt *node : llvm::reverse(program.index.all()))
      lowerStatement(node);
    lowerDeclarations(emitter);
    lowerOpenMPPragmas(emitter);
    return emitter.finish();
  }

private:
  /// Outer nests come first, so each loop ends up with the innermost directive above it.
  void planNest(const Nest &nest) {
    NestLowering &lowering = nests.emplace_back(emitter, accesses, checks.get(), nest);
    nestAt[nest.construct->marker] = &lowering;
    for (const Stmt *node : program.index.below(nest.construct->body))
      if (isa<ForStmt>(node))
        nestAt[node] = &lowering;
  }

  void lowerStatement(const Stmt *node) {
    if (const auto *loop = dyn_cast<ForStmt>(node)) {
      if (NestLowering *nest = nestAt.lookup(loop))
        nest->lowerLoop(loop);
    } else if (const auto found = program.assignments.find(node);
               found != program.assignments.end()) {
      lowerArrayAssignment(emitter, found->second, accesses.localsOf(node));
    } else if (const Construct *construct = program.constructAt(node);
               construct && !construct->as<frontend::Declarations>()) {
      lowerConstruct(*construct);
    }
  }

  void lowerConstruct(const Construct &construct) {
    TokenRange whole{construct.at(), program.lastPrintedToken(construct.tokens) + 1};
    emitter.edits.replace(construct.at(), emitter.comment(construct));
    if (construct.as<frontend::Loop>()) {
      whole.begin =
          std::min(whole.begin, startOfLoopPragmas(program, cast<ForStmt>(construct.body)));
      nestAt.lookup(construct.marker)->lowerDirective(whole);
    } else if (construct.as<frontend::Task>()) {
      lowerTask(emitter, construct);
    } else if (construct.as<frontend::Tasks>()) {
      lowerTasks(emitter, construct);
    } else if (construct.as<frontend::Gmove>()) {
      emitter.edits.replace(program.statementRange(construct.body),
                            communicationCode(emitter, construct));
    } else if (!construct.as<frontend::Array>()) {
      emitter.edits.replace(construct.at(), emitter.comment(construct) + "\n" +
                                                (construct.as<frontend::TemplateFix>()
                                                     ? templateFixCode(emitter, construct)
                                                     : communicationCode(emitter, construct)));
    }
    const auto *task = construct.as<frontend::Task>();
    if (checks && (construct.as<frontend::Loop>() || construct.as<frontend::Array>() ||
                   (task && task->nocomm)))
      checks->surround(construct, whole);
    if (isProfiled(construct))
      emitter.edits.wrap(whole,
                         "{ " + formatted("const xmprt_span {0} XMPRT_SCOPED(xmprt_end_span) = "
                                          "xmprt_begin_span({1}, {2});\n",
                                          emitter.uniqueName("xmp_span"),
                                          emitter.site(construct.at()),
                                          stringLiteral(construct.parsed->directive.name)),
                         " }");
  }

  bool isProfiled(const Construct &construct) const {
    const Profile profile = emitter.request.profile;
    const bool isWanted = profile == Profile::All ||
                          (profile == Profile::Selected && construct.parsed->directive.profile);
    return isWanted && !runsOnEveryThread(program, construct);
  }

  const Program &program;
  Emitter emitter;
  std::unique_ptr<Checks> checks;
  Accesses accesses;
  std::deque<NestLowering> nests;
  llvm::DenseMap<const Stmt *, NestLowering *> nestAt;
};

} // namespace

std::string lowerProgram(const Program &program, const Effects &effects,
                         const TranslationRequest &request) {
  return Lowering(program, effects, request).run();
}

} // namespace penumbra
