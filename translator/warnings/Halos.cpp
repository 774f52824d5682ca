// -Wxmp-beyond-shadow, -Wxmp-missing-reflect, -Wxmp-orthogonal-corner and -Wxmp-lost-write: a
// stencil cannot get or leave the values that the serial program does. Each needs proof, and is
// given once for an array.
#include "translator/analysis/Pointers.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopShape.h"
#include "translator/warnings/Rules.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/Sequence.h"

namespace penumbra {
namespace {

using namespace clang;

/// Whether all the code that could fill a shadow is in this file. Unlike Calls, it reads no body.
bool definesAllItCalls(const Program &program) {
  bool hasMain = false;
  for (const Decl *declaration : program.context.getTranslationUnitDecl()->decls()) {
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    if (!function || program.context.getSourceManager().isInSystemHeader(function->getLocation()) ||
        function->getName().starts_with("__") || function->getName().starts_with("xmp_") ||
        function->getBuiltinID())
      continue;
    hasMain |= function->isMain();
    if (!function->isDefined())
      return false;
  }
  return hasMain;
}

class HaloJudge {
public:
  HaloJudge(const Program &program, const Effects &effects, Diagnostics &diagnostics)
      : program(program), diagnostics(diagnostics), pointers(effects.pointers()),
        isWhole(definesAllItCalls(program)) {
    for (const auto &[at, construct] : program.constructs)
      if (const auto *reflect = construct.as<frontend::Reflect>())
        for (const frontend::ArrayName &name : reflect->arrays)
          exchanges[construct.array(name).declaration].push_back(&construct);
    for (const auto &[at, nest] : program.nests)
      stencils.emplace_back(&nest, stencilOf(program, effects, nest));
    findSelfComputedShadows();
  }

  void judge() {
    llvm::DenseSet<const GlobalArray *> warned;
    for (const auto warn : {&HaloJudge::warnIfBeyondShadow, &HaloJudge::warnIfNeverFilled,
                            &HaloJudge::warnIfWriteIsLost})
      for (const auto &[nest, stencil] : stencils)
        for (const StencilAccess &access : stencil)
          if (!access.isConditional && !warned.contains(access.use->array) &&
              (this->*warn)(*nest, access))
            warned.insert(access.use->array);
  }

private:
  /// Any write that is not known to go to an owned element may go to a shadow cell.
  void findSelfComputedShadows() {
    // A descriptor gives away the storage, through xmp_array_laddr.
    for (const DescriptorQuery &query : program.descriptorQueries)
      if (const Stmt *user = program.index.user(query.expression);
          query.array && !asCallOf(user, "xmp_malloc") && !asCallOf(user, "xmp_free"))
        selfComputed.insert(query.array->declaration);
    llvm::DenseSet<const Use *> ownElements;
    for (const auto &[nest, stencil] : stencils)
      for (const StencilAccess &access : stencil)
        if (access.isOwnElement() && !nest->construct->as<frontend::Loop>()->reshape)
          ownElements.insert(access.use);
    for (const auto &[token, use] : program.uses) {
      if (use.subscripts.size() != use.array->rank() || ownElements.contains(&use) ||
          !accessOf(program, use.subscripts.back()).writes)
        continue;
      const Stmt *marker = program.index.enclosing<IfStmt>(use.name);
      const Construct *construct = marker ? program.constructAt(marker) : nullptr;
      if (!construct || !(construct->as<frontend::Task>() || construct->as<frontend::Array>()))
        selfComputed.insert(use.array->declaration);
    }
  }

  /// Whether the loop is sure to pass the edge of a block: it takes every index of most of the
  /// template.
  bool crossesBlocks(const Nest &nest, const Level &level) const {
    const LoopShape &shape = level.shape;
    const IndexSpace::Dimension &along = nest.on->dimensions[*level.axis];
    if (!shape.isCanonical() || !isSplit(nest, level) ||
        std::abs(constantStep(program, shape).value_or(0)) != 1)
      return false;
    const Constant low = program.constant(shape.countsDown ? shape.bound : shape.first);
    const Expr *highest = shape.countsDown ? shape.first : shape.bound;
    if (const Constant high = program.constant(highest); low && high && along.size)
      return *high - *low > *along.size / 2 + 1;
    return low && program.index.any<DeclRefExpr>(highest, [&](const DeclRefExpr *name) {
      return sizesTemplate(program, *nest.on, name->getDecl()->getName());
    }) && !program.index.any<BinaryOperator>(highest, [](const BinaryOperator *op) {
      return !op->isAdditiveOp();
    });
  }

