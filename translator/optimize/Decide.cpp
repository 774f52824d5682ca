#include "translator/optimize/Decide.h"

#include "translator/check/Updates.h"
#include "translator/kernels/Boxes.h"
#include "translator/optimize/DeepHalos.h"
#include "translator/optimize/Exchanges.h"
#include "translator/optimize/Inference.h"
#include "translator/optimize/Reductions.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;

void giveShadows(Program &program, const Shadows &shadows) {
  for (GlobalArray &array : program.arrays) {
    const auto found = shadows.find(&array);
    if (found == shadows.end())
      continue;
    array.hasInferredShadow = true;
    for (auto [dimension, sides] : llvm::zip_equal(array.dimensions, found->second.dimensions)) {
      dimension.hasFullShadow = sides.below == Halo::all;
      dimension.below = dimension.hasFullShadow ? 0 : sides.below;
      dimension.above = dimension.hasFullShadow ? 0 : sides.above;
    }
  }
}

void requireShadowsToReduce(const Program &program) {
  for (const auto &[at, construct] : program.constructs)
    for (const auto &[token, array] : construct.arrays)
      if (construct.as<frontend::Reflect>() && !array->hasShadow())
        reject(construct.parsed->token(token),
               "'{0}' has no shadow, and no loop adds to a neighbour's element of it",
               array->name());
}

/// What a `reflect` fills of one array, or why that cannot be put as a Halo.
std::variant<Halo, const char *> haloOf(const Program &program, const Construct &construct,
                                        const GlobalArray &array) {
  const frontend::Reflect &reflect = *construct.as<frontend::Reflect>();
  const std::optional<Halo> shadow = constantShadow(array);
  if (!shadow)
    return "its shadow is not constant";
  Halo halo = *shadow;
  halo.hasCorners = !reflect.orthogonal;
  for (const auto &[d, width] : llvm::enumerate(reflect.widths)) {
    if (!width.below)
      continue;
    const Constant below = program.constant(construct.operand(*width.below));
    const Constant above = program.constant(construct.operand(width.above.value_or(*width.below)));
    if (!below || !above)
      return "its widths are not constant";
    halo.dimensions[d] = {*below, *above, width.periodic};
    if (halo.hasCorners && halo.dimensions[d].isEmpty() && !shadow->dimensions[d].isEmpty())
      return "with a width of 0 it passes on shadow cells; 'orthogonal' would prevent that";
  }
  return halo.normalised();
}

// The checker must see each `async`, to tell whether it is waited for.
void addWrittenExchanges(const Program &program, const TranslationRequest &request,
                         Decisions &decisions) {
  for (const auto &[at, construct] : program.constructs) {
    const auto *reflect = construct.as<frontend::Reflect>();
    if (!reflect || reflect->reduces || reflect->phase != frontend::Reflect::Phase::Whole ||
        (reflect->async && request.checks))
      continue;
    for (const frontend::ArrayName &name : reflect->arrays) {
      HaloUpdate update{{&construct.array(name), construct.operand(name)}, &construct, {}, nullptr};
      const auto halo = haloOf(program, construct, construct.array(name));
      if (const auto *known = std::get_if<Halo>(&halo))
        update.halo = *known;
      else
        decisions.remarks.insert(
            {at, formatted("this reflect is left as it is: {0}", std::get<const char *>(halo))});
      decisions.exchanges[at].updates.push_back(update);
    }
  }
}

void describeInferredExchanges(const Program &program, Decisions &decisions) {
  for (const auto &[at, exchange] : decisions.exchanges) {
    std::map<std::string, std::vector<std::string>> arraysByClauses;
    for (const HaloUpdate &update : exchange.updates)
      if (!update.directive)
        arraysByClauses[update.halo->asClauses()].push_back(program.spell(update.field.name));
    for (const auto &[clauses, arrays] : arraysByClauses)
      decisions.remarks.insert(
          {at, formatted(
                   "inferred '#pragma xmp reflect ({0}){1}'{2}", llvm::join(arrays, ", "), clauses,
                   exchange.onlyIfSplit.empty() ? "" : ", if another node owns what is read")});
  }
}

/// Why nothing may be assumed of what happens between two statements, or null.
const char *obstacleToFlow(const FileAnalysis &analysis) {
  if (analysis.program.hasDeviceDirectives)
    return "-fxmp-optimize does not handle a file with device directives";
  if (!analysis.program.syntax.nestedFunctions.empty())
    return "the effects of a nested function are not known";
  return analysis.calls.hasHiddenFlow() ? "'setjmp' or a cleanup function hides the flow of control"
                                        : nullptr;
}

const char *obstacleToKernels(const TranslationRequest &request) {
  if (request.checks)
    return "-fxmp-check looks at whole nests";
  if (request.sums == Sums::Serial)
    return "-fxmp-sums=serial runs the nodes in turn";
  return request.profile == Profile::None ? nullptr : "--profile times whole nests";
}

