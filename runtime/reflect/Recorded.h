// What `reflect_init` has recorded for `reflect_do`. Local.
//
// A record belongs to the storage, so it holds in other files and for a parameter. Where the
// storage has none, that of the array's name counts, so it also survives a swap of pointers.
#pragma once

#include "runtime/arrays/Binding.h"
#include "runtime/plan/HaloPlan.h"

namespace penumbra::runtime {

/// Which cells of one array's shadow a directive exchanges.
struct HaloExtent {
  HaloWidths widths;
  bool orthogonal = false;
  Faces faces = Faces::WithShadow;

  bool operator==(const HaloExtent &other) const {
    return widths == other.widths && orthogonal == other.orthogonal && faces == other.faces;
  }
};

/// By a directive's clauses, or with XMPRT_AS_RECORDED by the record, of which there must be one.
/// A record made for the device serves the host too if that has none, and the other way round.
HaloExtent extentOf(const Site *site, const xmprt_field &field, const xmprt_width *widths,
                    unsigned flags, bool onDevice);

void recordExtent(const xmprt_field &field, const Layout &layout, const HaloExtent &extent,
                  bool onDevice);

} // namespace penumbra::runtime
