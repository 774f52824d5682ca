// malloc and its kin. The program's own calls are redirected by the translator. Any library may
// free or grow a block, so those two calls are redirected for all.
#include "runtime/outside/Imports.h"
#include "runtime/serial/Serial.h"

#include <malloc.h>

#include <atomic>
#include <cstring>
#include <mutex>

namespace penumbra::runtime::serial {
namespace {

/// A smaller block is no array worth dividing.
constexpr std::size_t leastBytes = 32;

Memory *memory = nullptr;

/// Threads free blocks in any order, so those wait here until all ranks can release them alike.
std::mutex mutex;
std::vector<void *> &freedOutOfTurn = *new std::vector<void *>;
std::atomic<bool> hasFreedOutOfTurn{false};

void *allocate(std::size_t size, std::size_t alignment, bool isZeroed) {
  if (xmprt_queue.is_open == 0 || size < leastBytes || size > INT64_MAX / 2 ||
      (alignment & (alignment - 1)) != 0 || alignment == 0 || alignment > 4096)
    return nullptr;
  if (hasFreedOutOfTurn) {
    const std::lock_guard lock(mutex);
    std::sort(freedOutOfTurn.begin(), freedOutOfTurn.end());
    for (void *block : std::exchange(freedOutOfTurn, {}))
      memory->release(block);
    hasFreedOutOfTurn = false;
  }
  return memory->allocate(static_cast<Index>(size), static_cast<Index>(alignment), isZeroed);
}

bool isOurs(const void *block) { return memory && memory->objects.heap.contains(block); }

std::size_t sizeOf(void *block) {
  if (!isOurs(block))
    return malloc_usable_size(block);
  const Heap &heap = memory->objects.heap;
  return heap.blockAt(static_cast<std::byte *>(block) - heap.base()).size();
}

void release(void *block) {
  if (!isOurs(block)) {
    if (block && xmprt_queue.is_pending != 0)
      xmprt_touch(addressOf(block), sizeOf(block), 1);
    std::free(block);
  } else if (xmprt_queue.is_open != 0) {
    memory->release(block);
  } else {
    const std::lock_guard lock(mutex);
    freedOutOfTurn.push_back(block);
    hasFreedOutOfTurn = true;
  }
}

/// Null if the memory cannot be had; the old block then stays.
void *moveTo(void *next, void *block, std::size_t size) {
  if (!next)
    return nullptr;
  const std::size_t kept = std::min(size, sizeOf(block));
  xmprt_serial_memmove(nullptr, next, block, kept);
  release(block);
  return next;
}

void *resize(void *block, std::size_t size) {
  if (block && !isOurs(block) && xmprt_queue.is_pending != 0)
    xmprt_touch(addressOf(block), sizeOf(block), 1);
  if (!isOurs(block))
    return std::realloc(block, size);
  if (size == 0) {
    release(block);
    return nullptr;
  }
  if (size <= sizeOf(block) && size >= sizeOf(block) / 2)
    return block;
  // Room to spare keeps a block that grows by little steps from being copied each time.
  const std::size_t wanted = size > sizeOf(block) && size < INT64_MAX / 2
                                 ? std::max(size, sizeOf(block) + sizeOf(block) / 4)
                                 : size;
  return moveTo(xmprt_serial_malloc(wanted), block, size);
}

void *resizeArray(void *block, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  return resize(block, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}

} // namespace

void takeOverFree(Memory &programMemory) {
  memory = &programMemory;
  redirectImports([](const Import &import) -> void * {
    return import.function == "free"                 ? reinterpret_cast<void *>(release)
           : import.function == "realloc"            ? reinterpret_cast<void *>(resize)
           : import.function == "reallocarray"       ? reinterpret_cast<void *>(resizeArray)
           : import.function == "malloc_usable_size" ? reinterpret_cast<void *>(sizeOf)
                                                     : nullptr;
  });
}

} // namespace penumbra::runtime::serial

using namespace penumbra::runtime;
using namespace penumbra::runtime::serial;

void *xmprt_serial_malloc(std::size_t size) {
  void *block = allocate(size, alignof(std::max_align_t), /*isZeroed=*/false);
  return block ? block : std::malloc(size);
}

void *xmprt_serial_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  void *block = __builtin_mul_overflow(count, size, &bytes)
                    ? nullptr
                    : allocate(bytes, alignof(std::max_align_t), /*isZeroed=*/true);
  return block ? block : std::calloc(count, size);
}

void *xmprt_serial_realloc(void *block, std::size_t size) {
  return block ? resize(block, size) : xmprt_serial_malloc(size);
}

void *xmprt_serial_aligned_alloc(std::size_t alignment, std::size_t size) {
  void *block = allocate(size, alignment, /*isZeroed=*/false);
  return block ? block : std::aligned_alloc(alignment, size);
}

int xmprt_serial_posix_memalign(void **block, std::size_t alignment, std::size_t size) {
  xmprt_before_use(static_cast<void *>(block), sizeof *block, XMPRT_STORES_POINTERS);
  void *own = alignment >= sizeof *block ? allocate(size, alignment, /*isZeroed=*/false) : nullptr;
  if (!own)
    return posix_memalign(block, alignment, size);
  *block = own;
  return 0;
}

char **xmprt_for_getline(char **line) {
  if (!line || !isOurs(*line))
    return line;
  const std::size_t size = sizeOf(*line);
  if (void *moved = moveTo(std::malloc(size), *line, size))
    *line = static_cast<char *>(moved);
  return line;
}
