// From what each access needs to one shadow for each family of arrays.
#include "translator/optimize/Inference.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

namespace penumbra {
namespace {

using namespace clang;

/// An aligned parameter may be given a row, so the last dimensions correspond.
Halo withRank(const Halo &halo, unsigned rank) {
  Halo result = Halo::none(rank);
  for (auto [to, from] :
       llvm::zip(llvm::reverse(result.dimensions), llvm::reverse(halo.dimensions)))
    to = {from.below, from.above};
  return result;
}

std::string nameInDirectives(const GlobalArray &array) {
  return (array.align->array.member ? array.align->array.name.text + "." : "") + array.name();
}

class Family {
public:
  Family(const FileAnalysis &analysis, std::vector<const GlobalArray *> members,
         std::vector<const ShadowDemand *> demands)
      : analysis(analysis), program(analysis.program), members(std::move(members)),
        demands(std::move(demands)) {}

  void settle(Shadows &shadows, Decisions &decisions) const {
    const auto declared = llvm::find_if(members, [](const GlobalArray *a) { return a->shadow; });
    std::optional<Halo> shadow = Halo::none(frontend::maxRank);
    for (const ShadowDemand *demand : demands) {
      for (const GlobalArray *member : members)
        requireWideEnough(*member, *demand);
      shadow = shadow->united(withRank(demand->halo, frontend::maxRank));
    }
    if (declared != members.end())
      shadow = constantShadow(**declared);
    for (const GlobalArray *member : members) {
      if (member->shadow || (demands.empty() && declared == members.end()))
        continue;
      if (!shadow && !demands.empty())
        reject(member->alignedBy->at(),
               "'{0}' may name the storage of '{1}', whose shadow is not constant; declare the "
               "same shadow for '{0}'",
               member->name(), (*declared)->name());
      if (!shadow)
        continue;
      const Halo own = withRank(*shadow, member->rank());
      if (declared == members.end())
        requireFreeLayout(*member, own);
      shadows[member] = own;
      decisions.remarks.insert({member->alignedBy->parsed->token(member->align->array.name),
                                formatted("inferred '#pragma xmp shadow {0}{1}'",
                                          nameInDirectives(*member), own.asShadow())});
    }
  }

private:
  void requireWideEnough(const GlobalArray &array, const ShadowDemand &demand) const {
    const std::optional<Halo> declared = array.shadow ? constantShadow(array) : std::nullopt;
    const Halo needed = withRank(demand.halo, array.rank());
    if (declared && !declared->covers(needed))
      throw Mistake{program.begin(demand.access->at),
                    formatted("this needs the shadow {0}, but '{1}' is declared with {2}",
                              needed.asShadow(), array.name(), declared->asShadow()),
                    "",
                    std::pair(array.shadowedBy->at(), "widen it to " +
                                                          declared->united(needed).asShadow() +
                                                          ", or remove it to have it inferred")};
  }

  /// An inferred shadow moves the elements within the local section.
  void requireFreeLayout(const GlobalArray &array, const Halo &shadow) const {
    const std::string advice =
        formatted("so its shadow cannot be inferred; declare '#pragma xmp shadow {0}{1}'",
                  nameInDirectives(array), shadow.asShadow());
    const auto refuse = [&](TokenIndex at, const std::string &cause, const Stmt *witness) {
      const Stmt *noted = witness ? witness : demands.front()->access->at;
      throw Mistake{at, formatted("'{0}' {1}, {2}", array.name(), cause, advice), "",
                    std::pair(program.begin(noted),
                              witness ? "that use is here" : "this access needs the shadow")};
    };
    const TokenIndex demanded = program.begin(demands.front()->access->at);
    for (const auto &[d, sides] : llvm::enumerate(shadow.dimensions))
      if (!sides.isEmpty() && array.axisOf(d) && array.axisOf(d)->isCyclic())
        refuse(array.alignedBy->at(), "is cyclic but may name storage that is not", nullptr);
    const auto *variable = dyn_cast<VarDecl>(array.declaration);
    const auto *function = isa<ParmVarDecl>(array.declaration)
                               ? cast<FunctionDecl>(array.declaration->getDeclContext())
                               : nullptr;
    if ((variable && variable->hasGlobalStorage() && !variable->hasDefinition()) ||
        (function && function->isExternallyVisible() && !analysis.calls.hasMain()))
      refuse(demanded, "is shared with other files", nullptr);
    for (const Pointers::Object object : analysis.pointers.storageOf(array)) {
      if (const auto plain = analysis.pointers.plainUseOf(object))
        refuse(program.begin(plain->name->name), "is used as plain memory", plain->at);
      if (object && object != &array && !analysis.pointers.isDistributed(object))
        refuse(demanded, "may be given memory that no 'align' or xmp_malloc has laid out", nullptr);
    }
    if (analysis.pointers.storageOf(array) == std::set<Pointers::Object>{nullptr})
      refuse(demanded, "gets its storage from another file", nullptr);
  }

  const FileAnalysis &analysis;
  const Program &program;
  std::vector<const GlobalArray *> members;
  std::vector<const ShadowDemand *> demands;
};

} // namespace

std::optional<Halo> constantShadow(const GlobalArray &array) {
  Halo halo{{}, /*hasCorners=*/true};
  for (const GlobalArray::Dimension &dimension : array.dimensions) {
    if (!dimension.below || !dimension.above)
      return std::nullopt;
    halo.dimensions.push_back(dimension.hasFullShadow
                                  ? Halo::Sides{Halo::all, Halo::all}
                                  : Halo::Sides{*dimension.below, *dimension.above});
  }
  return halo;
}

bool mayPadRows(const FileAnalysis &analysis, const GlobalArray &array) {
  ArraySet family = analysis.pointers.aliasesOf(array);
  for (ArraySet known; std::exchange(known, family) != family;)
    for (const unsigned member : known.set_bits())
      family |= analysis.pointers.aliasesOf(analysis.program.arrays[member]);
  return llvm::all_of(family.set_bits(), [&](unsigned number) {
    const GlobalArray &member = analysis.program.arrays[number];
    return !member.shadow && !member.isDistributed(member.rank() - 1) &&
           llvm::none_of(analysis.pointers.storageOf(member), [&](Pointers::Object object) {
             return analysis.pointers.hasInnerPointers(object);
           });
  });
}

Shadows inferShadows(const FileAnalysis &analysis, const std::vector<ShadowDemand> &demands,
                     Decisions &decisions, Diagnostics &diagnostics) {
  llvm::EquivalenceClasses<Pointers::Object> families;
  for (const GlobalArray &array : analysis.program.arrays) {
    families.insert(&array);
    for (const Pointers::Object object : analysis.pointers.storageOf(array))
      if (object)
        families.unionSets(&array, object);
  }
  llvm::MapVector<Pointers::Object, std::vector<const GlobalArray *>> members;
  for (const GlobalArray &array : analysis.program.arrays)
    members[families.getLeaderValue(&array)].push_back(&array);
  std::map<Pointers::Object, std::vector<const ShadowDemand *>> demandsOf;
  for (const ShadowDemand &demand : demands)
    demandsOf[families.getLeaderValue(&demand.access->array())].push_back(&demand);

  Shadows shadows;
  for (const auto &[leader, arrays] : members)
    diagnostics.attempt([&, leader = leader, &arrays = arrays] {
      Family(analysis, arrays, demandsOf[leader]).settle(shadows, decisions);
    });
  return shadows;
}

} // namespace penumbra
