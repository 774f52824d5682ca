// Temporary memory for messages and working copies. It comes from the array allocator, which keeps
// released blocks, so a repeated operation pays for no page fault.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/mapping/Index.h"
#include "runtime/memory/SharedBlock.h"

#include <cstddef>

namespace penumbra::runtime {

class Scratch {
public:
  Scratch() = default;
  explicit Scratch(Index bytes, Fill fill = Fill::Anything) {
    if (bytes == 0)
      return;
    storage.reset(allocateStorage(sizeClassOf(bytes), alignof(std::max_align_t), fill));
    if (!storage)
      fail(nullptr, "cannot allocate {} bytes of temporary memory", bytes);
  }

  std::byte *data() const { return storage ? storage->data : nullptr; }

private:
  /// At most an eighth more, so that a series of similar sizes finds the same released block.
  static Index sizeClassOf(Index bytes) {
    const Index step = std::max<Index>(Index{1} << (63 - __builtin_clzll(bytes)) >> 3, 1024);
    return ceilDiv(bytes, step) * step;
  }

  SharedBlock storage;
};

} // namespace penumbra::runtime
