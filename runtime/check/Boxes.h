// The accesses that a nest makes in every iteration, checked for all its iterations at once.
//
// Each touches a box of elements. Only the cells of a box that are in the shadow, or that some
// shadow mirrors, need a look. They are found once for each set of ranges and layouts.
#pragma once

#include "runtime/check/Watch.h"

namespace penumbra::runtime {

class Boxes {
public:
  /// `watches` has one for each field, or null where that has no storage. The result lasts until
  /// this thread's next call.
  static const Boxes &of(const xmprt_boxes &given, const std::vector<Watch *> &watches);

  bool readsShadowOf(int field) const { return readsShadow[field]; }
  /// In the order of the source.
  void check(const xmprt_nest_field *fields, const std::vector<Watch *> &watches,
             const NestState &nest) const;

private:
  struct Entry {
    const xmprt_box_access *access;
    IndexBox box;
    std::optional<EdgeCells> edge; ///< absent if the box must be checked row by row
  };

  Boxes(const xmprt_boxes &given, const std::vector<Watch *> &watches);
  bool areFor(const xmprt_boxes &given, const std::vector<Watch *> &watches) const;

  std::vector<xmprt_range> ranges;
  std::vector<Index> bases;
  std::vector<std::optional<std::pair<Layout, int>>> sections; // by field: its layout and node
  std::vector<Entry> entries;
  std::vector<bool> readsShadow;
};

} // namespace penumbra::runtime
