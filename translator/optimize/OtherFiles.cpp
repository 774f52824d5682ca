#include "translator/optimize/OtherFiles.h"

#include "translator/analysis/Stencils.h"
#include "translator/check/Selections.h"

namespace penumbra {
namespace {

using namespace clang;

class Guards {
public:
  Guards(const FileAnalysis &analysis, const HaloManagement &management, const Shadows &inferred,
         Decisions &decisions)
      : analysis(analysis), program(analysis.program), pointers(analysis.pointers),
        decisions(decisions) {
    for (const GlobalArray &array : program.arrays) {
      const auto found = inferred.find(&array);
      const std::optional<Halo> shadow =
          found != inferred.end() ? found->second : constantShadow(array);
      if (management.inferred[pointers.numberOf(array)] && !(shadow && shadow->isEmpty()))
        shadows.emplace_back(&array, shadow.value_or(Halo::whole(array.rank())).normalised());
    }
  }

  void guard(const Footprint &footprint) const {
    const Construct &stencil = *footprint.construct;
    if (stencil.as<frontend::Task>() || program.isDeviceCode(stencil.marker))
      return;
    for (const OtherAccess &other : footprint.others)
      testPointer(footprint, other);
    if (!analysis.calls.isWholeProgram() &&
        llvm::any_of(footprint.calls, [&](const CallExpr *call) {
          return analysis.calls.kindOf(call) == Calls::Kind::Unknown;
        }))
      exchangeAndWatch(footprint);
  }

  /// In the functions that another file's nest may call.
  void watchSubscripts() const {
    Calls::Functions reached;
    for (const FunctionDecl *function : analysis.calls.defined())
      if (!analysis.calls.isWholeProgram() && !program.hasDeviceDirectives &&
          analysis.calls.hasUnknownCallers(function)) {
        reached.insert(function);
        reached.set_union(analysis.calls.calledFrom(function->getBody()));
      }
    for (const auto &[array, shadow] : shadows)
      for (const auto &[token, use] : program.uses)
        if (use.array == array && use.subscripts.size() == array->rank() &&
            reached.contains(program.index.function(use.name)) && !analysis.footprintAround(token))
          watch(use, shadow);
  }

private:
  bool isExposed(const GlobalArray &array) const {
    return pointers.exposed()[pointers.numberOf(array)];
  }

  /// With a name that is valid above the stencil.
  std::optional<Field> fieldAbove(const Footprint &footprint, const GlobalArray &array) const {
    for (const ArrayAccess &access : footprint.accesses)
      if (&access.array() == &array)
        return fieldOf(access);
    const TokenIndex at = footprint.construct->at();
    const auto hides = [&](const DeclaratorDecl *other) {
      return other->getName() == array.declaration->getName() && isa<VarDecl>(other) &&
             other->getCanonicalDecl() != array.declaration &&
             other->getParentFunctionOrMethod() ==
                 program.index.function(footprint.construct->marker);
    };
    if (isa<VarDecl>(array.declaration) && array.completedBy()->scope.contains(at) &&
        (array.isArrayObject() || llvm::none_of(program.index.variablesAndFields(), hides)))
      return Field{&array, array.named};
    return std::nullopt;
  }

  /// By C's rules for the types through which an object may be accessed.
  bool mayPointAt(QualType pointer, const GlobalArray &array) const {
    if (!pointer->isPointerType())
      return false;
    const QualType type = program.context.getBaseElementType(pointer->getPointeeType());
    return type->isVoidType() || type->isCharType() || type->isVectorType() ||
           program.context.hasSameUnqualifiedType(type, array.element) ||
           (type->isIntegerType() && array.element->isIntegerType() &&
            program.context.getTypeSize(type) == program.context.getTypeSize(array.element)) ||
           (type->isArithmeticType() && !array.element->isRealType());
  }

