// The pieces that several directives share: names, subscripts, formats and widths.
#include "frontend/Tree.h"

#include <fmt/core.h>

namespace penumbra::frontend {
namespace {

bool isStar(const Grammar::ExprContext *tree) {
  return tree->start == tree->stop && tree->start->getText() == "*";
}

std::optional<Expr> readOptional(const Grammar::ExprContext *tree) {
  return tree ? std::optional(spanOf(tree)) : std::nullopt;
}

template <typename Item>
void checkRank(const std::vector<Item *> &items) {
  if (items.size() > maxRank)
    fail(tokenOf(items[maxRank]),
         fmt::format("{} dimensions are too many; the limit is {}", items.size(), maxRank));
}

template <typename Item, typename T>
Dimensions<T> readDimensions(const Tree *list, const std::vector<Item *> &items,
                             T (*read)(Item *)) {
  checkRank(items);
  Dimensions<T> dimensions;
  dimensions.span = spanOf(list);
  for (Item *item : items)
    dimensions.items.push_back(read(item));
  if (list->start->getText() == "(") {
    dimensions.notation = Notation::Round;
    std::reverse(dimensions.items.begin(), dimensions.items.end());
  }
  return dimensions;
}

TemplateExtent readExtent(Grammar::SubscriptContext *tree) {
  const Subscript extent = readSubscript(tree);
  if (extent.kind == Subscript::Kind::Index)
    return {std::nullopt, extent.first};
  if (extent.step)
    fail(extent.step->begin, "a dimension of a template takes no step");
  if (extent.kind == Subscript::Kind::Own || extent.first.has_value() != extent.bound.has_value())
    fail(tokenOf(tree), "a dimension of a template needs a size, two bounds, or ':' to defer it");
  return {extent.first, extent.bound};
}

Format readFormat(Grammar::FormatContext *tree) {
  Format format;
  format.span = spanOf(tree);
  if (!tree->name())
    return format;

  const std::string kind = keywordOf(tree);
  if (kind == "block")
    format.kind = Format::Kind::Block;
  else if (kind == "cyclic")
    format.kind = Format::Kind::Cyclic;
  else if (kind == "gblock")
    format.kind = Format::Kind::Gblock;
  else
    failMisspelt(firstWord(tree), fmt::format("unknown format '{}'", firstWord(tree).text),
                 {"block", "cyclic", "gblock"});

  const Grammar::ExprContext *argument = tree->expr();
  if (format.kind == Format::Kind::Gblock && !argument)
    fail(format.span.end,
         "'gblock' needs its sizes: 'gblock(sizes)', or 'gblock(*)' to defer them");
  if (!argument || !isStar(argument))
    format.argument = readOptional(argument);
  else if (format.kind != Format::Kind::Gblock)
    fail(tokenOf(argument), fmt::format("the width of '{}' cannot be deferred with '*'", kind));
  return format;
}

void checkModifier(const Name &modifier, WidthsOf place) {
  if (place == WidthsOf::Shadow)
    fail(modifier.token, fmt::format("'/{}/' does not apply to a shadow", modifier.text));
  const std::string_view allowed = place == WidthsOf::Reflect ? "periodic" : "unbound";
  if (lowerCase(modifier.text) != allowed)
    failMisspelt(modifier, fmt::format("expected '/{}/' here, not '/{}/'", allowed, modifier.text),
                 {allowed});
}

Width readWidth(Grammar::WidthContext *tree, WidthsOf place) {
  Width width;
  width.span = spanOf(tree);
  if (tree->name()) {
    checkModifier(firstWord(tree->name()), place);
    width.periodic = place == WidthsOf::Reflect;
    width.unbound = place == WidthsOf::Loop;
  }
  if (place == WidthsOf::Shadow && isStar(tree->below) && !tree->above)
    return width;
  for (const Grammar::ExprContext *side : tree->expr())
    if (isStar(side))
      fail(tokenOf(side), "expected a width; '*' stands alone, for a full shadow in 'shadow'");
  width.below = spanOf(tree->below);
  width.above = readOptional(tree->above);
  return width;
}

} // namespace

unsigned tokenOf(const Tree *tree) { return tree->start->getTokenIndex(); }

Span spanOf(const Tree *tree) {
  return {tokenOf(tree), static_cast<unsigned>(tree->stop->getTokenIndex()) + 1};
}

Name firstWord(const Tree *tree) { return {tree->start->getText(), tokenOf(tree)}; }

std::string keywordOf(const Tree *tree) { return lowerCase(tree->start->getText()); }

ArrayName readArrayName(Grammar::ArrayNameContext *tree) {
  return {firstWord(tree->base),
          tree->member ? std::optional(firstWord(tree->member)) : std::nullopt};
}

std::string spelling(const ArrayName &name) {
  return name.member ? name.name.text + "." + name.member->text : name.name.text;
}

Subscript readSubscript(Grammar::SubscriptContext *tree) {
  Subscript subscript;
  subscript.span = spanOf(tree);
  if (const Grammar::TripletContext *triplet = tree->triplet()) {
    subscript.kind = Subscript::Kind::Triplet;
    subscript.first = readOptional(tree->expr());
    subscript.bound = readOptional(triplet->bound);
    subscript.step = readOptional(triplet->step);
  } else if (isStar(tree->expr())) {
    subscript.kind = Subscript::Kind::Own;
  } else {
    subscript.first = spanOf(tree->expr());
  }
  return subscript;
}

Dimensions<Subscript> readSubscripts(Grammar::SubscriptsContext *tree) {
  return readDimensions(tree, tree->subscript(), readSubscript);
}

Reference readReference(Grammar::ReferenceContext *tree) {
  Reference reference{firstWord(tree), std::nullopt};
  if (tree->subscripts())
    reference.subscripts = readSubscripts(tree->subscripts());
  return reference;
}

Dimensions<TemplateExtent> readExtents(Grammar::SubscriptsContext *tree) {
  Dimensions<TemplateExtent> extents = readDimensions(tree, tree->subscript(), readExtent);
  for (const TemplateExtent &extent : extents.items)
    if (extent.bound.has_value() != extents.items.front().bound.has_value())
      fail(tokenOf(tree), "a deferred template needs ':' in every dimension");
  return extents;
}

Dimensions<Format> readFormats(Grammar::FormatsContext *tree) {
  Dimensions<Format> formats = readDimensions(tree, tree->format(), readFormat);
  if (std::all_of(formats.items.begin(), formats.items.end(),
                  [](const Format &format) { return format.kind == Format::Kind::Whole; }))
    fail(tokenOf(tree), "every format is '*'; at least one dimension must be distributed");
  return formats;
}

std::vector<Width> readWidths(const std::vector<Grammar::WidthContext *> &trees, WidthsOf place) {
  checkRank(trees);
  std::vector<Width> widths;
  widths.reserve(trees.size());
  for (Grammar::WidthContext *tree : trees)
    widths.push_back(readWidth(tree, place));
  return widths;
}

} // namespace penumbra::frontend