  /// How far beyond the node's block the access is sure to go; zero where that is not known.
  Reach excess(const Nest &nest, const StencilAccess &access, unsigned dimension) const {
    const auto &[level, reach] = access.dimensions[dimension];
    if (!reach || !crossesBlocks(nest, *level))
      return {};
    int64_t below = 0, above = 0;
    if (const auto &reshape = nest.construct->as<frontend::Loop>()->reshape) {
      const frontend::Width &width = reshape->widths[*level->axis];
      const Constant lower = program.constant(nest.construct->operand(*width.below));
      const Constant upper =
          program.constant(nest.construct->operand(width.above.value_or(*width.below)));
      if (!lower || !upper)
        return {};
      const bool includesPlain = reshape->kind != frontend::Reshape::Kind::Expand;
      below = includesPlain ? std::max<int64_t>(*lower, 0) : *lower;
      above = includesPlain ? std::max<int64_t>(*upper, 0) : *upper;
    }
    return {std::min<int64_t>(reach->low - below, 0), std::max<int64_t>(reach->high + above, 0)};
  }

  /// A shadow that is wide enough for every stencil, as `shadow` spells it.
  std::string neededWidths(const GlobalArray &array) const {
    std::string widths;
    for (const auto &[i, dimension] : llvm::enumerate(array.dimensions)) {
      int64_t needed = std::max(dimension.below.value_or(0), dimension.above.value_or(0));
      for (const auto &[nest, stencil] : stencils)
        for (const StencilAccess &access : stencil) {
          const Reach reach = access.use->array == &array ? excess(*nest, access, i) : Reach();
          needed = std::max({needed, -reach.low, reach.high});
        }
      const bool isCyclic = array.axisOf(i) && array.axisOf(i)->isCyclic();
      widths +=
          dimension.hasFullShadow || (isCyclic && needed > 0) ? "[*]" : formatted("[{0}]", needed);
    }
    return widths;
  }

  bool warnIfBeyondShadow(const Nest &nest, const StencilAccess &access) {
    const GlobalArray &array = *access.use->array;
    std::optional<std::pair<int64_t, int64_t>> worst; // the distance, and the shadow
    for (const auto &[i, dimension] : llvm::enumerate(array.dimensions)) {
      const Reach reach = dimension.hasFullShadow ? Reach() : excess(nest, access, i);
      if (!dimension.below || !dimension.above)
        return false;
      if (-reach.low > *dimension.below)
        worst = {-reach.low, *dimension.below};
      if (reach.high > *dimension.above)
        worst = {reach.high, *dimension.above};
    }
    if (!worst)
      return false;
    const std::string widths = neededWidths(array);
    Mistake mistake{
        program.begin(access.use->name),
        formatted("this reaches {0} beyond the node's block, but '{1}' has {2}",
                  counted(worst->first, "element"), array.name(),
                  array.shadow ? formatted("a shadow of {0}", worst->second) : "no shadow")};
    if (array.shadow) {
      const ParsedDirective &shadow = *array.shadowedBy->parsed;
      mistake.note = {shadow.token(array.shadow->widths.front().span),
                      "widen the shadow to " + widths};
      mistake.fix = {{shadow.token(array.shadow->widths.front().span) - 1,
                      shadow.tokens(array.shadow->widths.back().span).end + 1},
                     widths};
    } else {
      const std::string line = formatted("#pragma xmp shadow {0}{1}", array.name(), widths);
      mistake.note = {array.alignedBy->at(),
                      "add '" + line + "' after this, and a 'reflect' before the loop"};
      mistake.fix = {{array.alignedBy->tokens.end, array.alignedBy->tokens.end}, line + "\n"};
    }
    diagnostics.warn("xmp-beyond-shadow", mistake);
    return true;
  }

