// One file that a node set has open, from opening to closing: what global I/O and NetCDF share.
//
// Each node reads and writes with POSIX calls. MPI-IO is no use here: Open MPI's reports success
// for writes that failed, and both it and ROMIO refuse or misread many names.
//
// Methods throw IoError. The constructor and the methods named "All" are collective over the nodes
// that opened the file, and those throw on all of them or on none.
#pragma once

#include "runtime/io/Draft.h"

namespace penumbra::runtime {

class SharedFile {
public:
  /// Append is Update, but makes a file that is missing. Replace starts an empty draft.
  enum class Access : unsigned char { Read, Update, Append, Replace };

  /// Over the executing node set.
  SharedFile(std::string path, Access access, const std::string &draftSuffix);
  /// Both fail if a write has failed on any node. Closing then leaves the old file as it was.
  void closeAll();
  /// Also gives the draft its final name, if that loses nothing.
  void syncAll();
  /// In place of closeAll, after syncAll: the first node's exit status decides.
  void commitIfProcessSucceeds();
  /// In place of closeAll, when all nodes know of a failure.
  void abandon() const;

  const std::string &path() const { return filePath; }
  const NodeSet &nodes() const { return members; }
  bool isFirstNode() const { return members[0] == world().rank; }
  void togetherAll(const std::function<void()> &step) const { together(members, step); }
  void onFirstNodeAll(const std::function<void()> &step) const;
  Index fromFirstNodeAll(Index value) const;

  const PosixFile &posix() const { return file; }
  Index size() const;
  void transfer(Flow flow, void *data, Interval bytes);

  /// Whether closing would overwrite an old file that is not empty.
  bool replacesData() const { return hasOldData; }
  /// Makes syncAll and closeAll fail. `transfer` does this itself.
  void noteFailedWrite() { writeFailed = true; }

private:
  void open(Access access, const std::string &draftName);
  void flush() const;
  void withLock(short type, Interval bytes, const std::function<void()> &action) const;

  std::string filePath;
  NodeSet members;
  PosixFile file;
  std::optional<Draft> draft; // on the first node
  bool hasOldData = false, needsLocks = false, hasWritten = false, writeFailed = false;
};

} // namespace penumbra::runtime
