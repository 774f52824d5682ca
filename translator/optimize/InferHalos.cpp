// From the needs of all stencils to their exchanges, and to the subscripts that must change.
#include "translator/optimize/Inference.h"
#include "translator/optimize/OtherFiles.h"

#include "llvm/ADT/MapVector.h"

namespace penumbra {
namespace {

using namespace clang;

class Inference {
public:
  Inference(FileAnalysis &analysis, Decisions &decisions, Diagnostics &diagnostics)
      : analysis(analysis), program(analysis.program), decisions(decisions),
        diagnostics(diagnostics), management(analysis) {}

  Shadows run() {
    for (auto &[at, footprint] : analysis.footprints)
      stencils.push_back(needsOf(analysis, management, footprint, diagnostics));
    if (diagnostics.hasErrors())
      return {};
    chooseImages();
    std::vector<ShadowDemand> demands;
    for (StencilNeeds &stencil : stencils)
      for (Need &need : stencil.needs) {
        applyImages(*stencil.footprint, need);
        if (!need.halo.isEmpty())
          demands.push_back({need.access, need.halo});
        noteWrapping(need);
      }
    for (const StencilNeeds &stencil : stencils)
      diagnostics.attempt([&] {
        placeExchange(stencil);
        placeScatters(stencil);
      });
    placeCollections();
    Shadows shadows = inferShadows(analysis, demands, decisions, diagnostics);
    if (!diagnostics.hasErrors())
      guardAgainstOtherFiles(analysis, management, shadows, decisions, diagnostics);
    return shadows;
  }

private:
  /// Each side of each dimension, and an access that wraps round there.
  using WrappedSides = std::map<std::pair<unsigned, bool>, const ArrayAccess *>;

  /// The functions that may run outside any stencil.
  Calls::Functions functionsOutsideStencils() const {
    Calls::Functions outside;
    for (const FunctionDecl *function : analysis.calls.defined())
      if (function->isMain() || analysis.calls.hasUnknownCallers(function))
        outside.insert(function);
    for (size_t next = 0; next < outside.size(); next++)
      for (const Stmt *node : program.index.below(outside[next]->getBody()))
        if (const auto *call = dyn_cast<CallExpr>(node);
            call && analysis.effects.definitionOf(call) &&
            !analysis.footprintAround(program.begin(call)))
          outside.insert(analysis.effects.definitionOf(call));
    return outside;
  }

  /// A subscript in a function is rewritten once for all that call it.
  void chooseImages() {
    std::map<const ArraySubscriptExpr *, std::set<std::string>> images;
    for (const StencilNeeds &stencil : stencils) {
      std::map<const ArrayAccess *, const Need *> needOf;
      for (const Need &need : stencil.needs)
        needOf[need.access] = &need;
      for (const ArrayAccess &access : stencil.footprint->accesses)
        for (const auto &[d, subscript] : llvm::enumerate(access.use->subscripts)) {
          const Distance *distance = needOf[&access] ? &needOf[&access]->distances[d] : nullptr;
          images[subscript].insert(distance && distance->image
                                       ? spellAt(*stencil.footprint, access, *distance->image)
                                       : "");
          if (distance && distance->period)
            decisions.wrappedSubscripts[subscript] = {"", access.use->array,
                                                      static_cast<unsigned>(d)};
        }
    }
    const Calls::Functions outside = functionsOutsideStencils();
    for (auto &[subscript, wrapped] : decisions.wrappedSubscripts)
      if (images[subscript].size() == 1 && (analysis.footprintAround(program.begin(subscript)) ||
                                            !outside.contains(program.index.function(subscript))))
        wrapped.image = *images[subscript].begin();
    for (const StencilNeeds &stencil : stencils)
      for (const Need &need : stencil.needs)
        for (const auto &[subscript, sides] :
             llvm::zip(need.access->use->subscripts, need.halo.dimensions))
          if (const auto found = decisions.wrappedSubscripts.find(subscript);
              found != decisions.wrappedSubscripts.end()) {
            found->second.below = std::max(found->second.below, sides.below);
            found->second.above = std::max(found->second.above, sides.above);
          }
  }

