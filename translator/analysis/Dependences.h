// Whether iterations, or the two sides of an array assignment, can touch the same memory.
#pragma once

#include "translator/analysis/Effects.h"

namespace penumbra {

enum class Independence {
  Unknown,
  ThroughMemory, // but scalars carry values between iterations, as a sum does
  Complete,
};

/// For an innermost loop. `xmp loop` promises nothing of the kind, so it is proved here.
Independence independenceOf(const Program &program, const Effects &effects, const LoopShape &shape);

/// Whether storing one element of the left side can change what a later one reads.
bool sidesMayOverlap(const Program &program, const Effects &effects,
                     const ArrayAssignment &assignment);

/// Equal for two arrays only if their local sections have the same strides and origin.
std::string layoutKey(const Program &program, const Effects &effects, const GlobalArray &array);

/// The stride of `dimension` in elements, if it is the same constant on every node.
Constant constantStride(const GlobalArray &array, unsigned dimension);

} // namespace penumbra
