// Tells the runtime, above each nest, which arrays it writes and which shadows it reads.
#include "translator/analysis/Calls.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/OpenMP.h"
#include "translator/lower/Exchanges.h"
#include "translator/safety/CertainReads.h"
#include "translator/safety/DefaultChecks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace penumbra {
namespace {

using namespace clang;
using Layers = std::pair<int64_t, int64_t>; // below and above
using PerDimensionLayers = std::map<unsigned, Layers>;

constexpr int64_t mostLayers = 4; // that xmprt_layers tells apart

/// One xmprt_layers.
class ReadLayers {
public:
  void add(const PerDimensionLayers &outside) {
    hasCorners |= outside.size() > 1;
    for (const auto &[dimension, layers] : outside) {
      Layers &known = byDimension[dimension];
      known = {std::max(known.first, layers.first), std::max(known.second, layers.second)};
    }
  }

  std::string value() const {
    Strings layers;
    for (const auto &[dimension, sides] : byDimension)
      layers.push_back(
          formatted("XMPRT_LAYERS({0}, {1}, {2})", dimension, sides.first, sides.second));
    if (hasCorners)
      layers.emplace_back("XMPRT_CORNERS");
    return layers.empty() ? "0" : llvm::join(layers, " | ");
  }

private:
  PerDimensionLayers byDimension;
  bool hasCorners = false;
};

/// One xmprt_nest_array.
struct NestArray {
  ReadLayers certain, doubtful;
  std::set<std::string> flags;

  std::string value(const std::string &field) const {
    return "{" +
           commaSeparated({field, certain.value(), doubtful.value(),
                           flags.empty() ? "0" : llvm::join(flags, " | ")}) +
           "}";
  }
};

/// The dimensions in which an access may leave the block. An unknown distance may reach any layer.
PerDimensionLayers layersOutsideBlock(const Program &program, const Footprint &footprint,
                                      const ArrayAccess &access) {
  PerDimensionLayers outside;
  for (unsigned dimension = 0; dimension < access.array().rank(); dimension++)
    if (access.array().isDistributed(dimension))
      if (const Layers layers = layersOf(program, footprint, access, dimension)
                                    .value_or(Layers(mostLayers, mostLayers));
          layers != Layers())
        outside[dimension] = layers;
  return outside;
}

bool isExpanded(const Construct &construct) {
  const auto *loop = construct.as<frontend::Loop>();
  return loop && loop->reshape && !loop->reshape->async;
}

/// `u[i + 1] = 0` does, and so does `u[i] = 0` under `expand`.
bool writesShadow(const Program &program, const Footprint &footprint, const ArrayAccess &write) {
  if (isExpanded(*footprint.construct))
    return !layersOutsideBlock(program, footprint, write).empty();
  return llvm::any_of(llvm::seq(write.array().rank()), [&](unsigned dimension) {
    return write.array().isDistributed(dimension) &&
           layersOf(program, footprint, write, dimension).value_or(Layers()) != Layers();
  });
}

/// As in `if (u[i - 1] != -1)`, with which tests look at a shadow that they know to be stale. In a
/// nest that computes a global array, a threshold or a comparison of a sum is more than a look.
bool isOnlyLookedAt(const Program &program, const Footprint &footprint, const Expr *element) {
  const bool computesArray = llvm::any_of(footprint.accesses, std::mem_fn(&ArrayAccess::writes));
  for (const Stmt *user = program.index.user(element); isa<Expr>(user);
       user = program.index.parent(user)) {
    const auto *binary = dyn_cast<BinaryOperator>(user);
    if (computesArray)
      return binary && binary->isEqualityOp();
    if (binary && (binary->isComparisonOp() || binary->isAssignmentOp()))
      return binary->isComparisonOp();
  }
  return false;
}

} // namespace

