// Whether a nest that writes an array can read one of the elements that it writes, in another
// iteration. If it can, no exchange before the nest gives the serial result.
#pragma once

#include "translator/analysis/Distances.h"

namespace penumbra {

/// For two touches of one storage. `distances` are the read's. True only if they never meet.
bool neverMeet(const Footprint &footprint, const Touch &write, const Touch &read,
               llvm::ArrayRef<Distance> distances);

/// The pairs of their subscripts that are invariant but not equal, as C.
std::vector<std::pair<std::string, std::string>>
invariantSubscripts(const Footprint &footprint, const Touch &write, const Touch &read);

} // namespace penumbra
