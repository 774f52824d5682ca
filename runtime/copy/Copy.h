// The strided-copy engine. A Copy is compiled once from regions: loops are merged and ordered, and
// a kernel is chosen for each nest. Running it binds two addresses and allocates nothing.
//
// Whatever moves array elements in memory does it through this class, and so need not know where
// that memory lives. No element may be both read and written by one Copy.
#pragma once

#include "runtime/copy/Nest.h"
#include "runtime/mapping/Region.h"

#include <vector>

namespace penumbra::runtime {

/// What happens to each pair of elements.
struct ElementOperation {
  enum class Kind : unsigned char { Assign, Add, Convert };

  Kind kind = Kind::Assign;
  xmprt_type sourceType = XMPRT_OPAQUE, targetType = XMPRT_OPAQUE;
  Index sourceSize = 1, targetSize = 1; ///< in bytes

  static ElementOperation assign(Index size);
  /// `target += source`, for an arithmetic type.
  static ElementOperation add(xmprt_type type);
  /// `target = source` as in C, between two arithmetic types.
  static ElementOperation convert(xmprt_type from, xmprt_type to);

  bool operator==(const ElementOperation &other) const {
    return kind == other.kind && sourceType == other.sourceType && targetType == other.targetType &&
           sourceSize == other.sourceSize;
  }
};

class Copy {
public:
  /// Copies nothing.
  Copy() = default;
  /// From storage to storage. Pieces run in the order given.
  static Copy between(const Pieces &pieces, ElementOperation operation);
  /// From the pieces' sources to a dense message.
  static Copy pack(const Pieces &pieces, ElementOperation operation);
  /// From a dense message to the pieces' targets.
  static Copy unpack(const Pieces &pieces, ElementOperation operation);

  bool empty() const { return nests_.empty(); }
  /// How many bytes a run writes.
  Index bytes() const { return bytes_; }
  /// For a device, which runs the same loops with a kernel of its own.
  const std::vector<Nest> &nests() const { return nests_; }

  /// The addresses are the starts of the storage or the message.
  void run(void *target, const void *source) const {
    for (const Nest &nest : nests_)
      nest.run(static_cast<char *>(target), static_cast<const char *>(source));
  }

  /// Runs one of `partCount` near-equal parts. Threads may run different parts at once, unless two
  /// pieces share a target, as they may in a reduce_shadow.
  void runPart(void *target, const void *source, int part, int partCount) const;

private:
  void append(const Region &source, const Region &target, ElementOperation operation);

  std::vector<Nest> nests_;
  Index bytes_ = 0;
};

} // namespace penumbra::runtime
