#include "translator/optimize/DeepHalos.h"

#include "translator/analysis/Definitions.h"
#include "translator/analysis/Dependences.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopExits.h"
#include "translator/check/LoopShape.h"
#include "translator/optimize/Needs.h"

#include "llvm/ADT/Sequence.h"

namespace penumbra {
namespace {

using namespace clang;

/// Beyond these, a rim costs more than the messages that it saves.
constexpr int64_t mostLayersOfStep = 4, mostCellElements = 1 << 16;

/// Whether the array's shadow can grow at run time with no code noticing.
bool hasPrivateLayout(const FileAnalysis &analysis, const GlobalArray &array) {
  using Storage = GlobalArray::Storage;
  const Pointers &pointers = analysis.pointers;
  const auto isOurs = [&](Pointers::Object object) {
    return object && !pointers.plainUseOf(object) &&
           (object == &array || pointers.isDistributed(object));
  };
  const auto isOnSameTemplate = [&](unsigned alias) {
    return analysis.program.arrays[alias].with == array.with;
  };
  const ArraySet aliases = pointers.aliasesOf(array);
  return !array.shadow && !array.declaration->isExternallyVisible() &&
         !llvm::is_contained({Storage::Borrowed, Storage::SharedPointer, Storage::Member},
                             array.storage) &&
         llvm::none_of(array.dimensions, std::mem_fn(&GlobalArray::Dimension::hasFullShadow)) &&
         llvm::all_of(pointers.storageOf(array), isOurs) &&
         llvm::all_of(aliases.set_bits(), isOnSameTemplate);
}

/// All of a template's arrays grow alike, so those that share a layout still do. Absent if one of
/// them cannot.
std::optional<int64_t> cellElementsOf(const FileAnalysis &analysis, const IndexSpace &space) {
  if (space.needsFixing() ||
      llvm::any_of(space.dimensions, std::mem_fn(&IndexSpace::Dimension::isCyclic)))
    return std::nullopt;
  const HaloManagement management(analysis);
  int64_t most = 1;
  for (const GlobalArray &array : analysis.program.arrays) {
    if (array.with != &space)
      continue;
    if (!hasPrivateLayout(analysis, array) || management.reductions.count(&array) != 0 ||
        !management.inferred[analysis.pointers.numberOf(array)])
      return std::nullopt;
    int64_t elements = 1;
    for (const GlobalArray::Dimension &dimension : array.dimensions) {
      if (dimension.axis)
        continue;
      if (!dimension.extent || *dimension.extent > mostCellElements / elements)
        return std::nullopt;
      elements *= std::max<int64_t>(*dimension.extent, 1);
    }
    most = std::max(most, elements);
  }
  return most;
}

/// The variable that a number is, or is a member of.
const VarDecl *holderOf(const Expr *lvalue) {
  const auto *member = dyn_cast<MemberExpr>(lvalue->IgnoreParens());
  return !member ? variableOf(lvalue) : member->isArrow() ? nullptr : holderOf(member->getBase());
}

class DeepLoopFinder {
public:
  DeepLoopFinder(const FileAnalysis &analysis, const Decisions &decisions, const ForStmt *loop)
      : analysis(analysis), program(analysis.program), decisions(decisions),
        step(program.statementRange(loop->getBody())), deep{loop, nullptr, 0, {}, {}} {}

  bool find() {
    const ForStmt *loop = deep.loop;
    const auto *block = dyn_cast<CompoundStmt>(loop->getBody());
    if (!block || program.index.contains<LabelStmt, SwitchCase>(loop) ||
        analysis.calls.mayRunInThreads(loop) || !addPlainCode(loop->getCond()) ||
        !addPlainCode(loop->getInc()))
      return false;
    for (const Stmt *statement : block->body()) {
      const Construct *construct = program.constructAt(statement);
      if (!(construct ? addNest(*construct) : addPlainCode(statement)))
        return false;
    }
    return deep.layers > 0 && deep.layers <= mostLayersOfStep &&
           llvm::all_of(deep.fields, [&](const Field &field) { return isExchangeable(field); });
  }

  const DeepLoop &result() const { return deep; }
  const std::map<TokenIndex, int64_t> &layersByNest() const { return layers; }

private:
  bool isOfStep(const ValueDecl *declaration) const {
    return step.contains(program.tokens.indexOf(declaration->getLocation()));
  }

