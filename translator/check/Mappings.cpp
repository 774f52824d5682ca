// nodes, template, distribute, template_fix and static_desc.
#include "translator/check/Check.h"
#include "translator/check/Selections.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {

using frontend::Notation;
using FormatKind = frontend::Format::Kind;

IndexSpace &DirectiveChecker::declare(const frontend::Name &name, bool isTemplate, size_t rank) {
  const IndexSpace *earlier = program.findSpace(name.text, construct.scope.begin);
  if (earlier && earlier->declaredBy->block == construct.block)
    throw Mistake{at(name), formatted("'{0}' is declared twice in this scope", name.text), "",
                  std::pair(earlier->nameToken, "the first declaration is here")};
  IndexSpace &declared = program.spaces.emplace_back();
  declared.isTemplate = isTemplate;
  declared.name = name.text;
  declared.nameToken = at(name);
  declared.declaredBy = &construct;
  declared.dimensions.resize(rank);
  program.spacesByName[name.text].push_back(&declared);
  construct.spaces[name.token] = &declared;
  return declared;
}

void DirectiveChecker::check(const frontend::Nodes &nodes) {
  if (nodes.reference && nodes.reference->name.text == nodes.name.text)
    reject(at(nodes.reference->name), "node array '{0}' is defined from itself", nodes.name.text);
  reference(nodes.reference);
  IndexSpace &declared = declare(nodes.name, false, nodes.sizes.items.size());
  for (auto [size, dimension] : llvm::zip_equal(nodes.sizes.items, declared.dimensions)) {
    dimension.size = integer(size);
    if (dimension.size.value_or(1) < 1)
      reject(at(*size), "node array '{0}' has size {1}, but a size must be at least 1",
             declared.name, *dimension.size);
    if (dimension.size > std::numeric_limits<int>::max())
      reject(at(*size), "node array '{0}' has size {1}, which is more than MPI can number",
             declared.name, *dimension.size);
  }
}

void DirectiveChecker::extents(const frontend::Dimensions<frontend::TemplateExtent> &extents,
                               IndexSpace &target) {
  const bool isRound = extents.notation == Notation::Round;
  for (auto [extent, dimension] : llvm::zip_equal(extents.items, target.dimensions)) {
    dimension.lower = integer(extent.first, isRound ? 1 : 0);
    dimension.size = integer(extent.bound);
    if (isRound && dimension.size)
      dimension.size =
          dimension.lower ? llvm::checkedSub(*dimension.size, *dimension.lower - 1) : std::nullopt;
    if (dimension.size.value_or(0) < 0)
      reject(at(*extent.bound), "template '{0}' has the negative size {1}", target.name,
             *dimension.size);
  }
}

void DirectiveChecker::check(const frontend::Template &declared) {
  IndexSpace &target = declare(declared.name, true, declared.extents.items.size());
  target.defersShape = !declared.extents.items.front().bound;
  if (!target.defersShape)
    extents(declared.extents, target);
}

void DirectiveChecker::map(frontend::Expr span, Constant nodes) {
  const clang::Expr *map = construct.operand(span);
  const clang::QualType type = map->IgnoreParenImpCasts()->getType();
  const clang::QualType entry = elementOf(type);
  if (entry.isNull() || !entry->isIntegerType())
    reject(at(span), "a gblock map must be an array of integers or a pointer to them, not '{0}'",
           program.spell(type));
  if (program.findArray(map))
    reject(at(span), "a gblock map must not be a global array");
  const Constant length = constantExtent(program, type);
  if (length && nodes && *length < *nodes)
    reject(at(span), "the gblock map has {0} entries, but there are {1} nodes", *length, *nodes);
}

