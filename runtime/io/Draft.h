// A new file that is written under another name, and takes the old one's place when it is whole.
// Local; methods throw IoError.
//
// Names are relative to the open directory, so neither a path of the greatest length nor a later
// chdir matters. Symbolic links are followed, and so lead to the new file.
#pragma once

#include "runtime/io/PosixFile.h"

namespace penumbra::runtime {

class Draft {
public:
  /// Finds the file that `path` leads to, which need not exist.
  explicit Draft(const std::string &path);

  /// Makes the draft, in place of one that a killed job has left. It lies beside the old file, or
  /// in the temporary directory if nothing can be made there. Returns false if `path` is to be
  /// written in place instead, as a device is.
  bool create(const std::string &path, const std::string &suffix);
  const std::string &name() const { return draftName; }
  /// Whether there was an old file, and it was not empty.
  bool replacesData() const { return oldSize > 0; }
  /// The name and the inode of a draft that lies beside the file already.
  std::optional<std::pair<std::string, ino_t>> findExisting(const std::string &suffix) const;
  /// Opens the draft of that name, which another node may have made.
  PosixFile open(const std::string &name) const;

  /// Replaces the old file in one step. Returns false if only its contents may be changed, as with
  /// a mount point or another user's file in /tmp.
  bool rename() const;
  /// Renames the draft, or else copies it over the old file.
  void commit();
  void discard() const;

private:
  std::string shortName(const std::string &suffix) const;
  int createAs(std::string name, mode_t permissions);
  void copyPermissions(const std::string &path, const struct stat &old) const;
  bool isStillNamed() const;

  PosixFile directory, file;
  std::string targetName, draftName;
  Index oldSize = 0;
};

} // namespace penumbra::runtime
