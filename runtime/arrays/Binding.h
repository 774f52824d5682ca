// From what generated code passes for a global array to its layout and storage. All local.
//
// Copy out what an operation needs after its start: a block-scope descriptor may be gone by then.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/base/NodeSet.h"
#include "runtime/mapping/Layout.h"
#include "xmprt.h"

#include <cstdint>
#include <vector>

namespace penumbra::runtime {

struct ArrayRecord;

/// A global array's storage, with the layout that it really has.
struct BoundArray {
  const char *name;
  const Layout &layout;
  /// Node n of the layout's grid is rank `nodes[n]`.
  const NodeSet &nodes;
  /// Just `nodes`, unless a `*` after `=` gave each node its own slice of another node array: then
  /// all of those, in the same order on every node.
  const std::vector<NodeSet> &slices;
  int node; // this one's number in the grid, or `outside`
  xmprt_element element;
  bool hasShadow;            // whether a `shadow` directive named it, even with widths of 0
  const ArrayRecord *record; // null for a plain buffer
  void *data;                // the start of the local section
};

/// Turns the MappingError of pure code into a failure: "<what> '<name>': <cause>".
template <typename Action>
auto reportingErrors(const Site *site, const char *what, const char *name, Action action) {
  try {
    return action();
  } catch (const MappingError &error) {
    fail(site, "{} '{}': {}", what, name, error.what());
  }
}

/// Each fails if the template is not fixed, the pointer is not allocated, or the storage was made
/// for another mapping. The references in the result last until the descriptor is next used.
BoundArray bind(const Site *site, const xmprt_field &field);
/// For an operand whose `array` is not null.
BoundArray bind(const Site *site, const xmprt_operand &operand);
/// For an xmp_desc_t. Also fails if it is null or not an array's.
BoundArray bindDescriptor(const Site *site, void *descriptor);

} // namespace penumbra::runtime
