// A file's shared position. XMP lets one node move it alone, which MPI's shared file pointer does
// not allow, so it is kept in a small file of its own, under a POSIX lock. That file is made on
// first use: a program that never uses the position needs neither locks nor a writable directory.
#pragma once

#include "runtime/io/Together.h"
#include "runtime/mapping/Index.h"

#include <functional>
#include <string>

namespace penumbra::runtime {

class SharedPosition {
public:
  /// All nodes give the same arguments.
  SharedPosition(std::string path, Index initial) : path(std::move(path)), initial(initial) {}

  /// Lets `change` read and set the position, while no other node can. Local.
  void update(const std::function<void(Index &)> &change) const;

  /// Sets the position. All nodes call it, none between these calls uses the position, and one of
  /// them passes `cleansUp`.
  void reset(Index position, bool cleansUp);

private:
  std::string path;
  Index initial; // the position while the file does not exist
};

} // namespace penumbra::runtime
