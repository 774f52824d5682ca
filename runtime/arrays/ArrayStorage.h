// The storage of global arrays, and the record of what each block was made for. All local.
//
// A call passes a global array as a bare address. The record is what lets a parameter or a swapped
// pointer learn its true extent, and lets a wrong mapping be caught.
#pragma once

#include "runtime/arrays/Descriptors.h"
#include "runtime/memory/Storage.h"

namespace penumbra::runtime {

class Watch;

/// What is known of a shadow's freshness; see safety/StaleShadows.h.
struct ShadowState {
  std::uint64_t declared = 0; ///< the xmprt_layers that there are
  /// Those that have been filled since the last write.
  std::uint64_t filled = ~std::uint64_t{0};
  /// Those among them that the `async` exchange with this id may still be bringing.
  std::uint64_t arriving = 0;
  Index asyncId = XMPRT_NONE;
  std::uint64_t changes = 0; ///< writes and fills so far
  bool hasOwnValues = false; ///< the latest write set the shadow, and not as its owners do
  bool isExposed = false;    ///< code outside nests may write to the array

  void noteWrite(bool setsShadow = false) {
    filled = arriving = 0;
    hasOwnValues = setsShadow;
    ++changes;
  }

  void noteFill(std::uint64_t layers, Index id) {
    if (id != XMPRT_NONE) {
      arriving |= layers & ~filled;
      asyncId = id;
    }
    filled |= layers;
    ++changes;
  }
};

struct ArrayRecord {
  void *data;
  const char *name;
  Layout layout;
  NodeSet nodes;
  int node;
  Index elementSize;
  bool fromMalloc;
  std::uint64_t remoteKey; ///< 0 unless the program accesses arrays remotely
  std::uint64_t serial;    ///< from 1; tells a later block at the same address
  mutable ShadowState shadow = {};
  mutable std::shared_ptr<Watch> watch = {}; ///< under -fxmp-check
};

/// Allocates the local section of a settled array, and sets its `data`.
void allocateArray(const Site *site, Array &array, Fill fill);
/// Takes what allocateArray made. The memory is not reused while an operation may still touch it.
void releaseArray(void *data);

/// Null unless `data` is the start of a live local section.
const ArrayRecord *recordOf(const void *data);
/// Null unless a live local section is published under `remoteKey`.
const ArrayRecord *recordWithKey(std::uint64_t remoteKey);

/// The live local sections that have a shadow, oldest first.
std::vector<const ArrayRecord *> recordsWithShadow();

/// Whether the storage was made for exactly the mapping of a settled array.
inline bool isMadeFor(const ArrayRecord &record, const Array &array) {
  return record.layout == *array.layout && record.node == array.nodes().node &&
         record.elementSize == array.element.size;
}

/// How a settled array's view of its storage differs from the record, or nothing if its subscripts
/// reach the right elements. A view may stop short in the first dimension.
std::optional<std::string> differenceFrom(const Array &array, const ArrayRecord &record);

/// Brings a settled array in line with the storage at `data`, or fails if they disagree. Returns
/// the record, or null for a plain buffer.
const ArrayRecord *adoptStorage(const Site *site, Array &array, const void *data);

/// For XMPRT_STATIC: the storage at `*pointer`, allocated if this is the first to ask for it.
void attachStatic(const Site *site, Array &array, void **pointer);

/// For XMPRT_BORROWED: fill the local section from the plain array, and write owned elements back.
void borrow(const Array &array);
void giveBack(const Array &array);

} // namespace penumbra::runtime
