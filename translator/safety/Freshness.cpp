// Tells the runtime, above each nest, which arrays it writes and which shadows it reads.
#include "translator/analysis/Stencils.h"
#include "translator/check/OpenMP.h"
#include "translator/lower/Exchanges.h"
#include "translator/safety/CertainReads.h"
#include "translator/safety/DefaultChecks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;
using Layers = std::pair<int64_t, int64_t>; // below and above
using PerDimensionLayers = std::map<unsigned, Layers>;

/// One xmprt_nest_array.
struct NestArray {
  PerDimensionLayers reads;
  bool readsCorners = false, writesOwned = false, writesShadow = false;

  std::string value(const std::string &field) const {
    Strings layers;
    for (const auto &[dimension, sides] : reads)
      layers.push_back(
          formatted("XMPRT_LAYERS({0}, {1}, {2})", dimension, sides.first, sides.second));
    if (readsCorners)
      layers.emplace_back("XMPRT_CORNERS");
    return "{" + field + ", " + (layers.empty() ? "0" : llvm::join(layers, " | ")) + ", " +
           (writesShadow  ? "XMPRT_WRITES_SHADOW"
            : writesOwned ? "XMPRT_WRITES_OWNED"
                          : "0") +
           "}";
  }
};

/// The dimensions in which an access may leave the block. An unknown distance counts as one layer.
PerDimensionLayers layersOutsideBlock(const Program &program, const Footprint &footprint,
                                      const ArrayAccess &access) {
  PerDimensionLayers outside;
  for (unsigned dimension = 0; dimension < access.array().rank(); dimension++)
    if (access.array().isDistributed(dimension))
      if (const Layers layers =
              layersOf(program, footprint, access, dimension).value_or(Layers(1, 1));
          layers != Layers())
        outside[dimension] = layers;
  return outside;
}

} // namespace

bool DefaultChecks::isNameableAbove(const Use &use, const Construct &stencil) const {
  const auto *member = dyn_cast<MemberExpr>(use.name);
  const VarDecl *variable = variableOf(member ? member->getBase() : use.name);
  return variable && use.array->completedBy()->scope.begin < stencil.at() &&
         (variable->getType()->isArrayType() || variable->getType()->isRecordType()
              ? program.tokens.indexOf(variable->getLocation()) < stencil.at()
              : effects.isInvariant(variable, stencil.body));
}

std::string DefaultChecks::shadowChecks(const Footprint &footprint) {
  const Construct &construct = *footprint.construct;
  const auto *loop = construct.as<frontend::Loop>();
  std::optional<CertainReads> certainReads;
  if (loop ? !loop->stale : construct.as<frontend::Array>() != nullptr)
    certainReads.emplace(emitter, footprint);

  llvm::MapVector<std::string, NestArray, std::map<std::string, unsigned>> arrays;
  for (const ArrayAccess &access : footprint.accesses) {
    const GlobalArray &array = access.array();
    if (!isNameableAbove(*access.name, construct))
      continue;
    const std::string field = fieldValue(emitter, {&array, access.name->name});
    // Another file may have allocated a member, and given it another shadow.
    if (array.storage == GlobalArray::Storage::Member)
      arrays[field];
    if (!array.shadow)
      continue;
    const PerDimensionLayers outside = layersOutsideBlock(program, footprint, access);
    if (access.writes) {
      arrays[field].writesOwned = true;
      arrays[field].writesShadow |= !outside.empty();
    }
    // Inference has moved such a subscript to the shadow at the other end, and keeps that fresh.
    const auto isMoved = [&](const ArraySubscriptExpr *subscript) {
      return decisions.wrappedSubscripts.count(subscript) != 0;
    };
    if (!certainReads || outside.empty() ||
        (access.use && llvm::any_of(access.use->subscripts, isMoved)) ||
        writtenByPlainCode.contains(&array) || !certainReads->isCertain(access))
      continue;
    NestArray &entry = arrays[field];
    entry.readsCorners |= outside.size() > 1;
    for (const auto &[dimension, layers] : outside) {
      Layers &known = entry.reads[dimension];
      known = {std::max(known.first, layers.first), std::max(known.second, layers.second)};
    }
    certainReads->add(arrays.find(field) - arrays.begin(), access);
  }
  if (arrays.empty())
    return "";

  Strings values;
  for (const auto &[field, entry] : arrays)
    values.push_back(entry.value(field));
  const std::string site = emitter.newSite(construct.at());
  const std::string begin = call("xmprt_begin_nest", {site, std::to_string(values.size()),
                                                      arrayLiteral("xmprt_nest_array", values)});
  return !certainReads || certainReads->empty()
             ? begin + ";\n"
             : "if (" + begin + ") " + certainReads->verification(site);
}

void DefaultChecks::surround(const Construct &construct, TokenRange whole) {
  const auto footprint = footprints.find(construct.at());
  // A device has copies that the host does not see.
  if (footprint == footprints.end() || program.hasDeviceDirectives)
    return;
  const std::string checks = (construct.as<frontend::Loop>() ? plainPointerChecks(construct) : "") +
                             shadowChecks(footprint->second);
  if (!checks.empty())
    emitter.edits.wrap(whole, "{ " + checks, " }");
}

} // namespace penumbra
