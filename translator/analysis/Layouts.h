// What is known at compile time of how a node stores its part of an array.
#pragma once

#include "translator/analysis/Effects.h"

namespace penumbra {

/// Equal for two arrays only if their local sections have the same strides and origin.
std::string layoutKey(const Program &program, const Effects &effects, const GlobalArray &array);

/// The stride of `dimension` in elements, if it is the same constant on every node.
Constant constantStride(const GlobalArray &array, unsigned dimension);

} // namespace penumbra
