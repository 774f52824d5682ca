#include "runtime/exchange/Copier.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Threads.h"

#include <array>
#include <cstring>
#include <limits>
#include <optional>

namespace penumbra::runtime {
namespace {

// Sizes are measured in powers of two. Below the range, waking a thread takes longer than the copy;
// above it, the answer no longer changes.
constexpr int smallestSizeClass = 15, largestSizeClass = 21;

/// Times a copy along with this thread's write of the source and read of the target. They pay for
/// the lines that the other threads have taken into their caches.
bool threadsCopyFaster(std::size_t bytes, int threads) {
  constexpr int repeats = 7;
  constexpr double margin = 0.95;
  std::vector<char> source(bytes), target(bytes);
  const auto bestTime = [&](int parts) {
    double best = std::numeric_limits<double>::infinity();
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const double began = now();
      std::memset(source.data(), repeat, bytes);
      parallelFor(parts, [&](int part) {
        const std::size_t first = bytes * part / parts, end = bytes * (part + 1) / parts;
        std::memcpy(&target[first], &source[first], end - first);
      });
      if (source == target)
        best = std::min(best, now() - began);
    }
    return best;
  };
  const double alone = bestTime(1);
  return bestTime(threads) < margin * alone;
}

/// Each size is measured at most once, and only if the program has a copy that large.
int threadsWorthUsing(Index bytes) {
  static std::array<std::optional<bool>, largestSizeClass + 1> faster;
  if (bytes < Index{1} << smallestSizeClass)
    return 1;
  const int threads = availableThreads();
  if (threads == 1)
    return 1;
  const int sizeClass = std::min(63 - __builtin_clzll(bytes), largestSizeClass);
  if (!faster[sizeClass])
    faster[sizeClass] = threadsCopyFaster(std::size_t{1} << sizeClass, threads);
  return *faster[sizeClass] ? threads : 1;
}

ElementOperation assignmentOf(const ArrayPart &part) {
  return ElementOperation::assign(part.elementSize);
}

} // namespace

template <typename MakeStep>
Copier::Copier(const ArrayParts &parts, Threading &threading, MakeStep makeStep)
    : threading(&threading) {
  for (const ArrayPart &part : parts) {
    steps.push_back(makeStep(part, static_cast<int>(steps.size()), totalBytes));
    totalBytes += part.bytes();
  }
  if (!steps.empty())
    threads = threading.pinned != 0 ? threading.pinned : threadsWorthUsing(totalBytes);
}

Copier Copier::packing(const ArrayParts &parts, Threading &threading) {
  return {parts, threading, [](const ArrayPart &part, int, Index offset) {
            return Step{Copy::pack(part.pieces, assignmentOf(part)), {0, offset}, {part.source}};
          }};
}

Copier Copier::unpacking(const ArrayParts &parts, Threading &threading) {
  return {parts, threading, [](const ArrayPart &part, int, Index offset) {
            return Step{Copy::unpack(part.pieces, assignmentOf(part)), {part.target}, {0, offset}};
          }};
}

Copier Copier::local(const ArrayParts &parts, Threading &threading) {
  return {parts, threading, [](const ArrayPart &part, int, Index) {
            return Step{
                Copy::between(part.pieces, assignmentOf(part)), {part.target}, {part.source}};
          }};
}

Copier Copier::pulling(const ArrayParts &parts, Threading &threading) {
  return {parts, threading, [](const ArrayPart &part, int number, Index) {
            return Step{Copy::between(part.pieces, assignmentOf(part)), {part.target}, {number}};
          }};
}

void Copier::runOnThreads(std::byte *const *targets, const std::byte *const *sources) const {
  const int parts = std::min(threads, availableThreads());
  const int used = parallelFor(parts, [&](int part) {
    for (const auto &[copy, target, source] : steps)
      copy.runPart(targets[target.index] + target.offset, sources[source.index] + source.offset,
                   part, parts);
  });
  threading->used = std::max(threading->used, used);
}

} // namespace penumbra::runtime
