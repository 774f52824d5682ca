// Numbers as a NetCDF file has them: big-endian, and of the variable's type. Local.
#pragma once

#include "runtime/mapping/Index.h"

namespace penumbra::runtime {

/// True of bool, float, double and the integers of up to 64 bits.
bool isEncodable(xmprt_type type);

/// Both throw IoError for a value outside the target type's range. Decoding overwrites `bytes`.
void encode(xmprt_type type, const void *values, xmprt_type stored, void *bytes, Index count);
void decode(xmprt_type stored, void *bytes, xmprt_type type, void *values, Index count);

} // namespace penumbra::runtime
