// align and shadow.
#include "translator/check/Check.h"
#include "translator/check/Selections.h"

namespace penumbra {
namespace {

using namespace clang;
using Storage = GlobalArray::Storage;

Storage storageOf(const Program &program, const Construct &construct, const Expr *name) {
  if (isa<MemberExpr>(name))
    return Storage::Member;
  const auto *variable = cast<VarDecl>(cast<DeclRefExpr>(name)->getDecl());
  if (isa<ParmVarDecl>(variable))
    return Storage::Parameter;
  if (variable->getType()->isPointerType())
    return variable->hasGlobalStorage() && variable->hasLinkage() && !construct.block
               ? Storage::SharedPointer
               : Storage::Pointer;
  const TokenIndex declared = program.tokens.indexOf(variable->getLocation());
  if (construct.block && !program.statementRange(construct.block).contains(declared))
    return Storage::Borrowed;
  return variable->hasGlobalStorage() ? Storage::Static : Storage::Automatic;
}

/// Takes the extents and the element type from the declaration.
void readType(const Program &program, GlobalArray &array) {
  QualType type = writtenType(array.named);
  do {
    array.dimensions.emplace_back().extent = constantExtent(program, type);
    type = elementOf(type);
  } while (type->isArrayType());
  array.element = type;

  const auto *name = dyn_cast<DeclRefExpr>(array.named);
  if (!name)
    return;
  const std::vector<TokenIndex> brackets = runTimeExtents(program, name->getDecl());
  for (unsigned i = 0; i < brackets.size() && i < array.rank(); i++)
    if (brackets[i] != 0)
      array.dimensions[i] = {std::nullopt, {}, 0, 0, {}, false, brackets[i]};
}

void requireAlignable(const Program &program, const Construct &construct, const GlobalArray &array,
                      TokenIndex at) {
  if (array.element->isIncompleteType() || array.element->isFunctionType())
    reject(at, "'{0}' cannot be aligned: its elements have the incomplete type '{1}'", array.name(),
           program.spell(array.element));
  if (const QualType row = elementOf(writtenType(array.named)); row->isIncompleteArrayType())
    throw Mistake{
        at,
        formatted("'{0}' cannot be aligned: its type '{1}' does not give the length of a row",
                  array.name(), program.spell(array.named->getType())),
        "",
        std::pair(program.tokens.indexOf(array.declaration->getLocation()),
                  formatted("declare it as 'T (*{0})[n]'; in a struct, n must be constant",
                            array.name()))};
  if (array.storage == Storage::Member) {
    if (construct.block)
      reject(at, "a struct member must be aligned at file scope");
    if (array.declaration->getType()->isIncompleteArrayType())
      reject(at, "aligning the flexible array member '{0}' is not implemented", array.name());
    return;
  }
  const auto *variable = cast<VarDecl>(array.declaration);
  if (variable->getTLSKind() != VarDecl::TLS_None)
    reject(at, "aligning the thread-local '{0}' is not implemented", array.name());
  if (array.storage == Storage::Borrowed && array.named->getType()->isIncompleteArrayType())
    reject(at, "'{0}' has no known extent, so it cannot be aligned inside a block", array.name());
  const VarDecl *initialised = nullptr;
  const Expr *value = array.isArrayObject() ? variable->getAnyInitializer(initialised) : nullptr;
  if (value && initialised->getTypeSourceInfo()->getType()->isIncompleteArrayType())
    reject(at, "global array '{0}' must be given its extent; an initializer does not set it",
           array.name());
  if (!program.isAllZeros(value))
    throw Mistake{at,
                  formatted("global array '{0}' must not have an initializer other than zeros; "
                            "assign its elements in a "
                            "'loop'",
                            array.name()),
                  "", std::pair(program.begin(initialised->getInit()), "the initializer is here")};
}

} // namespace

void DirectiveChecker::placeOnTemplate(const frontend::Align &align, GlobalArray &array) {
  const IndexSpace &with = requireTemplate(align.with);
  if (!with.onto)
    reject(at(align.with), "template '{0}' has not been distributed", with.name);
  if (align.templateRank != with.dimensions.size())
    reject(at(align.with), "template '{0}' has {1}, but is given {2}", with.name,
           counted(with.dimensions.size(), "dimension"), counted(align.templateRank, "subscript"));
  const bool isAllocatedHere = array.isArrayObject() && array.storage != Storage::Member;
  if (isAllocatedHere && with.needsFixing() && with.declaredBy->block == construct.block &&
      llvm::none_of(program.constructs, [&](const auto &entry) {
        const auto *fix = entry.second.template as<frontend::TemplateFix>();
        return fix && entry.first < construct.at() && &entry.second.space(fix->target) == &with;
      }))
    reject(at(align.with),
           "template '{0}' is not fixed yet, so only a pointer can be aligned with it", with.name);
  array.with = &with;

  for (auto [written, dimension] : llvm::zip_equal(align.dimensions, array.dimensions)) {
    dimension.axis = written.axis;
    if (!written.axis)
      continue;
    const IndexSpace::Dimension &along = with.dimensions[*written.axis];
    dimension.offset = written.byColon ? along.lower : integer(written.offset, 0);
    if (!dimension.offset || !along.lower || !along.size || dimension.extent.value_or(0) == 0)
      continue;
    const __int128 first = *dimension.offset, last = first + *dimension.extent - 1;
    if (first < *along.lower || last - *along.lower >= *along.size)
      reject(at(align.array.name),
             "'{0}' falls outside template '{1}': its elements go with indices {2} to {3}, but the "
             "template runs from {4} to {5}",
             array.name(), with.name, *dimension.offset, static_cast<int64_t>(last), *along.lower,
             *along.lower + *along.size - 1);
  }
}

void DirectiveChecker::check(const frontend::Align &align) {
  const TokenIndex name = at(align.array.name);
  GlobalArray array;
  array.named = construct.operand(align.array);
  array.declaration = declarationOf(array.named);
  array.alignedBy = &construct;
  array.align = &align;
  if (!array.declaration || elementOf(array.named->getType()).isNull())
    reject(name, "'{0}' cannot be aligned: its type '{1}' is not an array or pointer",
           align.array.member.value_or(align.array.name).text,
           program.spell(array.named->getType()));
  if (const GlobalArray *earlier = program.findArray(array.declaration, construct.scope.begin))
    throw Mistake{name, formatted("'{0}' is aligned twice", array.name()), "",
                  std::pair(earlier->alignedBy->at(), "the first 'align' is here")};
  array.storage = storageOf(program, construct, array.named);
  readType(program, array);
  if (align.dimensions.size() > array.rank() && array.element->isPointerType())
    reject(name, "'{0}' is an array of pointers, not of rows; declare it as 'T (*{0})[n]'",
           array.name());
  if (align.dimensions.size() != array.rank())
    reject(name, "'{0}' has {1}, but is given {2}; write [*] for one that is not distributed",
           array.name(), counted(array.rank(), "dimension"),
           counted(align.dimensions.size(), "subscript"));
  requireAlignable(program, construct, array, name);
  placeOnTemplate(align, array);

  GlobalArray &stored = program.arrays.emplace_back(std::move(array));
  program.arraysByDeclaration[stored.declaration].push_back(&stored);
  construct.arrays[align.array.name.token] = &stored;
}

void DirectiveChecker::check(const frontend::Shadow &shadow) {
  const TokenIndex name = at(shadow.array.name);
  GlobalArray &array = globalArray(shadow.array);
  if (array.shadow)
    throw Mistake{name, formatted("'{0}' already has a shadow", array.name()), "",
                  std::pair(array.shadowedBy->at(), "the first 'shadow' is here")};
  if (array.alignedBy->block != construct.block)
    throw Mistake{
        name,
        formatted("the 'shadow' of '{0}' must be in the same scope as its 'align'", array.name()),
        "", std::pair(array.alignedBy->at(), "it is aligned here")};
  if (shadow.widths.size() != array.rank())
    reject(name, "'{0}' has {1}, but is given {2}", array.name(),
           counted(array.rank(), "dimension"), counted(shadow.widths.size(), "shadow width"));
  array.shadow = &shadow;
  array.shadowedBy = &construct;

  for (const auto &[i, width] : llvm::enumerate(shadow.widths)) {
    GlobalArray::Dimension &dimension = array.dimensions[i];
    dimension.hasFullShadow = !width.below;
    dimension.below = integer(width.below, 0);
    dimension.above = integer(width.above, dimension.below);
    const int64_t below = dimension.below.value_or(0), above = dimension.above.value_or(0);
    if (below < 0 || above < 0)
      reject(at(width.span), "the shadow width {0} is negative", std::min(below, above));
    if ((below > 0 || above > 0) && array.axisOf(i) && array.axisOf(i)->isCyclic())
      reject(at(width.span),
             "this dimension of '{0}' is cyclic, so its shadow must be 0 or the full shadow '*'",
             array.name());
  }
}

} // namespace penumbra