  void applyImages(Footprint &footprint, Need &need) const {
    for (const auto &[d, subscript] : llvm::enumerate(need.access->use->subscripts)) {
      const auto found = decisions.wrappedSubscripts.find(subscript);
      if (found == decisions.wrappedSubscripts.end())
        continue;
      const WrappedSubscript &wrapped = found->second;
      if (!wrapped.image.empty()) {
        need.access->indices[d] = *need.distances[d].image;
      } else if (!need.halo.dimensions[d].isEmpty()) {
        // The search may end in any of its layers.
        need.halo.dimensions[d] = {wrapped.below, wrapped.above,
                                   need.halo.dimensions[d].isPeriodic};
        need.access->indices[d] = footprint.symbols.add();
      }
    }
  }

  void noteWrapping(const Need &need) {
    const ArraySet aliases = analysis.pointers.aliasesOf(need.access->array());
    for (const auto &[d, distance] : llvm::enumerate(need.distances))
      for (const bool isAbove : {false, true})
        if (isAbove ? distance.wrapsAbove : distance.wrapsBelow)
          for (const unsigned alias : aliases.set_bits())
            wrappedSides[&program.arrays[alias]].try_emplace({d, isAbove}, need.access);
  }

  /// Such cells are the program's own, and an exchange must leave them alone.
  bool passesAnEnd(const Need &need) {
    const ArrayAccess &access = *need.access;
    if (!access.array().shadow && llvm::is_contained(access.facts, Affine::of(Symbols::guard)))
      return false;
    bool passes = false;
    for (const auto &[d, distance] : llvm::enumerate(need.distances))
      for (const bool isAbove : {false, true}) {
        if (!(isAbove ? distance.passesAbove : distance.passesBelow))
          continue;
        passes = true;
        const WrappedSides &sides = wrappedSides[&access.array()];
        if (const auto rival = sides.find({d, isAbove}); rival != sides.end())
          throw Mistake{program.begin(access.at),
                        formatted("this goes beyond the {0} end of '{1}', where another access "
                                  "wraps round; wrap both with '%', or keep this one inside",
                                  isAbove ? "upper" : "lower", access.array().name()),
                        "", std::pair(program.begin(rival->second->at), "that access is here")};
      }
    return passes;
  }

  void placeExchange(const StencilNeeds &stencil) {
    std::set<const GlobalArray *> withOwnCells;
    for (const Need &need : stencil.needs)
      if (passesAnEnd(need))
        withOwnCells.insert(&need.access->array());

    // One update for each array, unless a period of one access would spoil the cells of another.
    using Key = std::pair<std::string, std::vector<bool>>;
    llvm::MapVector<Key, HaloUpdate, std::map<Key, unsigned>> updates;
    for (const Need &need : stencil.needs) {
      const ArrayAccess &access = *need.access;
      if (!access.reads || need.isScatter || need.halo.isEmpty())
        continue;
      requirePlaceForExchange(access, *stencil.footprint->construct);
      Key key{program.spell(access.name->name), {}};
      for (const Halo::Sides &sides : need.halo.dimensions)
        key.second.push_back(sides.isPeriodic && withOwnCells.count(&access.array()) != 0);
      HaloUpdate &update = updates[key];
      update.field = fieldOf(access);
      update.mayHoldSums = management.reductions.count(&access.array()) != 0;
      update.halo = need.halo.united(update.halo.value_or(need.halo)).normalised();
    }
    const TokenIndex at = stencil.footprint->construct->at();
    if (!stencil.assumptions.empty())
      decisions.assumptions[at] = stencil.assumptions;
    if (stencil.pipeline)
      decisions.pipelines[at] = *stencil.pipeline;
    for (const auto &[key, update] : updates) {
      decisions.exchanges[at].updates.push_back(update);
      decisions.exchanges[at].onlyIfSplit = stencil.indexRanges;
    }
  }