  /// The copies of a replicated array may differ.
  bool isExchangeable(const Field &field) const {
    const GlobalArray &array = *field.array;
    const auto distributed =
        llvm::count_if(llvm::seq(array.rank()), [&](unsigned d) { return array.isDistributed(d); });
    return array.with == deep.on && !isOfStep(array.declaration) &&
           distributed == llvm::count_if(deep.on->dimensions,
                                         std::mem_fn(&IndexSpace::Dimension::isDistributed));
  }

  void addField(const GlobalArray *array, const Expr *name) {
    if (llvm::none_of(deep.fields, [&](const Field &field) { return field.array == array; }))
      deep.fields.push_back({array, name});
  }

  /// Returns false unless it is a number that can be named at the top of the step, or a constant.
  bool addLoad(const Expr *lvalue) {
    const VarDecl *root = rootVariable(lvalue);
    if (root && root->hasGlobalStorage() && root->getType().isConstant(program.context))
      return true;
    const VarDecl *variable = holderOf(lvalue);
    const QualType type = lvalue->getType();
    if (!variable || type.isVolatileQualified() ||
        !program.statementRange(deep.loop).contains(program.begin(lvalue)))
      return false;
    if (isOfStep(variable))
      return variable->hasLocalStorage();
    if (!type->isArithmeticType() || lvalue->refersToBitField())
      return false;
    const bool isSetInStep = variableOf(lvalue) && analysis.effects.isPrivate(variable) &&
                             isSetBefore(program, lvalue->IgnoreParens(), step);
    if (const std::string text = program.spell(lvalue);
        !isSetInStep && !llvm::is_contained(deep.scalars, text))
      deep.scalars.push_back(text);
    return true;
  }

  /// It may count, and swap the loop's pointers among themselves.
  bool addPlainCode(const Stmt *code) {
    if (!code)
      return true;
    if (!program.index.jumpsBelow(code).empty() || analysis.effects.hasOpaqueCall(code))
      return false;
    for (const Stmt *node : program.index.below(code)) {
      const auto *call = dyn_cast<CallExpr>(node);
      const auto *name = dyn_cast<DeclRefExpr>(node);
      const Expr *target = storeTarget(node);
      const auto *address = dyn_cast<UnaryOperator>(node);
      if (program.constructAt(node) || (call && analysis.effects.definitionOf(call)) ||
          (target && !variableOf(target)) || (address && address->getOpcode() == UO_AddrOf))
        return false;
      if (const GlobalArray *array = name ? program.findArray(name) : nullptr)
        addField(array, name);
    }
    return llvm::all_of(analysis.effects.loads(code),
                        [&](const Expr *load) { return !readsPlainly(load) || addLoad(load); });
  }

  /// False for an aligned pointer, and for the left side of `=`.
  bool readsPlainly(const Expr *lvalue) const {
    const auto *user = dyn_cast_or_null<BinaryOperator>(program.index.user(lvalue));
    return !program.findArray(lvalue) &&
           !(user && user->getOpcode() == BO_Assign && user->getLHS()->IgnoreParens() == lvalue);
  }

  bool addNest(const Construct &construct) {
    const auto *directive = construct.as<frontend::Loop>();
    const auto found = analysis.footprints.find(construct.at());
    if (!directive || found == analysis.footprints.end() || directive->reshape ||
        !directive->reductions.empty() || decisions.pipelines.count(construct.at()) != 0)
      return false;
    const Nest &nest = program.nests.at(construct.at());
    const Footprint &footprint = found->second;
    if (deep.on && deep.on != nest.on)
      return false;
    deep.on = nest.on;
    return followsIndices(nest) && onlyComputes(footprint) && addAccesses(footprint) &&
           addLayers(construct.at());
  }

  /// Whether each distributed axis has a subscript that a wider block can own.
  static bool followsIndices(const Nest &nest) {
    const auto &subscripts = nest.construct->as<frontend::Loop>()->on.subscripts->items;
    for (const auto &[use, subscript, along] :
         llvm::zip_equal(nest.axes, subscripts, nest.on->dimensions))
      if (use.role == Nest::Role::Varies ||
          (along.isDistributed() && (use.role == Nest::Role::Unrestricted ||
                                     subscript.kind != frontend::Subscript::Kind::Index)))
        return false;
    return true;
  }

