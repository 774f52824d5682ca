// A file opened by xmp_fopen_all, on MPI-IO.
//
// Positions count bytes within the view and are kept here, so MPI sees only explicit offsets.
// Methods throw IoError. The constructor and the methods named "All" are collective over the nodes
// that opened the file, and those throw on all of them or on none.
#pragma once

#include "runtime/base/World.h"
#include "runtime/io/SectionShare.h"
#include "runtime/io/SharedPosition.h"

#include <optional>

namespace penumbra::runtime {

/// Memory to read into or write from.
struct Buffer {
  void *data = nullptr;
  Index bytes = 0;
};

class File {
public:
  /// Over the executing node set. `mode` is as for fopen.
  File(const char *name, const char *mode);
  void closeAll();
  void syncAll();

  void togetherAll(const std::function<void()> &step) const { together(nodes, step); }

  /// With no share, every byte from `displacement` on. Both positions go to the start of the view.
  void setViewAll(Index displacement, std::optional<SectionShare> share);

  void seek(Index offset, int whence);
  void seekShared(Index offset, int whence);
  void seekSharedAll(Index offset, int whence);
  /// From the start of the file.
  Index tell() const { return fileOffsetOf(position); }
  Index tellShared() const;

  /// These return the bytes that this node moved.
  Index transfer(Flow flow, Buffer buffer);
  Index transferAll(Flow flow, Buffer buffer);
  Index transferShared(Flow flow, Buffer buffer);
  Index transferSectionAll(Flow flow, const SectionShare &share, void *storage);

private:
  struct Mode {
    bool reads, writes, truncates, appends;
  };
  static Mode parseMode(const char *mode);

  bool isFirstNode() const { return nodes[0] == world().rank; }
  Index fromFirstNode(Index value) const;
  Index size() const;
  /// How many bytes of the view lie before that place in the file, and the inverse.
  Index positionAt(Index fileOffset) const;
  Index fileOffsetOf(Index viewPosition) const;
  Index resolve(Index current, Index offset, int whence) const;
  bool appends(Flow flow) const { return flow == Flow::Write && mode.appends && !view; }

  void requireAllowed(Flow flow) const;
  /// Checks a transfer at `at`, and returns its length: a read stops at the end of the file.
  Index movableBytes(Flow flow, Index bytes, Index at) const;
  void checkSectionTransfer(Flow flow, const SectionShare &share, Index start) const;

  void showViewAll(Index start, const std::optional<SectionShare> &share);
  Index mpiOffsetOf(Index at) const { return view ? at : displacement + at; }
  Index transferAt(Flow flow, Buffer buffer, Index &at);
  void moveAll(Flow flow, Index mpiOffset, void *data, int count, MPI_Datatype type);

  NodeSet nodes;
  SharedCommunicator communicator;
  Mode mode{};
  MPI_File handle = MPI_FILE_NULL; // no owner class: closing is collective, so closeAll does it
  Index displacement = 0;
  std::optional<SectionShare> view;
  Index position = 0;
  std::optional<SharedPosition> shared;
};

} // namespace penumbra::runtime
