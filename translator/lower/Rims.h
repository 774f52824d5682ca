// The C for deep halos. In a time loop that may have them:
//
//   xmprt_rim xmp_rim = {0};
//   for (...) {
//     if (xmprt_wants_rim(&site, &xmp_rim, t_desc, ...)) xmprt_fill_rim(...);
//     if (!xmprt_use_rim(&xmp_rim, 1)) the nest's own exchange;
//     const xmprt_owner t_axis0 = xmprt_with_rim(xmprt_owner_of(...), &xmp_rim); ...
#pragma once

#include "translator/lower/Emitter.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// The address of the enclosing loop's xmprt_rim.
std::string rimPointer(Emitter &emitter);

/// The array's inferred shadow, with room for rims, as an array of xmprt_width.
std::string widthsWithRoom(Emitter &emitter, const GlobalArray &array, const RimRoom &room);

/// Once the loop's body is lowered.
void lowerDeepLoop(Emitter &emitter, const DeepLoop &deep, const RimRoom &room);

} // namespace penumbra
