// A device whose addresses the host cannot read: they are the real ones with a high bit flipped. So
// a device address that reaches MPI or a host loop crashes, as does a host address in the kernel.
// The kernel itself is the real one.
#pragma once

#include "xmprt/boxes.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

namespace penumbra::runtime {

class FakeDevice {
public:
  struct Counts {
    std::int64_t launches, uploads, downloads, bytesUp, bytesDown;
  };

  static const xmprt_device table;
  static inline Counts counts;
  static inline int number = 0;

  /// Makes a copy with no contents, at a new address, and returns where the test may read it.
  static void *map(const void *host, std::size_t bytes) {
    std::vector<char> fresh(bytes + 1);
    return (copies()[static_cast<const char *>(host)] = std::move(fresh)).data();
  }
  static void unmap(const void *host) { copies().erase(static_cast<const char *>(host)); }

private:
  template <typename T>
  static T *flipped(T *address) {
    return reinterpret_cast<T *>(reinterpret_cast<std::uintptr_t>(address) ^ std::uintptr_t{1}
                                                                                 << 54U);
  }

  static std::map<const char *, std::vector<char>> &copies() {
    static auto &byHostAddress = *new std::map<const char *, std::vector<char>>;
    return byHostAddress;
  }

  static void *mapped(void *host, xmprt_index bytes) {
    const auto after = copies().upper_bound(static_cast<const char *>(host));
    if (after == copies().begin())
      return nullptr;
    auto &[start, copy] = *std::prev(after);
    const std::ptrdiff_t offset = static_cast<const char *>(host) - start;
    return offset + bytes < static_cast<xmprt_index>(copy.size()) ? flipped(&copy[offset])
                                                                  : nullptr;
  }

  static void *allocate(xmprt_index bytes) {
    std::vector<char> block(bytes);
    char *data = block.data();
    blocks()[data] = std::move(block);
    return flipped(data);
  }

  static std::map<void *, std::vector<char>> &blocks() {
    static auto &byRealAddress = *new std::map<void *, std::vector<char>>;
    return byRealAddress;
  }

  static void release(void *device) {
    if (blocks().erase(flipped(device)) != 1)
      std::abort();
  }

  static void upload(void *device, const void *host, xmprt_index bytes) {
    std::memcpy(flipped(device), host, bytes);
    ++counts.uploads;
    counts.bytesUp += bytes;
  }

  static void download(void *host, const void *device, xmprt_index bytes) {
    std::memcpy(host, flipped(device), bytes);
    ++counts.downloads;
    counts.bytesDown += bytes;
  }

  /// Runs backwards, since a device promises no order.
  static void copy(const xmprt_box *list, int count, xmprt_index words) {
    std::vector<xmprt_box> boxes(flipped(list), flipped(list) + count);
    for (xmprt_box &box : boxes) {
      box.target = flipped(box.target);
      box.source = flipped(box.source);
    }
    while (words-- > 0)
      xmprt_move_word(boxes.data(), count, words);
    ++counts.launches;
  }
};

// Data clauses are tested in whole programs, so nothing enters, leaves or waits here.
inline const xmprt_device FakeDevice::table = {[] { return number; },
                                               mapped,
                                               allocate,
                                               release,
                                               upload,
                                               download,
                                               copy,
                                               nullptr,
                                               nullptr,
                                               nullptr};

} // namespace penumbra::runtime
