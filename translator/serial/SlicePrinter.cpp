#include "translator/serial/SlicePrinter.h"

namespace penumbra {

using namespace clang;

std::string SlicePrinter::pointerTo(const FunctionDecl *function) {
  const auto [known, isNew] =
      pointers.try_emplace(function, "xmp_slice_of_" + function->getName().str());
  const std::string name = function->getName().str();
  if (!isNew)
    return known->second;
  if (!function->doesThisDeclarationHaveABody()) {
    emitter.epilogue += penumbra::call("XMPRT_SLICE_OF", {name, "XMPRT_WEAK", "0"}) + "\n";
    return known->second;
  }
  const std::string slice = print(slices.ofFunction(function), "xmp_slice_for_" + name);
  if (function->isExternallyVisible() && !function->isInlined())
    emitter.epilogue += penumbra::call("XMPRT_SLICE_OF", {name, "", "&" + slice}) + "\n";
  else
    emitter.epilogue +=
        formatted("static const xmprt_slice *const {0} = &{1};\n", known->second, slice);
  return known->second;
}

void SlicePrinter::exportFunction(const FunctionDecl *function) {
  try {
    slices.ofFunction(function);
  } catch (const Mistake &) {
    return;
  }
  pointerTo(function);
}

std::string SlicePrinter::print(const Slice &slice, const std::string &stem) {
  Strings addresses, code;
  for (const auto &address : slice.addresses)
    addresses.push_back(address.index() == 0 ? std::get<0>(address)
                                             : "&" + pointerTo(std::get<1>(address)));
  for (const auto &[operation, target, left, right, value] : slice.code)
    code.push_back("{" +
                   formatted("{0},{1},{2},{3},{4}", operation, target, left, right,
                             value == INT64_MIN ? "XMPRT_NONE" : std::to_string(value)) +
                   "}");
  const std::string name = emitter.uniqueName(stem);
  emitter.epilogue +=
      "static const xmprt_slice " + name + " = {" +
      commaSeparated({std::to_string(slice.resultCount), std::to_string(slice.parameterCount),
                      std::to_string(slice.registerCount), std::to_string(code.size()),
                      slice.hasPointersInGaps ? "1" : "0",
                      arrayLiteral("const xmprt_instruction", code),
                      arrayLiteral("const volatile void *const", addresses)}) +
      "};\n";
  return name;
}

} // namespace penumbra
