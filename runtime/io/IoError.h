// Failures of I/O: making a node set agree on them, and telling the user.
#pragma once

#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"

#include <cerrno>
#include <cstring>
#include <functional>
#include <optional>
#include <stdexcept>

namespace penumbra::runtime {

/// A request that cannot be met. In its text, "it" is the file.
class IoError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Turns a failed system call into "cannot <action>: <errno's text>".
inline void requireSystem(bool succeeded, std::string_view action) {
  if (!succeeded)
    throw IoError(fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

/// Runs `step` on every node. If it throws IoError on one, this throws on all: with the cause on
/// the lowest rank that failed, and with no text elsewhere. Collective; calls do not nest.
inline void together(const NodeSet &nodes, const std::function<void()> &step) {
  std::optional<std::string> cause;
  try {
    step();
  } catch (const IoError &error) {
    cause = error.what();
  }
  int firstToFail = cause ? world().rank : world().size;
  allReduce(currentSite(), nodes, &firstToFail, 1, XMPRT_INT32, XMPRT_MIN);
  if (firstToFail < world().size)
    throw IoError(firstToFail == world().rank ? *cause : "");
}

/// Fails unless all nodes describe their request alike. Collective.
inline void requireSame(const NodeSet &nodes, const std::string &request) {
  const std::size_t mine = std::hash<std::string>()(request);
  std::size_t first = mine;
  broadcast(currentSite(), nodes, 0, &first, sizeof first);
  together(nodes, [&] {
    if (mine != first)
      throw IoError(
          fmt::format("this node would {}, but rank {} has other arguments", request, nodes[0]));
  });
}

/// Returns whether `action` succeeded. If not, the node that knows the cause prints a warning.
inline bool reporting(const char *function, std::string_view path,
                      const std::function<void()> &action) {
  try {
    action();
    return true;
  } catch (const IoError &error) {
    if (*error.what())
      warn(currentSite(), fmt::format("{}: '{}': {}", function, path, error.what()));
    return false;
  }
}

} // namespace penumbra::runtime
