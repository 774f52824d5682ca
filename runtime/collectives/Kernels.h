// The arithmetic of reductions. Pure.
//
// MPI's own operations are not used: they lack 128-bit types, and some libraries compare unsigned
// values as signed. Every kernel here is commutative, signed zeros included, so two nodes that
// combine each other's values get equal results.
#pragma once

#include "xmprt.h"

#include <cstddef>
#include <cstdint>

namespace penumbra::runtime {

/// `mine = mine op theirs`, over ranges that do not overlap.
using Combiner = void (*)(void *mine, const void *theirs, std::size_t bytes);

constexpr xmprt_operator withoutFlags(xmprt_operator kind) {
  return static_cast<xmprt_operator>(kind & ~XMPRT_KEEPS_NAN);
}

/// Element by element. Null if the kind does not suit the type, or needs locations.
Combiner elementKernel(xmprt_operator kind, xmprt_type type);

/// A location reduction keeps one whole record of two: this header, `keyCount` keys of 64 bits, and
/// the locations. The better value wins, and on a tie the lexicographically lesser keys.
struct LocatedValue {
  alignas(16) std::byte value[16];
  std::int64_t keyCount;
};

/// Null if the type has no order.
Combiner locatedKernel(xmprt_operator kind, xmprt_type type);

/// Stores the identity of XMPRT_SUM, XMPRT_PRODUCT or XMPRT_BIT_XOR in each element.
void fillWithIdentity(xmprt_operator kind, xmprt_type type, void *data, std::size_t bytes);

} // namespace penumbra::runtime
