// Moving a section of a distributed array to or from a file, in few and long runs.
//
//   long runs on every node:  array  <---------------------------------->  file
//   otherwise (two-phase):    array  <-- gmove -->  a slab per node  <-->  file
//
// The section goes in batches, so a node needs at most 16 MiB for its copy.
#pragma once

#include "runtime/io/FileShare.h"
#include "runtime/transform/DistributedArray.h"

namespace penumbra::runtime {

/// Of the replicas of an element, one writes it and all read it.
bool movesItsShare(Flow flow, const ArraySection &section, const NodeSet &nodes);

/// `transfer` gets whole elements. Collective over `nodes`; throws IoError on all or on none.
void transferSectionAll(const NodeSet &nodes, Flow flow, const DistributedArray &array,
                        const ArraySection &section, const RunTransfer &transfer);

} // namespace penumbra::runtime
