// What one collective carries: bytes, and for a reduction how two copies of them combine.
#pragma once

#include "runtime/collectives/Kernels.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace penumbra::runtime {

struct Bytes {
  std::byte *data = nullptr;
  std::size_t size = 0;
};

/// One variable of a reduction, or one record of a location reduction.
struct Part {
  Combiner kernel;
  std::size_t offset, bytes;
  std::size_t unit; ///< the kernel takes any multiple of this
  /// The kind and the type, which all nodes must agree on.
  unsigned meaning;
};

/// A view; it owns nothing. Without parts it is only copied.
struct Payload {
  /// Every element type's size divides this.
  static constexpr std::size_t grain = 32;

  Bytes bytes;
  const Part *parts = nullptr;
  std::size_t partCount = 0;

  /// Whether it may be cut at any multiple of `grain`.
  bool isVector() const { return partCount == 1 && grain % parts->unit == 0; }

  /// Of whole copies.
  void combine(std::byte *mine, const std::byte *theirs) const {
    for (const Part *part = parts; part != parts + partCount; ++part)
      part->kernel(mine + part->offset, theirs + part->offset, part->bytes);
  }
};

/// Several variables in one buffer, and the way back to them.
class Bundle {
public:
  bool empty() const { return variables.empty(); }
  Payload payload() { return {{buffer.data(), used}, parts.data(), parts.size()}; }

  /// Keeps the memory.
  void clear() {
    used = 0;
    parts.clear();
    variables.clear();
  }

  /// Appends room, and returns its offset.
  std::size_t reserve(std::size_t bytes, std::size_t alignment = 1) {
    const std::size_t offset = (used + alignment - 1) & ~(alignment - 1);
    used = offset + bytes;
    if (used > buffer.size())
      buffer.resize(used);
    return offset;
  }

  /// Valid until the next reserve.
  std::byte *at(std::size_t offset) { return buffer.data() + offset; }
  std::size_t size() const { return used; }

  /// Copies a variable to reserved room.
  void place(Bytes variable, std::size_t offset) {
    if (variable.size == 0)
      return;
    std::memcpy(at(offset), variable.data, variable.size);
    variables.push_back({variable, offset});
  }

  void addPart(const Part &part) { parts.push_back(part); }

  /// Appends a variable that `part` combines, wherever that says it is.
  void addReduced(Bytes variable, Part part) {
    part.offset =
        reserve(variable.size, std::min<std::size_t>(part.unit, alignof(std::max_align_t)));
    place(variable, part.offset);
    addPart(part);
  }

  /// Copies the buffer back to the variables.
  void deliver() const {
    for (const auto &[variable, offset] : variables)
      std::memcpy(variable.data, buffer.data() + offset, variable.size);
  }

private:
  struct Placed {
    Bytes variable;
    std::size_t offset;
  };

  std::vector<std::byte> buffer;
  std::size_t used = 0;
  std::vector<Part> parts;
  std::vector<Placed> variables;
};

} // namespace penumbra::runtime