  bool warnIfNeverFilled(const Nest &nest, const StencilAccess &access) {
    const GlobalArray &array = *access.use->array;
    const auto *variable = dyn_cast<VarDecl>(array.declaration);
    const bool isOutOfOthersReach =
        variable && !variable->hasExternalFormalLinkage() && !pointers.hasOtherAccessPaths(array);
    if (!array.shadow || !access.element.reads || access.element.writes ||
        selfComputed.contains(array.declaration) || !(isWhole || isOutOfOthersReach) ||
        (pointers.hasOtherAccessPaths(array) &&
         !(exchanges.empty() && selfComputed.empty() && !callsMpi())))
      return false;
    const size_t outside = llvm::count_if(llvm::seq(array.rank()), [&](unsigned dimension) {
      return !excess(nest, access, dimension).isZero();
    });
    const std::vector<const Construct *> named = exchanges.lookup(array.declaration);
    const TokenIndex at = program.begin(access.use->name), loop = nest.construct->at();
    if (outside > 0 && named.empty()) {
      const std::string line =
          formatted("#pragma xmp reflect ({0})", program.spell(access.use->name));
      diagnostics.warn(
          "xmp-missing-reflect",
          {at,
           formatted("this reads the shadow of '{0}', which no 'reflect' ever fills", array.name()),
           "", std::pair(loop, "add '" + line + "' before the loop"),
           Mistake::Fix{{loop, loop}, line + "\n"}});
      return true;
    }
    if (outside < 2 ||
        !llvm::all_of(
            named, [](const Construct *c) { return c->as<frontend::Reflect>()->orthogonal; }))
      return false;
    TokenIndex clause = named.front()->at() + 1;
    for (TokenIndex token = clause; token < named.front()->tokens.end; token++)
      clause = StringRef(program.tokens.spelling(token)).equals_insensitive("orthogonal") ? token
                                                                                          : clause;
    diagnostics.warn(
        "xmp-orthogonal-corner",
        {at,
         formatted("this reads a corner of the shadow of '{0}', which 'orthogonal' leaves out",
                   array.name()),
         "", std::pair(clause, "remove 'orthogonal'"), Mistake::Fix{{clause, clause + 1}, ""}});
    return true;
  }

  bool warnIfWriteIsLost(const Nest &nest, const StencilAccess &access) {
    const GlobalArray &array = *access.use->array;
    if (!array.shadow || !access.element.writes || !isWhole || callsMpi() ||
        nest.construct->as<frontend::Loop>()->reshape ||
        llvm::all_of(llvm::seq(array.rank()), [&](unsigned dimension) {
          return array.dimensions[dimension].hasFullShadow ||
                 excess(nest, access, dimension).isZero();
        }))
      return false;
    for (const auto &[declaration, directives] : exchanges)
      for (const Construct *directive : directives)
        if (directive->as<frontend::Reflect>()->reduces &&
            (declaration == array.declaration || pointers.hasOtherAccessPaths(array)))
          return false;
    // A plain store may repeat what the owner computes, or be read back from the same place.
    const auto *store = dyn_cast<Expr>(program.index.user(access.element.lvalue));
    if (!store || !storeTarget(store))
      return false;
    const bool adds = reductionKindOf(program, store) == frontend::Operator::Sum;
    bool isReadByOwner = false;
    for (const auto &[other, stencil] : stencils)
      for (const StencilAccess &use : stencil)
        if (use.use->array == &array && &use != &access) {
          if (!adds && other == &nest && use.element.writes)
            return false;
          isReadByOwner |= use.element.reads && use.isOwnElement();
        }
    if (!isReadByOwner)
      return false;
    diagnostics.warn(
        "xmp-lost-write",
        {program.begin(access.use->name),
         formatted("at the edge of a node's block this writes to the shadow of '{0}', which the "
                   "owner never sees",
                   array.name()),
         "",
         std::pair(
             nest.construct->at(),
             adds
                 ? formatted(
                       "clear the shadow, and add '#pragma xmp reduce_shadow ({0})' after the loop",
                       array.name())
                 : "divide the loop by the element that it writes, as in 'loop on t[i + 1]'")});
    return true;
  }

  /// Then the program may fill its shadows by hand.
  bool callsMpi() const { return !program.syntax.calledMpiFunctions.empty(); }

  const Program &program;
  Diagnostics &diagnostics;
  const Pointers &pointers;
  const bool isWhole;
  llvm::DenseMap<const Decl *, std::vector<const Construct *>> exchanges;
  llvm::DenseSet<const Decl *> selfComputed;
  std::vector<std::pair<const Nest *, std::vector<StencilAccess>>> stencils;
};

} // namespace

void warnAboutHalos(Review &review) {
  HaloJudge(review.program, review.effects, review.diagnostics).judge();
}

} // namespace penumbra
