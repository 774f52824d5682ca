// The copies of several parts, compiled once and run as one job, on threads where that pays. Local.
#pragma once

#include "runtime/copy/Copy.h"
#include "runtime/exchange/Traffic.h"

namespace penumbra::runtime {

/// How many threads copying may use, and how many it did.
struct Threading {
  int pinned = 0; ///< 0 leaves it to a measurement
  int used = 1;
};

class Copier {
public:
  /// From this rank's arrays to a message, which holds the parts one after the other.
  static Copier packing(const ArrayParts &parts, Threading &threading);
  static Copier unpacking(const ArrayParts &parts, Threading &threading);
  /// Between this rank's arrays.
  static Copier local(const ArrayParts &parts, Threading &threading);
  /// From a peer's arrays, of which the n-th address is that of the n-th part.
  static Copier pulling(const ArrayParts &parts, Threading &threading);

  Index bytes() const { return totalBytes; }

  void pack(std::byte *message, const Addresses &arrays) const { run(&message, arrays.data()); }
  void unpack(const Addresses &arrays, const std::byte *message) const {
    run(arrays.data(), &message);
  }
  void copy(const Addresses &targets, const Addresses &sources) const {
    run(targets.data(), sources.data());
  }

private:
  /// `offset` bytes past the `index`-th address of a list.
  struct Place {
    int index = 0;
    Index offset = 0;
  };
  struct Step {
    Copy copy;
    Place target, source;
  };

  template <typename MakeStep>
  Copier(const ArrayParts &parts, Threading &threading, MakeStep makeStep);

  void run(std::byte *const *targets, const std::byte *const *sources) const {
    if (threads > 1) {
      runOnThreads(targets, sources);
      return;
    }
    for (const auto &[copy, target, source] : steps)
      copy.run(targets[target.index] + target.offset, sources[source.index] + source.offset);
  }
  void runOnThreads(std::byte *const *targets, const std::byte *const *sources) const;

  std::vector<Step> steps;
  Index totalBytes = 0;
  int threads = 1;
  Threading *threading;
};

} // namespace penumbra::runtime
