// A file's shared position, which any node may move alone. It is kept in a small file of its own,
// under a POSIX lock. That file is made on first use: a program that never uses the position needs
// neither locks nor a writable directory.
#pragma once

#include "runtime/io/PosixFile.h"

namespace penumbra::runtime {

class SharedPosition {
public:
  /// All nodes give the same arguments.
  SharedPosition(std::string path, Index initial) : path(std::move(path)), initial(initial) {}

  /// Lets `change` read and set the position, while no other node can. Local.
  void update(const std::function<void(Index &)> &change) const {
    PosixFile file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600),
                   fmt::format("keep the shared position in '{}'", path));
    constexpr Interval bytes{0, sizeof(Index)};
    file.lock(F_WRLCK, bytes);
    Index position = initial;
    if (file.size() > 0)
      file.transfer(Flow::Read, &position, bytes);
    change(position);
    file.transfer(Flow::Write, &position, bytes);
    file.close();
  }

  /// Sets the position to 0. All nodes call it, none between these calls uses the position, and one
  /// of them passes `cleansUp`.
  void reset(bool cleansUp) {
    initial = 0;
    if (cleansUp)
      unlink(path.c_str());
  }

private:
  std::string path;
  Index initial; // the position while the file does not exist
};

} // namespace penumbra::runtime
