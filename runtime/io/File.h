// A file opened by xmp_fopen_all: its mode, its view and its positions.
//
// Positions count bytes within the view. Methods throw IoError. The constructor and the methods
// named "All" are collective over the nodes that opened the file, and those throw on all of them or
// on none.
#pragma once

#include "runtime/io/SectionTransfer.h"
#include "runtime/io/SharedFile.h"
#include "runtime/io/SharedPosition.h"

namespace penumbra::runtime {

/// Memory to read into or write from.
struct UserBytes {
  std::byte *data = nullptr;
  Index bytes = 0;
};

/// What a descriptor and a range select.
struct ArrayRange {
  DistributedArray array;
  ArraySection section;
  FileShare share;
};

class File {
public:
  static constexpr const char *draftSuffix = ".xmp-partial";

  /// Over the executing node set. `mode` is as for fopen.
  File(const std::string &path, const std::string &mode);
  void closeAll();
  /// Closes it at the end of XMP. A program that has failed may not have written all that it meant.
  void closeAtExitAll(std::optional<int> exitStatus);
  SharedFile &storage() { return file; }

  /// With no selection, every byte from `displacement` on. Both positions go to the view's start.
  void setViewAll(Index displacement, std::optional<ArrayRange> selection);

  void seek(Index offset, int whence) { position = resolve(position, offset, whence); }
  void seekShared(Index offset, int whence);
  void seekSharedAll(Index offset, int whence);
  /// From the start of the file.
  Index tell() const { return fileOffsetOf(position); }
  Index tellShared() const;

  /// These return the bytes that this node moved.
  Index transfer(Flow flow, UserBytes buffer);
  Index transferAll(Flow flow, UserBytes buffer);
  Index transferShared(Flow flow, UserBytes buffer);
  Index transferSelectionAll(Flow flow, const ArrayRange &selection);

private:
  struct Mode {
    SharedFile::Access access;
    bool reads;
  };
  static Mode parseModeAll(std::string letters);
  SharedPosition startPositionsAll();

  /// How many bytes of the view lie before that place in the file, and the inverse.
  Index positionAt(Index fileOffset) const;
  Index fileOffsetOf(Index viewPosition) const;
  Index resolve(Index current, Index offset, int whence) const;
  bool appends(Flow flow) const {
    return flow == Flow::Write && mode.access == SharedFile::Access::Append && !view;
  }

  /// Checks a transfer at `at`, and returns its length: a read stops at the end of the file.
  Index movableBytes(Flow flow, Index bytes, Index at) const;
  void checkSelection(Flow flow, const ArrayRange &selection, Index start) const;
  /// Where the repetition of the view begins, if all nodes are at the start of the same one and
  /// each `movesOne` whole.
  std::optional<Index> commonRepetitionAll(bool movesOne) const;

  RunTransfer runsFrom(Flow flow, Index fileOffset);
  void moveThroughView(Flow flow, UserBytes buffer, Index at);
  Index transferAt(Flow flow, UserBytes buffer, Index &at);
  /// Holds the shared position's lock, and uses that position or the individual one.
  Index transferAlone(Flow flow, UserBytes buffer, bool atShared);
  /// Runs `write`. If it fails to append at the position `end`, takes back what it has added.
  void undoingAppendAll(Flow flow, Index end, const std::function<void()> &write);

  Mode mode;
  SharedFile file;
  Index displacement = 0, position = 0;
  std::optional<ArrayRange> view;
  SharedPosition shared;
};

} // namespace penumbra::runtime
