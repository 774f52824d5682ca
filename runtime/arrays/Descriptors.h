// The run-time objects behind `nodes`, `template` and `align`. Making one never communicates.
//
//   Array --with--> Template --nodes--> Nodes --parent--> Nodes
//
// Each derives from the C struct that generated code reads, and lives until its variable has gone
// out of scope and nothing is built on it. Other parts see arrays through Binding.h.
#pragma once

#include "runtime/arrays/Counted.h"
#include "runtime/base/World.h"
#include "runtime/mapping/Layout.h"
#include "xmp.h"
#include "xmprt.h"

#include <optional>
#include <vector>

namespace penumbra::runtime {

struct Nodes : xmprt_nodes, Counted {
  static constexpr int kind = XMP_DESC_NODES;

  NodeGrid grid;
  NodeSet set;                     ///< the rank of each element
  std::vector<NodeSet> slices;     ///< as in BoundArray
  int node = outside;              ///< this one's element
  PerDimension<int> coordinates{}; ///< of `node`; all `outside` if it is

  xmprt_nodes_source source = XMPRT_FROM_ENTIRE;
  /// After `=`: the node array, and the coordinates taken along each of its dimensions. A step of
  /// 0 stands for `*`.
  Retained<Nodes> parent;
  std::vector<Triplet> inParent;

  SharedCommunicator communicator; ///< once xmp_nodes_comm has asked
};

struct Array;

struct Template : xmprt_template, Counted {
  static constexpr int kind = XMP_DESC_TEMPLATE;

  struct Format {
    xmprt_format_kind kind;
    Index width; ///< XMPRT_NONE if not given
    int nodeAxis;
    std::vector<Index> map; ///< of a gblock; empty while deferred
  };

  int rank = 0;
  std::vector<Interval> bounds; ///< empty while deferred
  Retained<Nodes> nodes;        ///< null until distributed
  std::vector<Format> formats;
  std::vector<Distribution> distributions; ///< once fixed
  std::vector<Array *> awaitingFix;

  /// This node's coordinate along a template dimension, or `outside`.
  int coordinate(int axis) const;
  /// Fails unless distributed and fixed.
  void requireFixed(const Site *site) const;
};

struct Array : xmprt_array, Counted {
  static constexpr int kind = XMP_DESC_ARRAY;

  const Site *alignSite = nullptr, *shadowSite = nullptr;
  Retained<Template> with;
  xmprt_element element{};
  /// As the directives give them: the first extent and any offset may be XMPRT_NONE.
  std::vector<Alignment> alignments;
  bool hasShadow = false;
  xmprt_storage storage = XMPRT_PARAMETER;

  /// Once defined on a fixed template. An unknown first extent is that of the storage last seen.
  std::optional<Layout> layout;
  void *data = nullptr; ///< the storage that the descriptor speaks of
  void *borrowedFrom = nullptr;

  /// Of a pointer with linkage: the other files' templates, any of which may be fixed first.
  std::vector<Retained<Template>> otherTemplates;
  /// Once released, it waits in a list for the next directive with this key.
  std::size_t idleKey = 0;
  Array *nextIdle = nullptr;

  int rank() const { return static_cast<int>(alignments.size()); }
  bool firstExtentUnknown() const { return alignments[0].extent == XMPRT_NONE; }
  bool isPointer() const { return storage == XMPRT_POINTER || storage == XMPRT_SHARED_POINTER; }
  const Nodes &nodes() const { return *with->nodes; }
  /// An offset that `:` leaves open is the template's lower bound.
  Index offsetOf(int dimension) const;

  /// Computes the layout. An unknown first extent reaches the template's end, so that subscripts
  /// are right for any storage that the pointer may be given.
  void settle(const Site *site);
  /// Replaces an unknown first extent in a settled array: by the given one, or by its default.
  void setFirstExtent(const Site *site, std::optional<Index> extent);
  /// Called for each array in Template::awaitingFix.
  void templateFixed(const Site *site, Template &fixed);
};

/// The descriptor behind an xmp_desc_t, or null if it is null or of another kind.
template <typename Descriptor>
Descriptor *descriptorAs(void *descriptor) {
  const auto *object = static_cast<const xmprt_object *>(descriptor);
  if (!object || object->kind != Descriptor::kind)
    return nullptr;
  if constexpr (Descriptor::kind == XMP_DESC_NODES)
    return static_cast<Nodes *>(static_cast<xmprt_nodes *>(descriptor));
  else if constexpr (Descriptor::kind == XMP_DESC_TEMPLATE)
    return static_cast<Template *>(static_cast<xmprt_template *>(descriptor));
  else
    return static_cast<Array *>(static_cast<xmprt_array *>(descriptor));
}

/// Fails unless it is an array's.
Array &arrayDescriptor(const Site *site, void *descriptor);

} // namespace penumbra::runtime
