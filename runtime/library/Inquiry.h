// What the inquiry functions share. Each computes an Answer, and hands it over in one of two ways.
#pragma once

#include "runtime/arrays/Descriptors.h"

#include <limits>

namespace penumbra::runtime {

/// Nothing if the inquiry fails.
using Answer = std::optional<Index>;

inline bool fitsInt(Answer answer) {
  return answer && *answer >= std::numeric_limits<int>::min() &&
         *answer <= std::numeric_limits<int>::max();
}

/// For a function whose result is the answer.
inline int returned(Answer answer) {
  return fitsInt(answer) ? static_cast<int>(*answer) : XMP_FAILURE;
}

/// For a function whose result is a status.
inline int stored(int *result, Answer answer) {
  if (!result || !fitsInt(answer))
    return XMP_FAILURE;
  *result = static_cast<int>(*answer);
  return 0;
}

/// As stored, but 0 is a failure that is stored too: programs read it without a look at the status.
inline int storedUnlessZero(int *result, Answer answer) {
  return stored(result, answer) == 0 && *answer != 0 ? 0 : XMP_FAILURE;
}

inline int stored(void **result, void *answer) {
  if (!result || !answer)
    return XMP_FAILURE;
  *result = answer;
  return 0;
}

/// Between an axis of a node array or template, from 0 in square order, and its number in the
/// library, from 1 in round order. The same in both directions.
inline int flipped(int rank, int dimension) { return rank - dimension; }

/// `ask(descriptor)`, if `d` is one of that kind.
template <typename Descriptor, typename Ask>
Answer about(xmp_desc_t d, Ask ask) {
  Descriptor *descriptor = descriptorAs<Descriptor>(d);
  return descriptor ? Answer(ask(*descriptor)) : std::nullopt;
}

} // namespace penumbra::runtime
