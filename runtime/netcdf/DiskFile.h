// What a dataset needs from the file system that MPI-IO does not give: space that is certain to be
// there, and replacement in one step. One node has it. Local; methods throw IoError.
#pragma once

#include "runtime/mapping/Index.h"

#include <filesystem>

namespace penumbra::runtime {

class DiskFile {
public:
  /// The file must exist and be a regular one.
  DiskFile(std::filesystem::path path, bool writable);
  DiskFile(const DiskFile &) = delete;
  DiskFile &operator=(const DiskFile &) = delete;
  ~DiskFile();

  /// Where a new file for `target` is written until it is whole.
  static std::filesystem::path draftOf(const std::filesystem::path &target);
  /// Checks that `target` may be replaced, and removes the draft that a killed job has left.
  static void prepareDraft(const std::filesystem::path &target);

  Index size() const;
  /// Makes the file at least that long, with disk space behind all that is new or was never
  /// reserved. Open MPI reports success for a write to a full disk, so this is where one shows.
  void reserve(Index bytes);
  /// Marks the present contents as needing no reservation.
  void keepContents() { reserved = size(); }

  /// Flushes the file and renames it. After a crash, `target` is either as it was or this file.
  void replace(const std::filesystem::path &target) const;
  void remove() const;

private:
  bool stillHasItsName() const;

  std::filesystem::path path;
  int descriptor;
  Index reserved = 0;
};

} // namespace penumbra::runtime