  void requirePlaceForExchange(const ArrayAccess &access, const Construct &stencil) const {
    const auto isIteration = [&](const Stmt *outer) {
      const Construct *construct = program.constructAt(outer);
      return construct && construct->as<frontend::Loop>() &&
             program.nests.at(construct->at()).on->isTemplate;
    };
    const char *obstacle =
        program.isDeviceCode(stencil.marker)
            ? "-fxmp-auto-reflect does not handle device code; write its 'shadow' and "
              "'reflect ... acc'"
        : analysis.calls.mayRunWithin(stencil.marker, isIteration)
            ? "this function is called from another 'loop', where no exchange can stand; write its "
              "'shadow', and a 'reflect' before that loop"
            : nullptr;
    if (obstacle)
      reject(program.begin(access.at), "cannot infer the halo of '{0}': {1}", access.array().name(),
             obstacle);
  }

  /// Sums start from zero in the shadow, unless the program fills it itself with `expand`.
  bool isFilledByProgram(const GlobalArray &array) const {
    const auto fillsShadow = [&](const Need &need) {
      return need.access->writes && !need.isNeighbour && !need.halo.isEmpty() &&
             mayAlias(array, need.access->array());
    };
    return llvm::any_of(stencils,
                        [&](const StencilNeeds &s) { return llvm::any_of(s.needs, fillsShadow); });
  }

  bool mayAlias(const GlobalArray &a, const GlobalArray &b) const {
    return analysis.pointers.aliasesOf(a)[analysis.pointers.numberOf(b)];
  }

  void placeScatters(const StencilNeeds &stencil) {
    const Construct &construct = *stencil.footprint->construct;
    llvm::MapVector<std::string, ShadowSums, std::map<std::string, unsigned>> byName;
    for (const Need &need : stencil.needs) {
      const ArrayAccess &access = *need.access;
      if (!need.isScatter)
        continue;
      const auto [known, isNew] = byName.try_emplace(program.spell(access.name->name),
                                                     ShadowSums{fieldOf(access), need.sums});
      ShadowSums &sums = known->second;
      sums.halo = sums.halo.united(need.sums);
      if (!isNew)
        continue;
      requirePlaceForExchange(access, construct);
      sums.clears = !isFilledByProgram(access.array());
      if (!sums.clears)
        continue;
      refuseUnmeasuredSums(access);
      decisions.remarks.insert(
          {construct.at(), formatted("the shadow of '{0}' is cleared, so that 'reduce_shadow' "
                                     "collects just what is added to it",
                                     access.array().name())});
    }
    for (const auto &[name, sums] : byName)
      decisions.scatters[construct.at()].push_back(sums);
  }

  /// To clear the shadow for one sum would lose another that the runtime is not told of.
  void refuseUnmeasuredSums(const ArrayAccess &measured) const {
    for (const StencilNeeds &stencil : stencils)
      for (const ArrayAccess *other : stencil.unmeasuredSums)
        if (mayAlias(measured.array(), other->array()))
          throw Mistake{program.begin(other->at),
                        formatted("cannot tell which cells of the shadow of '{0}' this adds to, so "
                                  "cannot clear it; set it to zero in a loop with 'expand'",
                                  other->array().name()),
                        "", std::pair(program.begin(measured.at), "it is cleared for this sum")};
  }

  /// A reduce_shadow may be reached with no sum before it, and must then find zeros.
  void placeCollections() {
    const auto scatters = decisions.scatters;
    for (const auto &[at, construct] : program.constructs) {
      const auto *directive = construct.as<frontend::Reflect>();
      for (size_t i = 0; directive && directive->reduces && i < directive->arrays.size(); i++) {
        const Field field{&construct.array(directive->arrays[i]),
                          construct.operand(directive->arrays[i])};
        const auto addsTo = [&](const ShadowSums &sums) {
          return mayAlias(*field.array, *sums.field.array);
        };
        if (llvm::any_of(scatters, [&](const auto &s) { return llvm::any_of(s.second, addsTo); }))
          decisions.scatters[at].push_back({field, {}, !isFilledByProgram(*field.array)});
      }
    }
  }

  FileAnalysis &analysis;
  const Program &program;
  Decisions &decisions;
  Diagnostics &diagnostics;
  const HaloManagement management;
  std::vector<StencilNeeds> stencils;
  std::map<const GlobalArray *, WrappedSides> wrappedSides;
};

} // namespace

Shadows inferHalos(FileAnalysis &analysis, Decisions &decisions, Diagnostics &diagnostics) {
  return Inference(analysis, decisions, diagnostics).run();
}

} // namespace penumbra
