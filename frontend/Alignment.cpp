#include "frontend/Alignment.h"

#include "frontend/Mistakes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace penumbra::frontend {
namespace {

bool isOneOf(const Token &token, std::initializer_list<std::string_view> spellings) {
  return std::find(spellings.begin(), spellings.end(), token.spelling) != spellings.end();
}

bool isColon(const Subscript &subscript) {
  return subscript.kind == Subscript::Kind::Triplet &&
         subscript.span.end == subscript.span.begin + 1;
}

class Pairing {
public:
  Pairing(const std::vector<Token> &tokens, size_t rank) : tokens(tokens), dimensions(rank) {}

  void addSource(const Subscript &source, size_t dimension) {
    if (source.kind == Subscript::Kind::Own)
      return;
    if (isColon(source)) {
      sourceColons.push_back(dimension);
      return;
    }
    const unsigned at = source.span.begin;
    if (!tokens[at].isWord || source.span.end != at + 1)
      fail(at, "expected a dummy name, '*' or ':' as a subscript of the array");
    if (!dummies.emplace(tokens[at].spelling, dimension).second)
      fail(at, fmt::format("dummy '{}' appears twice in the array's list", tokens[at].spelling));
  }

  void addTarget(const Subscript &target, unsigned axis) {
    if (isColon(target))
      targetColons.push_back(axis);
    else if (target.kind != Subscript::Kind::Own)
      pairByDummy(target, axis);
  }

  std::vector<AlignedDimension> finish(unsigned targetsToken) {
    if (sourceColons.size() != targetColons.size())
      fail(targetsToken, fmt::format("the array's list has {} ':' but the template's has {}",
                                     sourceColons.size(), targetColons.size()));
    for (size_t i = 0; i < sourceColons.size(); ++i)
      dimensions[sourceColons[i]] = {targetColons[i], std::nullopt, true};
    return dimensions;
  }

private:
  void pairByDummy(const Subscript &target, unsigned axis) {
    constexpr const char *forms = "a subscript of the template must be 'dummy', 'dummy + offset', "
                                  "'dummy - offset', '*' or ':'";
    const unsigned at = target.span.begin;
    const std::string &name = tokens[at].spelling;
    if (target.kind != Subscript::Kind::Index || !tokens[at].isWord)
      fail(at, forms);
    const auto dummy = dummies.find(name);
    if (dummy == dummies.end())
      fail(at, fmt::format("'{}' is not a dummy of the array's list", name));
    AlignedDimension &dimension = dimensions[dummy->second];
    if (dimension.axis)
      fail(at, fmt::format("dummy '{}' appears twice in the template's list", name));
    dimension.axis = axis;

    const Expr offset{at + 1, target.span.end};
    if (offset.begin == offset.end)
      return;
    if (!isOneOf(tokens[offset.begin], {"+", "-"}))
      fail(offset.begin, forms);
    checkOffset(offset);
    dimension.offset = offset;
  }

  void checkOffset(Expr offset) const {
    if (offset.end == offset.begin + 1)
      fail(offset.end, fmt::format("expected an offset after '{}'", tokens[offset.begin].spelling));
    int depth = 0;
    for (unsigned at = offset.begin + 1; at < offset.end; ++at) {
      const Token &token = tokens[at];
      if (dummies.count(token.spelling) != 0 && !isOneOf(tokens[at - 1], {".", "->"}))
        fail(at, fmt::format("dummy '{}' cannot be used in an offset", token.spelling));
      if (isOneOf(token, {"(", "[", "{"}))
        ++depth;
      else if (isOneOf(token, {")", "]", "}"}))
        --depth;
      // C reads `i + 1 << k` as `(i + 1) << k`, which is no offset at all.
      else if (depth == 0 && isOneOf(token, {"<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "^",
                                             "|", "&&", "||", "?", "="}))
        fail(at, fmt::format("'{}' would apply to the dummy too; put the offset in parentheses",
                             token.spelling));
    }
  }

  const std::vector<Token> &tokens;
  std::vector<AlignedDimension> dimensions;
  std::map<std::string, size_t> dummies;
  std::vector<size_t> sourceColons;
  std::vector<unsigned> targetColons;
};

} // namespace

std::vector<AlignedDimension> pairDimensions(const Dimensions<Subscript> &sources,
                                             const Dimensions<Subscript> &targets,
                                             const std::vector<Token> &tokens) {
  Pairing pairing(tokens, sources.items.size());
  for (size_t dimension = 0; dimension < sources.items.size(); ++dimension)
    pairing.addSource(sources.items[dimension], dimension);
  for (unsigned axis = 0; axis < targets.items.size(); ++axis)
    pairing.addTarget(targets.items[axis], axis);
  return pairing.finish(targets.span.begin);
}

} // namespace penumbra::frontend