void remarkOnFile(const Program &program, Decisions &decisions, const std::string &text) {
  const auto isExecutable = [](const auto &entry) {
    return !entry.second.template as<frontend::Declarations>();
  };
  if (const auto first = llvm::find_if(program.constructs, isExecutable);
      first != program.constructs.end())
    decisions.remarks.insert({first->first, text});
}

/// Only code that runs several times repays a kernel, which is compiled for several machines.
bool isRepeated(const FileAnalysis &analysis, const Construct &construct) {
  const SyntaxIndex &index = analysis.program.index;
  return analysis.calls.mayRunWithin(construct.marker, [&](const Stmt *outer) {
    return isa<ForStmt, WhileStmt, DoStmt>(outer) ||
           (!index.parent(outer) && analysis.calls.hasUnknownCallers(index.function(outer)));
  });
}

bool hasFloatingSum(const Construct &construct) {
  const auto *loop = construct.as<frontend::Loop>();
  return loop && llvm::any_of(loop->reductions, [&](const frontend::Reduced &item) {
           return isFloatingSum(construct, item);
         });
}

void describePipelines(const Program &program, Sums sums, Decisions &decisions) {
  for (const auto &[at, pipeline] : decisions.pipelines) {
    if (sums == Sums::Serial && hasFloatingSum(program.constructs.at(at)))
      reject(at, "this sweep runs as a pipeline, which cannot keep the order of its sum for "
                 "-fxmp-sums=serial; use -fxmp-sums=exact, or sum in a nest of its own");
    decisions.remarks.insert(
        {at, formatted("this sweep runs as a pipeline, in blocks of the loop over '{0}'",
                       pipeline.cut.variable->getName())});
  }
}

void queueKernels(const FileAnalysis &analysis, Sums sums, Decisions &decisions) {
  for (const auto &[at, footprint] : analysis.footprints) {
    const Construct &construct = *footprint.construct;
    if (construct.as<frontend::Array>() || !isRepeated(analysis, construct))
      continue;
    std::variant<Kernel, Obstacle> lifted =
        decisions.scatters.count(at) != 0                  ? Obstacle{at, "it adds to a shadow"}
        : decisions.pipelines.count(at) != 0               ? Obstacle{at, "it is a pipeline"}
        : sums == Sums::Exact && hasFloatingSum(construct) ? Obstacle{at, "its sum is exact"}
                                                           : kernelOf(analysis, footprint);
    if (const auto *obstacle = std::get_if<Obstacle>(&lifted)) {
      decisions.whyNoKernel[at] = *obstacle;
      continue;
    }
    const Kernel &kernel = decisions.kernels[at] = std::move(std::get<Kernel>(lifted));
    decisions.remarks.insert(
        {at, kernel.runsAtOnce
                 ? "this nest is a kernel; it ends the queue, since its result is needed next"
                 : formatted("this {0} is a kernel, and is queued where that measures faster",
                             construct.as<frontend::Loop>() ? "nest" : "task")});
  }
  decisions.queuesExchanges = true;
  findObservers(analysis, decisions);
}

void optimiseExchangesAndNests(const FileAnalysis &analysis, const TranslationRequest &request,
                               Decisions &decisions) {
  const Program &program = analysis.program;
  if (const char *obstacle = obstacleToFlow(analysis))
    return remarkOnFile(
        program, decisions,
        formatted("no exchange is trimmed or skipped, and no nest tiled: {0}", obstacle));
  if (request.optimizes && !obstacleToKernels(request))
    findDeepLoops(analysis, decisions);
  if (request.optimizes)
    addWrittenExchanges(program, request, decisions);
  Flow flow(analysis, decisions.exchanges);
  trimExchanges(analysis, flow, decisions.remarks);
  skipFreshHalos(analysis, flow, decisions.remarks);
  exchangeOncePerLoop(analysis, flow, decisions.remarks);
  if (!request.optimizes)
    return;
  mergeAdjacentReflects(analysis, decisions);
  shareReductions(analysis, request.sums, decisions);
  if (const char *obstacle = obstacleToKernels(request))
    remarkOnFile(program, decisions, formatted("no nest is tiled or overlapped: {0}", obstacle));
  else
    queueKernels(analysis, request.sums, decisions);
}

} // namespace

Decisions decide(Program &program, const Effects &effects, const TranslationRequest &request,
                 Diagnostics &diagnostics) {
  Decisions decisions;
  if (!request.infersHalos && !request.optimizes)
    return decisions;
  FileAnalysis analysis(program, effects);
  if (request.infersHalos)
    giveShadows(program, inferHalos(analysis, decisions, diagnostics));
  if (!diagnostics.hasErrors())
    diagnostics.attempt([&] {
      requireShadowsToReduce(program);
      optimiseExchangesAndNests(analysis, request, decisions);
      for (GlobalArray &array : program.arrays)
        array.hasInferredShadow |= decisions.rimRooms.count(array.with) != 0;
      describeInferredExchanges(program, decisions);
      describePipelines(program, request.sums, decisions);
    });
  return decisions;
}

} // namespace penumbra