std::string DefaultChecks::shadowChecks(const Footprint &footprint) {
  const Construct &construct = *footprint.construct;
  const auto *loop = construct.as<frontend::Loop>();
  const bool isJudged = !(loop && loop->stale) && decisions.pipelines.count(construct.at()) == 0;
  const bool waits = loop && loop->reshape && loop->reshape->async;
  const bool recomputes =
      isExpanded(construct) && llvm::any_of(footprint.accesses, std::mem_fn(&ArrayAccess::reads));
  std::optional<CertainReads> certainReads;
  if (!construct.as<frontend::Task>())
    certainReads.emplace(emitter, footprint);

  llvm::MapVector<std::string, NestArray, std::map<std::string, unsigned>> arrays;
  bool hasDoubtfulRead = false;
  for (const ArrayAccess &access : footprint.accesses) {
    const GlobalArray &array = access.array();
    if (!isNameableAbove(program, *access.name, construct))
      continue;
    const std::string field = fieldValue(emitter, {&array, access.name->name});
    // Another file may have allocated a member, and given it another shadow.
    if (array.storage == GlobalArray::Storage::Member)
      arrays[field];
    if (!array.shadow)
      continue;
    if (exposed.contains(&array) && !array.hasInferredShadow)
      arrays[field].flags.insert("XMPRT_EXPOSED");
    if (access.writes)
      arrays[field].flags.insert("XMPRT_NEST_WRITES");
    if (access.writes && writesShadow(program, footprint, access))
      arrays[field].flags.insert(recomputes ? "XMPRT_RECOMPUTES_SHADOW" : "XMPRT_SETS_SHADOW");
    // Inference has moved such a subscript to the shadow at the other end, and keeps that fresh.
    const auto isMoved = [&](const ArraySubscriptExpr *subscript) {
      return decisions.wrappedSubscripts.count(subscript) != 0;
    };
    const PerDimensionLayers outside = layersOutsideBlock(program, footprint, access);
    if (!isJudged || (access.writes && !access.isPassedOut) || outside.empty() ||
        (access.use && llvm::any_of(access.use->subscripts, isMoved)))
      continue;
    if (certainReads && certainReads->isCertain(access)) {
      arrays[field].certain.add(outside);
      certainReads->add(arrays.find(field) - arrays.begin(), access);
    } else if (!array.hasInferredShadow && !isOnlyLookedAt(program, footprint, access.at)) {
      arrays[field].doubtful.add(outside);
      hasDoubtfulRead = true;
    }
    if (waits)
      arrays[field].flags.insert("XMPRT_AWAITED");
  }
  // A function that was not followed may read any array.
  const auto mayReadAnyArray = [&](const CallExpr *called) {
    return !neverReturns(called) &&
           (isOfOtherFile(program, called) || effects.definitionOf(called));
  };
  hasDoubtfulRead |=
      isJudged && llvm::any_of(footprint.calls, mayReadAnyArray) && !program.infersHalos;
  const std::optional<Rerun> rerun =
      hasDoubtfulRead ? Rerun::plan(emitter, analysis, readOnly, footprint) : std::nullopt;
  if (arrays.empty() && !rerun)
    return "";

  Strings values;
  for (const auto &[field, entry] : arrays)
    values.push_back(entry.value(field));
  const std::string site = emitter.newSite(construct.at());
  const std::string begin = call("xmprt_begin_nest", {site, std::to_string(values.size()),
                                                      arrayLiteral("xmprt_nest_array", values),
                                                      rerun ? rerun->kind() : "XMPRT_NO_RERUN"});
  const bool hasCertainRead = certainReads && !certainReads->empty();
  if (!hasCertainRead && !rerun)
    return begin + ";\n";
  const std::string verification = hasCertainRead
                                       ? certainReads->verification(site)
                                       : call("xmprt_verify_shadows", {site, "0", "0"}) + ";\n";
  if (!rerun)
    return "if (" + begin + ") " + verification;
  reruns.emplace(&construct, *rerun);
  return formatted("int {0} = 0;\nif ({1}) ", rerun->flag(), begin) + "{ " +
         (waits ? waitForExchange(emitter, construct) + "\n" : "") + verification + rerun->flag() +
         " = 1; }\n";
}

std::string DefaultChecks::checksAbove(const Construct &construct) {
  const auto footprint = footprints.find(construct.at());
  // A device has copies that the host does not see.
  if (footprint == footprints.end() || program.hasDeviceDirectives)
    return "";
  return (construct.as<frontend::Loop>() ? plainPointerChecks(construct) : "") +
         (emitter.request.checks ? "" : shadowChecks(footprint->second));
}

std::pair<std::string, std::string>
DefaultChecks::rerunCode(const Construct &construct, const Strings &generatedVariables) const {
  const auto rerun = reruns.find(&construct);
  return rerun == reruns.end() ? std::pair<std::string, std::string>()
                               : rerun->second.around(generatedVariables);
}

void DefaultChecks::tellOtherFiles() {
  if (!program.hasDeviceDirectives)
    for (const FunctionDecl *function : readOnly.exported())
      emitter.promise("only_reads", function->getName());
}

void DefaultChecks::repeatInReruns(const Construct &construct, TokenRange part) {
  if (const auto [before, after] = rerunCode(construct, {}); !before.empty())
    emitter.edits.wrap(part, before, after);
}

} // namespace penumbra
