// The C for a nest of serial code: its kernel, its slice, and the call that stands before the nest.
#pragma once

#include "translator/lower/KernelText.h"
#include "translator/serial/Nests.h"
#include "translator/serial/SlicePrinter.h"
#include "translator/serial/UntestedCopies.h"

namespace penumbra {

class NestText {
public:
  /// Prints the kernel and the slice. Before the plain code has been edited.
  NestText(Emitter &emitter, const SerialNest &nest, SlicePrinter &slices, UntestedCopies &copies);

  /// A statement that sets `done` if the runtime has taken the nest. Before the nest's own place
  /// has been wrapped, but after its accesses have been given their tests.
  /// `testsOfLoads` make current what the call loads for the kernel.
  std::string call(const std::string &done, const std::string &testsOfLoads) const;
  const std::string &descriptor() const { return text->descriptor; }

private:
  void lowerLoops();
  void lowerBounds(const LoopShape &shape, const std::string &range);
  void lowerEdgeCases(const LoopShape &shape, const std::string &whole, const std::string &part);
  void lowerScalar(const Scalar &scalar);
  void lowerExactSum(const Scalar &scalar, const std::string &result, const std::string &number);
  bool lowerExactSumInStrips(const Scalar &scalar, const std::string &sum);
  std::string kindOf(const Scalar &scalar) const;
  std::string rangeOf(const LoopShape &shape) const;
  std::string resultsCode() const;

  Emitter &emitter;
  const Program &program;
  const SerialNest &nest;
  std::optional<KernelText> text;
  std::vector<const Scalar *> results;
  std::string name, resultsName;
  std::string beforeStrip, afterStrip; // of the innermost loop, if exact sums cut it into strips
  bool isSumOverOneLoop = false;       // an exact one
};

} // namespace penumbra
