// Reads and writes of single elements anywhere in a distributed array, in bulk. An element is named
// by its number in row-major order. Both calls are collective over the executing node set.
#pragma once

#include "runtime/transform/DistributedArray.h"

namespace penumbra::runtime {

/// In place of an element's number: the value at that place is left out.
constexpr Index noElement = -1;

/// `values[i] = array[elements[i]]`, from any one replica.
void readElements(const DistributedArray &array, const std::vector<Index> &elements,
                  std::byte *values);

/// `array[elements[i]] = values[i]`, in every replica. Of repeated writes, all keep the same one.
void writeElements(const DistributedArray &array, const std::vector<Index> &elements,
                   const std::byte *values);

} // namespace penumbra::runtime
