// Temporary memory for messages and working copies. It comes from the array allocator, which keeps
// released blocks, so a repeated operation pays for no page fault.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/mapping/Index.h"
#include "runtime/memory/Storage.h"

#include <cstddef>
#include <memory>

namespace penumbra::runtime {

class Scratch {
public:
  Scratch() = default;
  explicit Scratch(Index bytes, Fill fill = Fill::Anything) {
    if (bytes == 0)
      return;
    storage.reset(allocateStorage(bytes, alignof(std::max_align_t), fill));
    if (!storage)
      fail(nullptr, "cannot allocate {} bytes of temporary memory", bytes);
  }

  std::byte *data() const { return storage ? storage->data : nullptr; }

private:
  struct Release {
    void operator()(Storage *block) const { releaseStorage(block); }
  };

  std::unique_ptr<Storage, Release> storage;
};

} // namespace penumbra::runtime
