// Gives all code outside kernels the tests that keep it from seeing stale memory.
//
//   an access through a pointer, or to an array      tests its address
//   a call of the C library                          tests the pointers that it gives
//   a call of any other library; an OpenMP region    makes everything current first
//   an array's declaration, malloc and its kin       tell the runtime of memory that may be divided
#pragma once

#include "translator/serial/NestText.h"

namespace penumbra {

void lowerPlainCode(Emitter &emitter, const SerialNests &nests, const std::deque<NestText> &texts);

} // namespace penumbra
