// Declarative directives. A plain one is read as a combined one with a single attribute.
#include "frontend/Alignment.h"
#include "frontend/Tree.h"

#include <fmt/core.h>

#include <set>

namespace penumbra::frontend {
namespace {

struct Attributes {
  std::set<std::string> names;
  Grammar::ShapeContext *shape = nullptr;
  Grammar::DistributionContext *distribution = nullptr;
  Grammar::AlignmentContext *alignment = nullptr;
  Grammar::ShadowWidthsContext *shadow = nullptr;

  bool has(const char *name) const { return names.count(name) != 0; }
};

struct Item {
  Grammar::ArrayNameContext *name;
  Grammar::ShapeContext *shape;
};

/// Empty for `static_desc`, which applies to anything.
std::string_view subjectOf(std::string_view attribute) {
  if (attribute == "nodes")
    return "node arrays";
  if (attribute == "template" || attribute == "distribute")
    return "templates";
  return attribute == "static_desc" ? "" : "arrays";
}

void addAttribute(Attributes &attributes, Grammar::AttributeContext *tree) {
  const std::string name = keywordOf(tree);
  if (attributes.names.count(name) != 0)
    fail(tokenOf(tree), fmt::format("the '{}' attribute is given twice", name));
  for (const std::string &other : attributes.names)
    if (!subjectOf(name).empty() && !subjectOf(other).empty() &&
        subjectOf(name) != subjectOf(other))
      fail(tokenOf(tree), fmt::format("'{}' applies to {} but '{}' to {}", name, subjectOf(name),
                                      other, subjectOf(other)));
  attributes.names.insert(name);
  if (tree->shape())
    attributes.shape = tree->shape();
  if (tree->distribution())
    attributes.distribution = tree->distribution();
  if (tree->alignment())
    attributes.alignment = tree->alignment();
  if (tree->shadowWidths())
    attributes.shadow = tree->shadowWidths();
}

Nodes readNodes(const Name &name, Grammar::ShapeContext *shape) {
  Nodes nodes;
  nodes.name = name;
  const Dimensions<Subscript> sizes = readSubscripts(shape->subscripts());
  nodes.sizes = {{}, sizes.notation, sizes.span};
  unsigned stars = 0;
  for (const Subscript &size : sizes.items) {
    if (size.kind == Subscript::Kind::Triplet)
      fail(size.span.begin, "a dimension of a node array needs a size or '*', not a range");
    if (size.kind == Subscript::Kind::Own && ++stars > 1 && shape->source())
      fail(size.span.begin,
           "only a node array over the entire node set may have several '*' sizes");
    nodes.sizes.items.push_back(size.first);
  }
  if (!shape->source())
    return nodes;

  nodes.source = Nodes::Source::Executing;
  if (Grammar::ReferenceContext *reference = shape->source()->reference()) {
    if (firstWord(reference).text == name.text)
      fail(tokenOf(reference), fmt::format("node array '{}' is defined from itself", name.text));
    nodes.source = Nodes::Source::Reference;
    nodes.reference = readReference(reference);
  }
  return nodes;
}

Template readTemplate(const Name &name, Grammar::ShapeContext *shape) {
  if (shape->equals)
    fail(shape->equals->getTokenIndex(), "only a node array can be defined with '='");
  return {name, readExtents(shape->subscripts())};
}

Align readAlign(const ArrayName &array, Grammar::AlignmentContext *tree,
                const std::vector<Token> &tokens) {
  // A C array has one order of dimensions, whichever brackets a combined directive puts them in.
  Dimensions<Subscript> sources = readSubscripts(tree->sources);
  if (sources.notation == Notation::Round)
    std::reverse(sources.items.begin(), sources.items.end());
  const Dimensions<Subscript> targets = readSubscripts(tree->targets);
  return {array, pairDimensions(sources, targets, tokens), firstWord(tree->name()),
          static_cast<unsigned>(targets.items.size())};
}

/// Null unless the directive declares the item.
Grammar::ShapeContext *shapeOf(const Item &item, const Attributes &attributes) {
  const std::string name = spelling(readArrayName(item.name));
  const bool declares = attributes.has("nodes") || attributes.has("template");
  if (item.shape && !declares)
    fail(tokenOf(item.shape),
         fmt::format("'{}' cannot be given a shape here: the directive does not declare it", name));
  if (item.shape && attributes.shape)
    fail(tokenOf(item.shape), fmt::format("the shape of '{}' is given twice", name));
  if (declares && !item.shape && !attributes.shape)
    fail(spanOf(item.name).end, fmt::format("expected the shape of '{}', in '[' or '('", name));
  return item.shape ? item.shape : attributes.shape;
}

void spellOut(const Item &item, const Attributes &attributes, const std::vector<Token> &tokens,
              Declarations &declarations) {
  const ArrayName array = readArrayName(item.name);
  if (array.member &&
      (attributes.has("static_desc") || !(attributes.alignment || attributes.shadow)))
    fail(array.member->token, "only 'align' and 'shadow' apply to a member of a struct");

  auto &out = declarations.items;
  Grammar::ShapeContext *shape = shapeOf(item, attributes);
  if (attributes.has("nodes"))
    out.emplace_back(readNodes(array.name, shape));
  if (attributes.has("template"))
    out.emplace_back(readTemplate(array.name, shape));
  if (Grammar::DistributionContext *tree = attributes.distribution)
    out.emplace_back(Distribute{array.name, readFormats(tree->formats()), firstWord(tree->name())});
  if (attributes.alignment)
    out.emplace_back(readAlign(array, attributes.alignment, tokens));
  if (attributes.shadow)
    out.emplace_back(Shadow{array, readWidths(attributes.shadow->width(), WidthsOf::Shadow)});
  if (attributes.has("static_desc"))
    out.emplace_back(StaticDesc{array.name});
}

Declarations spellOut(const std::vector<Grammar::ItemContext *> &items,
                      const Attributes &attributes, const std::vector<Token> &tokens) {
  Declarations declarations;
  std::set<std::string> names;
  for (Grammar::ItemContext *item : items) {
    const std::string name = spelling(readArrayName(item->arrayName()));
    if (!names.insert(name).second)
      fail(tokenOf(item), fmt::format("'{}' is named twice", name));
    spellOut({item->arrayName(), item->shape()}, attributes, tokens, declarations);
  }
  return declarations;
}

void requireSquare(const Tree *list) {
  if (list && list->start->getText() == "(")
    fail(tokenOf(list), "the dimensions of a C array take square brackets");
}

} // namespace

Declarations readDeclaration(Grammar::DeclarationContext *tree, const std::vector<Token> &tokens) {
  const Attributes attributes{
      {keywordOf(tree)}, nullptr, tree->distribution(), tree->alignment(), tree->shadowWidths()};
  if (!tree->arrayName())
    return spellOut(tree->item(), attributes, tokens);

  requireSquare(tree->alignment());
  requireSquare(tree->shadowWidths());
  Declarations declarations;
  spellOut({tree->arrayName(), nullptr}, attributes, tokens, declarations);
  return declarations;
}

Declarations readCombination(Grammar::CombinationContext *tree, const std::vector<Token> &tokens) {
  Attributes attributes;
  for (Grammar::AttributeContext *attribute : tree->attribute())
    addAttribute(attributes, attribute);
  return spellOut(tree->item(), attributes, tokens);
}

} // namespace penumbra::frontend
