// The C text of the runtime's argument structs.
#pragma once

#include "translator/lower/Emitter.h"
#include "translator/optimize/Halo.h"

namespace penumbra {

/// An xmprt_subscript's initialiser.
std::string subscriptValue(const Emitter &emitter, const Construct &construct,
                           const frontend::Subscript &subscript);

/// An xmprt_ref's initialiser. `subscripts` stand in for those that were written.
std::string referenceValue(Emitter &emitter, const Construct &construct,
                           const frontend::Reference &reference, const Strings &subscripts);
std::string referenceValue(Emitter &emitter, const Construct &construct,
                           const frontend::Reference &reference);
/// A pointer to an xmprt_ref, or null.
std::string referencePointer(Emitter &emitter, const Construct &construct,
                             const std::optional<frontend::Reference> &reference);

/// An array of xmprt_width, or null.
std::string widthsPointer(const Emitter &emitter, const Construct &construct,
                          const std::vector<frontend::Width> &widths);
std::string widthsPointer(const Halo &halo);

/// An xmprt_operand's initialiser. A scalar that is given a `copy` travels through that variable.
std::string operandValue(Emitter &emitter, const Selection &selection,
                         const std::string &copy = "");

/// The variables of a reduction as an array of xmprt_reduced.
///
/// A scalar is reduced in a copy where that is allowed: taking its address would make the C
/// compiler keep it in memory throughout the loop that sums it.
class ReducedVariables {
public:
  /// `orders` holds, for each item of a loop, its `depth, when` fields.
  ReducedVariables(Emitter &emitter, const Construct &construct,
                   const std::vector<frontend::Reduced> &items, bool mayCopy,
                   const Strings &orders = {});
  /// All the scalars of these directives or clauses, at the place of the last.
  ReducedVariables(Emitter &emitter, llvm::ArrayRef<const Construct *> sharing);

  const std::string &declarations() const { return declared; }
  /// `function(site, count, items, rest...);` with the copying around it.
  std::string callWith(llvm::StringRef function, const Strings &rest) const;

private:
  void add(Emitter &emitter, const Construct &construct, const frontend::Reduced &item,
           bool mayCopy, const std::string &order);
  void declareList(Emitter &emitter, const Construct &construct);

  std::string declared, copyIn, copyOut;
  Strings values, arguments;
};

/// One call of the runtime's `directive` for all those reductions. An empty block if there are
/// none.
std::string sharedReductionCode(Emitter &emitter, llvm::ArrayRef<const Construct *> sharing,
                                llvm::StringRef directive, const Strings &rest);

} // namespace penumbra