void DirectiveChecker::formats(const frontend::Dimensions<frontend::Format> &formats,
                               IndexSpace &target, const IndexSpace &onto) {
  if (formats.items.size() != target.dimensions.size())
    reject(at(formats.span), "template '{0}' has {1}, but is given {2}", target.name,
           counted(target.dimensions.size(), "dimension"), counted(formats.items.size(), "format"));
  const size_t distributed = llvm::count_if(formats.items, [](const frontend::Format &format) {
    return format.kind != FormatKind::Whole;
  });
  if (distributed != onto.dimensions.size())
    reject(at(formats.span), "the formats distribute {0}, but node array '{1}' has {2}",
           counted(distributed, "dimension"), onto.name, onto.dimensions.size());

  auto nodes = onto.dimensions.begin();
  for (auto [format, dimension] : llvm::zip_equal(formats.items, target.dimensions)) {
    dimension.format = format.kind;
    if (format.kind == FormatKind::Whole)
      continue;
    const Constant count = nodes++->size;
    if (format.kind == FormatKind::Gblock) {
      dimension.defersMap = !format.argument;
      if (format.argument)
        map(*format.argument, count);
      continue;
    }
    const Constant width =
        integer(format.argument, dimension.isCyclic() ? Constant(1) : std::nullopt);
    if (width.value_or(1) < 1)
      reject(at(format.span), "the block width is {0}, but must be at least 1", *width);
    if (dimension.isCyclic())
      dimension.width = width;
    else if (width && count && dimension.size && __int128{*width} * *count < *dimension.size)
      reject(at(format.span), "block({0}) on {1} cannot hold the {2} indices of '{3}'", *width,
             counted(*count, "node"), *dimension.size, target.name);
  }
}

void DirectiveChecker::check(const frontend::Distribute &distribute) {
  IndexSpace &target = requireTemplate(distribute.target);
  const IndexSpace &onto = space(distribute.onto);
  if (onto.isTemplate)
    reject(at(distribute.onto), "'{0}' is a template, but 'onto' needs a node array", onto.name);
  if (target.onto)
    reject(at(distribute.target), "template '{0}' is distributed twice", target.name);
  if (target.declaredBy->block != construct.block)
    throw Mistake{
        at(distribute.target),
        formatted("'distribute' must be in the same scope as template '{0}'", target.name), "",
        std::pair(target.nameToken, "the template is declared here")};
  formats(distribute.formats, target, onto);
  target.onto = &onto;
}

void DirectiveChecker::check(const frontend::TemplateFix &fix) {
  const IndexSpace &target = requireTemplate(fix.target);
  const TokenIndex name = at(fix.target);
  if (!target.onto)
    reject(name, "template '{0}' has not been distributed", target.name);
  if (!target.needsFixing())
    reject(name, "template '{0}' is already fixed: neither its shape nor a map is deferred",
           target.name);
  if (target.defersShape && !(fix.extents && fix.extents->items.front().bound))
    reject(name, "the shape of template '{0}' is deferred, and must be given here", target.name);

  IndexSpace fixed = target;
  if (fix.extents) {
    if (fix.extents->items.size() != target.dimensions.size())
      reject(at(fix.extents->span), "template '{0}' has {1}, but is given {2}", target.name,
             counted(target.dimensions.size(), "dimension"), fix.extents->items.size());
    extents(*fix.extents, fixed);
  }
  if (fix.formats)
    formats(*fix.formats, fixed, *target.onto);
  for (auto [before, after] : llvm::zip_equal(target.dimensions, fixed.dimensions)) {
    if (before.format != after.format ||
        (before.width && after.width && before.width != after.width))
      reject(name, "the formats differ from those that 'distribute' gave template '{0}'",
             target.name);
    if (before.defersMap && after.defersMap)
      reject(name, "a gblock map of template '{0}' is deferred, and must be given here",
             target.name);
  }
  construct.fixedShape = std::move(fixed.dimensions);
}

// A hint that descriptors may be kept. Making them again is cheap, so only the name is checked.
void DirectiveChecker::check(const frontend::StaticDesc &hint) {
  if (!program.findSpace(hint.name.text, construct.at()) &&
      !program.syntax.alignedNames.contains(hint.name.text))
    reject(at(hint.name), "'{0}' is not a node array, template or global array", hint.name.text);
}

} // namespace penumbra