  void testPointer(const Footprint &footprint, const OtherAccess &other) const {
    const Expr *pointer =
        other.isArgument ? other.expression->IgnoreParenImpCasts() : rootPointer(other.expression);
    const ArraySet reached = analysis.arraysOf(other);
    for (const auto &[array, shadow] : shadows) {
      if (!pointer || !reached[pointers.numberOf(*array)] ||
          !mayPointAt(pointer->getType(), *array))
        continue;
      const std::optional<Field> field = fieldAbove(footprint, *array);
      // Storage that only passes through some other function of this file is not this file's.
      if (!field && pointers.storageOf(*array).count(nullptr) != 0)
        continue;
      if (!field || other.origin.empty())
        reject(program.begin(other.expression),
               "cannot infer the halo of '{0}': this pointer may come from another file, and lead "
               "into it; make '{0}' static, or write its 'shadow' and 'reflect'",
               array->name());
      const Assumptions::Test test{
          *field, "xmprt_points_into({2}, " + other.origin + ")",
          formatted("the pointer at line {0} leads into '{1}', so its halo cannot be inferred; "
                    "subscript '{1}' itself, or write its 'shadow' and 'reflect'",
                    program.lineOf(program.begin(other.expression)), array->name())};
      std::vector<Assumptions::Test> &tests =
          decisions.assumptions[footprint.construct->at()].tests;
      if (llvm::none_of(tests, [&](const Assumptions::Test &known) {
            return known.field.array == test.field.array && known.violation == test.violation;
          }))
        tests.push_back(test);
    }
  }

  void exchangeAndWatch(const Footprint &footprint) const {
    const TokenIndex at = footprint.construct->at();
    std::vector<WatchedArray> &watched = decisions.watches[at];
    if (const auto own = decisions.exchanges.find(at); own != decisions.exchanges.end())
      for (const HaloUpdate &update : own->second.updates)
        watched.push_back({update.field});
    for (const auto &[array, shadow] : shadows) {
      const std::optional<Field> field =
          array->shadow && isExposed(*array) ? fieldAbove(footprint, *array) : std::nullopt;
      if (!field && array->shadow && isExposed(*array))
        decisions.incompleteWatches.insert(at);
      if (!field)
        continue;
      PlannedExchange &exchange = decisions.exchanges[at];
      llvm::erase_if(exchange.updates, [&, &shadow = shadow](const HaloUpdate &own) {
        return own.field.array == field->array && own.field.name == field->name &&
               shadow.covers(*own.halo);
      });
      exchange.updates.push_back({*field, nullptr, shadow});
      exchange.updates.back().mayHoldSums = exchange.updates.back().mayBeUnset = true;
      exchange.onlyIfSplit.clear();
      const auto writes = [array = array](const ArrayAccess &access) {
        return access.writes && &access.array() == array;
      };
      watched.push_back({*field, llvm::any_of(footprint.accesses, writes)});
    }
  }

  void watch(const Use &use, const Halo &shadow) const {
    const ElementAccess access = accessOf(program, use.subscripts.back());
    for (const auto &[d, sides] : llvm::enumerate(shadow.dimensions)) {
      if (sides.isEmpty() || !use.array->isDistributed(d) || use.array->axisOf(d)->isCyclic() ||
          isSection(use.subscripts[d]))
        continue;
      const auto dimension = static_cast<unsigned>(d);
      const int64_t margin = std::min<int64_t>(std::max(sides.below, sides.above), INT32_MAX);
      if (access.reads)
        decisions.watchedSubscripts.push_back({&use, dimension, false, isExposed(*use.array), 0});
      if (access.writes)
        decisions.watchedSubscripts.push_back({&use, dimension, true, true, margin});
    }
  }

  const FileAnalysis &analysis;
  const Program &program;
  const Pointers &pointers;
  Decisions &decisions;
  /// Of the arrays whose exchanges are inferred, if they are not empty.
  std::vector<std::pair<const GlobalArray *, Halo>> shadows;
};

} // namespace

void guardAgainstOtherFiles(const FileAnalysis &analysis, const HaloManagement &management,
                            const Shadows &inferred, Decisions &decisions,
                            Diagnostics &diagnostics) {
  const Guards guards(analysis, management, inferred, decisions);
  for (const auto &[at, footprint] : analysis.footprints)
    diagnostics.attempt([&, &footprint = footprint] { guards.guard(footprint); });
  guards.watchSubscripts();
}

} // namespace penumbra
