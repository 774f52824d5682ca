#include "runtime/io/SharedFile.h"

#include <linux/magic.h>
#include <sys/vfs.h>

namespace penumbra::runtime {

SharedFile::SharedFile(std::string path, Access access, const std::string &draftSuffix)
    : filePath(std::move(path)), members(executingSet()) {
  if (access == Access::Replace) // or all would write to the first node's draft
    requireSame(members, "write " + filePath.substr(filePath.rfind('/') + 1));
  try {
    onFirstNodeAll([&] {
      if (filePath.empty())
        throw IoError("the file has no name");
      if (access == Access::Replace && !draft.emplace(filePath).create(filePath, draftSuffix))
        draft.reset();
      open(access, draft ? draft->name() : "");
      if (access == Access::Replace && !draft)
        file.resize(0);
    });
    hasOldData = fromFirstNodeAll(draft && draft->replacesData()) != 0;
    std::string draftName = draft ? draft->name() : "";
    draftName.resize(fromFirstNodeAll(static_cast<Index>(draftName.size())));
    broadcast(currentSite(), members, 0, draftName.data(), draftName.size());
    togetherAll([&] {
      if (!isFirstNode())
        open(access, draftName);
    });
  } catch (const IoError &) {
    abandon();
    throw;
  }
}

void SharedFile::open(Access access, const std::string &draftName) {
  if (struct stat status{}; stat(filePath.c_str(), &status) == 0 && !S_ISREG(status.st_mode) &&
                            !S_ISCHR(status.st_mode) && !S_ISBLK(status.st_mode))
    throw IoError("it is not a regular file or a device");
  const int flags = (access == Access::Read ? O_RDONLY : O_RDWR) | O_CLOEXEC |
                    (access == Access::Append && isFirstNode() ? O_CREAT : 0);
  file = draftName.empty() ? PosixFile(::open(filePath.c_str(), flags, 0666), "open it")
                           : Draft(filePath).open(draftName);
  struct statfs system{};
  needsLocks = access != Access::Read && world().hostCount > 1 &&
               fstatfs(file.get(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

void SharedFile::flush() const {
  if (writeFailed)
    throw IoError(hasOldData ? "a write has failed, so the old file is kept"
                             : "a write has failed");
  if (hasWritten)
    file.flush();
}

void SharedFile::syncAll() {
  togetherAll([&] {
    try {
      flush();
    } catch (const IoError &) {
      writeFailed = true; // the kernel reports a lost write only once
      throw;
    }
  });
  onFirstNodeAll([&] {
    if (draft && !hasOldData && draft->rename())
      draft.reset();
  });
}

void SharedFile::closeAll() {
  try {
    togetherAll([&] {
      flush();
      file.close();
    });
    onFirstNodeAll([&] {
      if (draft)
        draft->commit();
    });
  } catch (const IoError &) {
    abandon();
    throw;
  }
}

void SharedFile::abandon() const {
  if (draft)
    draft->discard();
}

void SharedFile::onFirstNodeAll(const std::function<void()> &step) const {
  togetherAll([&] {
    if (isFirstNode())
      step();
  });
}

Index SharedFile::fromFirstNodeAll(Index value) const {
  broadcast(currentSite(), members, 0, &value, sizeof value);
  return value;
}

/// An NFS client caches the size and whole pages, and may write those back over another host's
/// bytes. Under a lock it does neither.
void SharedFile::withLock(short type, Interval bytes, const std::function<void()> &action) const {
  if (!needsLocks)
    return action();
  file.lock(type, bytes);
  try {
    action();
  } catch (const IoError &) {
    file.lock(F_UNLCK, bytes);
    throw;
  }
  file.lock(F_UNLCK, bytes);
}

Index SharedFile::size() const {
  Index bytes = 0;
  withLock(F_RDLCK, {0, 1}, [&] { bytes = file.size(); });
  return bytes;
}

void SharedFile::transfer(Flow flow, void *data, Interval bytes) {
  const bool writes = flow == Flow::Write;
  hasWritten = hasWritten || writes;
  try {
    withLock(writes ? F_WRLCK : F_RDLCK, bytes, [&] { file.transfer(flow, data, bytes); });
  } catch (const IoError &) {
    writeFailed = writeFailed || writes;
    throw;
  }
}

} // namespace penumbra::runtime
