#include "translator/lower/Operands.h"

#include "translator/check/ElementTypes.h"
#include "translator/check/Updates.h"
#include "translator/optimize/Reductions.h"
#include "translator/print/TokenPrinter.h"

namespace penumbra {
namespace {

using frontend::Operator;

std::string braced(const Strings &fields) { return "{" + commaSeparated(fields) + "}"; }

const char *operatorName(Operator kind) {
  static constexpr const char *names[] = {
      "XMPRT_SUM",       "XMPRT_PRODUCT",  "XMPRT_BIT_AND", "XMPRT_BIT_OR", "XMPRT_BIT_XOR",
      "XMPRT_AND",       "XMPRT_OR",       "XMPRT_MAX",     "XMPRT_MIN",    "XMPRT_FIRST_MAX",
      "XMPRT_FIRST_MIN", "XMPRT_LAST_MAX", "XMPRT_LAST_MIN"};
  static_assert(std::size(names) == static_cast<size_t>(Operator::LastMin) + 1);
  return names[static_cast<size_t>(kind)];
}

std::string subscriptValue(const Emitter &emitter, const Subscript &subscript) {
  const auto part = [&](const clang::Expr *written, const char *absent) {
    return written ? emitter.index(written) : absent;
  };
  if (!subscript.isTriplet)
    return call("XMPRT_INDEX", {emitter.index(subscript.first)});
  return call("XMPRT_TRIPLET", {part(subscript.first, "XMPRT_NONE"),
                                part(subscript.length, "XMPRT_NONE"), part(subscript.step, "1")});
}

} // namespace

std::string subscriptValue(const Emitter &emitter, const Construct &construct,
                           const frontend::Subscript &subscript) {
  if (subscript.kind == frontend::Subscript::Kind::Own)
    return "XMPRT_OWN";
  if (subscript.kind == frontend::Subscript::Kind::Index)
    return call("XMPRT_INDEX", {emitter.term(construct, *subscript.first)});
  if (!subscript.first && !subscript.bound && !subscript.step)
    return "XMPRT_ALL";
  return call("XMPRT_TRIPLET", {emitter.term(construct, subscript.first, "XMPRT_NONE"),
                                emitter.term(construct, subscript.bound, "XMPRT_NONE"),
                                emitter.term(construct, subscript.step, "1")});
}

std::string referenceValue(Emitter &emitter, const Construct &construct,
                           const frontend::Reference &reference, const Strings &subscripts) {
  const IndexSpace &space = construct.space(reference.name);
  const std::string descriptor = emitter.descriptor(space);
  const bool isRound =
      reference.subscripts && reference.subscripts->notation == frontend::Notation::Round;
  return braced({space.isTemplate ? "0" : descriptor, space.isTemplate ? descriptor : "0",
                 isRound ? "XMPRT_ROUND" : "XMPRT_SQUARE",
                 arrayLiteral("xmprt_subscript", subscripts)});
}

std::string referenceValue(Emitter &emitter, const Construct &construct,
                           const frontend::Reference &reference) {
  Strings subscripts;
  if (reference.subscripts)
    for (const frontend::Subscript &subscript : reference.subscripts->items)
      subscripts.push_back(subscriptValue(emitter, construct, subscript));
  return referenceValue(emitter, construct, reference, subscripts);
}

std::string referencePointer(Emitter &emitter, const Construct &construct,
                             const std::optional<frontend::Reference> &reference) {
  return reference ? "&(xmprt_ref)" + referenceValue(emitter, construct, *reference) : "0";
}

std::string widthsPointer(const Emitter &emitter, const Construct &construct,
                          const std::vector<frontend::Width> &widths) {
  Strings values;
  for (const frontend::Width &width : widths) {
    const std::string below = emitter.term(construct, width.below, "0");
    values.push_back(braced({below, emitter.term(construct, width.above, below),
                             !width.below     ? "XMPRT_FULL"
                             : width.periodic ? "XMPRT_PERIODIC"
                                              : "0"}));
  }
  return arrayLiteral("xmprt_width", values);
}

std::string widthsPointer(const Halo &halo) {
  Strings values;
  for (const auto &[below, above, isPeriodic] : halo.dimensions)
    values.push_back(below == Halo::all ? braced({"0", "0", "XMPRT_FULL"})
                                        : braced({std::to_string(below), std::to_string(above),
                                                  isPeriodic ? "XMPRT_PERIODIC" : "0"}));
  return arrayLiteral("xmprt_width", values);
}

std::string operandValue(Emitter &emitter, const Selection &selection, const std::string &copy) {
  const Program &program = emitter.program;
  const GlobalArray *array = selection.array;
  std::string data, type;
  Strings extents, subscripts;
  if (array) {
    data = emitter.pointer(*array, selection.base);
    type = emitter.elementType(*array);
  } else {
    const std::string base = copy.empty() ? emitter.term(selection.base) : copy;
    type = emitter.typeName(selection.element, std::string(selection.rank, '*') + base);
    data = selection.rank > 0           ? base
           : selection.base->isLValue() ? "&" + base
                                        : "&(" + type + "){" + base + "}";
    for (unsigned dimension = 0; dimension < selection.rank; dimension++)
      extents.push_back(selection.isSinglePointee && dimension == 0
                            ? "1"
                            : emitter.declaredExtent(selection.base, base, dimension));
  }
  for (const Subscript &subscript : selection.subscripts)
    subscripts.push_back(subscriptValue(emitter, subscript));
  if (!subscripts.empty())
    subscripts.resize(selection.rank, "XMPRT_ALL");
  return braced({stringLiteral(program.spell(selection.base)),
                 array ? emitter.descriptor(*array) : "0", data,
                 runtimeTypeName(program.context, selection.element), "sizeof(" + type + ")",
                 std::to_string(selection.rank), arrayLiteral("xmprt_index", extents),
                 arrayLiteral("xmprt_subscript", subscripts)});
}

ReducedVariables::ReducedVariables(Emitter &emitter, const Construct &construct,
                                   const std::vector<frontend::Reduced> &items, bool mayCopy,
                                   const Strings &orders) {
  for (const auto &[i, item] : llvm::enumerate(items))
    add(emitter, construct, item, mayCopy, orders.empty() ? "0, 0" : orders[i]);
  declareList(emitter, construct);
}

ReducedVariables::ReducedVariables(Emitter &emitter, llvm::ArrayRef<const Construct *> sharing) {
  for (const Construct *construct : sharing)
    for (const frontend::Reduced &item : reducedBy(*construct))
      add(emitter, *construct, item, /*mayCopy=*/true, "0, 0");
  declareList(emitter, *sharing.back());
}

void ReducedVariables::add(Emitter &emitter, const Construct &construct,
                           const frontend::Reduced &item, bool mayCopy, const std::string &order) {
  const Selection &value = construct.selection(item.variable);
  std::string copy;
  if (mayCopy && value.rank == 0 && item.locations.empty()) {
    const std::string variable = emitter.text(value.base);
    copy = emitter.uniqueName(item.variable.name.name.text + "_reduced");
    declared +=
        formatted("{0} {1} = 0;\n",
                  emitter.typeName(value.element.getAtomicUnqualifiedType(), variable), copy);
    copyIn += formatted("{0} = {1}; ", copy, variable);
    copyOut += formatted(" {1} = {0};", copy, variable);
  }
  Strings locations;
  for (const frontend::Variable &location : item.locations)
    locations.push_back(operandValue(emitter, construct.selection(location)));
  std::string kind = operatorName(item.kind);
  if (keepsNaN(emitter.program, construct, item))
    kind += " | XMPRT_KEEPS_NAN";
  values.push_back(
      braced({kind, operandValue(emitter, value, copy), std::to_string(locations.size()),
              arrayLiteral("xmprt_operand", locations), order}));
}

void ReducedVariables::declareList(Emitter &emitter, const Construct &construct) {
  const std::string list = emitter.uniqueName("xmp_reduced");
  declared += "const xmprt_reduced " + list + "[] = " + braced(values) + ";\n";
  arguments = {emitter.site(construct.at()), std::to_string(values.size()), list};
}

std::string ReducedVariables::callWith(llvm::StringRef function, const Strings &rest) const {
  Strings all = arguments;
  llvm::append_range(all, rest);
  return copyIn + call(function, all) + ";" + copyOut;
}

std::string sharedReductionCode(Emitter &emitter, llvm::ArrayRef<const Construct *> sharing,
                                llvm::StringRef directive, const Strings &rest) {
  if (sharing.empty())
    return "{ }";
  const ReducedVariables variables(emitter, sharing);
  return "{ " + variables.declarations() +
         variables.callWith(emitter.directiveCall(directive), rest) + " }";
}

} // namespace penumbra
