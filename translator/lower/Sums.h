// A loop's floating-point sums, where they must not depend on the number of nodes.
//
// Under -fxmp-sums=exact, `sum = sum + a - b` becomes
//
//   (xmprt_exact_add(sum_exact, a), xmprt_exact_add(sum_exact, -b))
//
// and `sum` gets its value after the nest. Under `serial` the statement stays as it is. The nodes
// that share a loop take turns at it, and all leave it with the running sum of the last.
#pragma once

#include "translator/lower/Operands.h"

namespace penumbra {

/// Call the members in the order of their declaration.
class ReproducibleSums {
public:
  virtual ~ReproducibleSums() = default;

  /// Rejects the nest if it cannot have such sums.
  virtual void lowerTerms() = 0;
  /// For each loop of the nest.
  virtual void lowerLoop(const clang::ForStmt *) {}
  virtual std::string before() const = 0;
  virtual std::string after() const = 0;
};

/// Of the kind that the request asks for. `group` points to the xmprt_ref of the reducing nodes.
std::unique_ptr<ReproducibleSums> makeReproducibleSums(Emitter &emitter, const Nest &nest,
                                                       std::vector<frontend::Reduced> items,
                                                       std::string group);

} // namespace penumbra