  /// Whether more iterations change nothing but more elements.
  bool onlyComputes(const Footprint &footprint) const {
    const Construct &construct = *footprint.construct;
    const Nest &nest = program.nests.at(construct.at());
    const auto isNoticed = [&](const VarDecl *variable) {
      return analysis.isLiveAfter(construct, variable) ||
             llvm::any_of(readsBelow(program, construct.body), [&](const Expr *read) {
               return variableOf(read) == variable && !isSetBefore(program, read, construct.tokens);
             });
    };
    const auto isCarriedOrLeft = [&](const Level &level) {
      return hasOwnBreak(program, level.shape.loop) ||
             (isSplit(nest, level) && carriesVariable(level.shape.loop, construct));
    };
    return !footprint.directive && !footprint.irregularity && footprint.calls.empty() &&
           llvm::none_of(footprint.others, std::mem_fn(&OtherAccess::writes)) &&
           llvm::none_of(footprint.outerStores, isNoticed) &&
           llvm::none_of(nest.levels, isCarriedOrLeft);
  }

  bool carriesVariable(const ForStmt *loop, const Construct &construct) const {
    return program.index.any<DeclRefExpr>(construct.body, [&](const DeclRefExpr *name) {
      const VarDecl *variable = variableOf(name);
      return variable && !program.findArray(name) &&
             program.tokens.indexOf(variable->getLocation()) < program.begin(loop) &&
             carriesScalar(program, loop, variable);
    });
  }

  bool addAccesses(const Footprint &footprint) {
    for (const ArrayAccess &access : footprint.accesses) {
      const auto wraps = [&](const ArraySubscriptExpr *subscript) {
        return decisions.wrappedSubscripts.count(subscript) != 0;
      };
      if (access.isThroughPointer || access.isPassedOut ||
          llvm::any_of(access.use->subscripts, wraps) ||
          access.at->getType().isVolatileQualified() ||
          !footprint.construct->tokens.contains(program.begin(access.name->name)))
        return false;
      addField(&access.array(), access.name->name);
    }
    for (const OtherAccess &other : footprint.others)
      if (other.isArgument || !addLoad(other.expression))
        return false;
    return llvm::all_of(analysis.effects.loads(footprint.construct->marker), [&](const Expr *load) {
      return !holderOf(load) || !readsPlainly(load) || addLoad(load);
    });
  }

  bool addLayers(TokenIndex nest) {
    int64_t &most = layers[nest];
    if (const auto found = decisions.exchanges.find(nest); found != decisions.exchanges.end())
      for (const HaloUpdate &update : found->second.updates)
        for (const Halo::Sides &sides : update.halo->dimensions) {
          if (sides.isPeriodic || std::max(sides.below, sides.above) > mostLayersOfStep)
            return false;
          most = std::max({most, sides.below, sides.above});
        }
    deep.layers += most;
    return true;
  }

  const FileAnalysis &analysis;
  const Program &program;
  const Decisions &decisions;
  const TokenRange step;
  DeepLoop deep;
  std::map<TokenIndex, int64_t> layers;
};

} // namespace

void findDeepLoops(const FileAnalysis &analysis, Decisions &decisions) {
  const Program &program = analysis.program;
  std::set<const ForStmt *> seen;
  for (const auto &[at, exchange] : decisions.exchanges) {
    const auto *loop = program.index.enclosing<ForStmt>(program.constructs.at(at).marker);
    if (!loop || !seen.insert(loop).second)
      continue;
    DeepLoopFinder finder(analysis, decisions, loop);
    const DeepLoop &deep = finder.result();
    const std::optional<int64_t> cellElements =
        finder.find() ? cellElementsOf(analysis, *deep.on) : std::nullopt;
    if (!cellElements)
      continue;
    decisions.deepLoops.push_back(deep);
    decisions.rimLayersUsed.insert(finder.layersByNest().begin(), finder.layersByNest().end());
    RimRoom &room = decisions.rimRooms[deep.on];
    room = {std::max(room.layers, deep.layers), *cellElements};
    decisions.remarks.insert({program.begin(loop),
                              "between hosts, this loop exchanges a deeper halo every few steps "
                              "where that measures faster"});
  }
}

} // namespace penumbra
