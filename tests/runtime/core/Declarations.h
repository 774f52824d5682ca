// Directives as C++ objects, released at the end of their scope as generated code does.
#pragma once

#include "tests/runtime/support/Failures.h"
#include "xmp.h"
#include "xmprt.h"

#include <utility>
#include <vector>

namespace penumbra::runtime::directives {

using Index = xmprt_index;

inline xmprt_site site{"test.c", 1, nullptr};

constexpr Index star = XMPRT_NONE;
constexpr xmprt_format whole{XMPRT_WHOLE, XMPRT_NONE, nullptr, XMPRT_OPAQUE, 0};
constexpr xmprt_format deferredMap{XMPRT_GBLOCK, XMPRT_NONE, nullptr, XMPRT_INT32, XMPRT_DEFERRED};
constexpr xmprt_format block(Index width = XMPRT_NONE) {
  return {XMPRT_BLOCK, width, nullptr, XMPRT_OPAQUE, 0};
}
constexpr xmprt_format cyclic(Index width = XMPRT_NONE) {
  return {XMPRT_CYCLIC, width, nullptr, XMPRT_OPAQUE, 0};
}
inline xmprt_format gblock(const std::vector<int> &map) {
  return {XMPRT_GBLOCK, XMPRT_NONE, map.data(), XMPRT_INT32, static_cast<Index>(map.size())};
}

inline int me() { return xmpc_all_node_num(); }
inline int nodeCount() { return xmp_all_num_nodes(); }

template <typename Descriptor, void (*release)(Descriptor **)>
struct Scoped {
  explicit Scoped(Descriptor *descriptor) : descriptor(descriptor) {}
  Scoped(const Scoped &) = delete;
  ~Scoped() { release(&descriptor); }
  operator Descriptor *() const { return descriptor; }
  Descriptor *operator->() const { return descriptor; }

  Descriptor *descriptor;
};

struct Ref {
  using Subscripts = std::vector<xmprt_subscript>;

  Ref(xmprt_nodes *nodes, Subscripts list = {}, xmprt_notation notation = XMPRT_SQUARE)
      : subscripts(std::move(list)), ref{nodes, nullptr, notation, data()} {}
  Ref(xmprt_template *target, Subscripts list = {}, xmprt_notation notation = XMPRT_SQUARE)
      : subscripts(std::move(list)), ref{nullptr, target, notation, data()} {}
  operator const xmprt_ref *() const { return &ref; }
  const xmprt_subscript *data() const { return subscripts.empty() ? nullptr : subscripts.data(); }

  Subscripts subscripts;
  xmprt_ref ref;
};

struct NodeArray : Scoped<xmprt_nodes, xmprt_release_nodes> {
  explicit NodeArray(const std::vector<Index> &sizes, xmprt_nodes_source source = XMPRT_FROM_ENTIRE,
                     const xmprt_ref *from = nullptr)
      : Scoped(xmprt_declare_nodes(&site, "p", static_cast<int>(sizes.size()), sizes.data(), source,
                                   from)) {}
  NodeArray(const std::vector<Index> &sizes, const Ref &from)
      : NodeArray(sizes, XMPRT_FROM_REF, from) {}
};

struct Grid : Scoped<xmprt_template, xmprt_release_template> {
  /// Without bounds, the shape is deferred.
  Grid(const std::vector<xmprt_bounds> &bounds, const std::vector<xmprt_format> &formats,
       xmprt_nodes *onto)
      : Scoped(xmprt_declare_template(&site, "t", static_cast<int>(formats.size()),
                                      bounds.empty() ? nullptr : bounds.data())) {
    if (onto)
      xmprt_distribute(&site, descriptor, formats.data(), onto);
  }
};

/// An array of int.
struct Aligned : Scoped<xmprt_array, xmprt_release_array> {
  Aligned(const std::vector<xmprt_alignment> &dimensions, xmprt_template *with,
          const std::vector<xmprt_width> &shadow = {}, xmprt_storage storage = XMPRT_AUTOMATIC,
          void *pointer = nullptr)
      : Scoped(xmprt_align(&site, "a", {XMPRT_INT32, sizeof(int), alignof(int)},
                           static_cast<int>(dimensions.size()), dimensions.data(), with)) {
    if (!shadow.empty())
      xmprt_shadow(&site, descriptor, shadow.data());
    if (storage == XMPRT_BORROWED)
      data = static_cast<int *>(std::exchange(pointer, nullptr));
    const bool needsVariable = storage == XMPRT_AUTOMATIC || storage == XMPRT_BORROWED;
    xmprt_define(&site, &descriptor, storage, needsVariable ? &data : pointer);
  }

  int *allocate(const std::vector<Index> &extents) {
    return data = static_cast<int *>(
               xmprt_malloc(&site, descriptor, static_cast<int>(extents.size()), extents.data()));
  }

  int *data = nullptr;
};

struct Task {
  explicit Task(const Ref &on) : entered(xmprt_enter_task(&site, on)) {}
  Task(const Task &) = delete;
  ~Task() { xmprt_leave_task(&entered); }
  explicit operator bool() const { return entered != 0; }

  int entered;
};

} // namespace penumbra::runtime::directives
