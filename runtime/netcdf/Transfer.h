// Moving values between an array and a variable. Collective over the dataset's nodes, which must be
// the executing ones; throws IoError on all of them or on none.
#pragma once

#include "runtime/io/Range.h"
#include "runtime/netcdf/Dataset.h"

namespace penumbra::runtime {

/// A variable, or one index of its first dimension.
struct VariablePart {
  std::string name;
  std::optional<Index> record;
};

/// With a null range, the whole array.
void transferArrayAll(Dataset &dataset, Flow flow, const VariablePart &part, void *descriptor,
                      const xmp_range *range);

/// For values of which every node has a copy.
void transferValuesAll(Dataset &dataset, Flow flow, const VariablePart &part, double *values,
                       std::size_t count);

} // namespace penumbra::runtime
