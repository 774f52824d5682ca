#include "runtime/io/SharedFile.h"

#include <linux/magic.h>
#include <set>
#include <sys/vfs.h>

namespace penumbra::runtime {
namespace {

/// The inodes of the drafts that this node has opened for writing.
struct OwnDrafts : std::set<ino_t> {};

/// The draft to open in place of `path`, because this job is writing it; or nothing.
std::string ownDraftOf(const std::string &path, const std::string &suffix) {
  const auto found = Draft(path).findExisting(suffix);
  if (found && localService<OwnDrafts>().count(found->second) == 0)
    warn(nullptr, fmt::format("'{}' is the last whole version; an unfinished one is in '{}'", path,
                              found->first));
  else if (found)
    return found->first;
  return {};
}

} // namespace

SharedFile::SharedFile(std::string path, Access access, const std::string &draftSuffix)
    : filePath(std::move(path)), members(executingSet()) {
  if (access == Access::Replace) // or all would write to the first node's draft
    requireSame(members, "write " + filePath.substr(filePath.rfind('/') + 1));
  try {
    std::string draftName;
    onFirstNodeAll([&] {
      if (filePath.empty())
        throw IoError("the file has no name");
      if (access == Access::Replace && !draft.emplace(filePath).create(filePath, draftSuffix))
        draft.reset();
      draftName = draft                       ? draft->name()
                  : access == Access::Replace ? ""
                                              : ownDraftOf(filePath, draftSuffix);
      open(access, draftName);
      if (access == Access::Replace && !draft)
        file.resize(0);
    });
    hasOldData = fromFirstNodeAll(draft && draft->replacesData()) != 0;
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
  if (struct stat status{}; access == Access::Replace && fstat(file.get(), &status) == 0)
    localService<OwnDrafts>().insert(status.st_ino);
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

void SharedFile::commitIfProcessSucceeds() {
  if (!draft)
    return;
  struct Pending {
    Draft draft;
    std::string path;
    pid_t process; // a child of fork runs the handler too
  };
  const auto commit = [](int status, void *argument) {
    const std::unique_ptr<Pending> pending(static_cast<Pending *>(argument));
    try {
      if (status == 0 && pending->process == getpid())
        pending->draft.commit();
    } catch (const IoError &error) {
      fail(nullptr, "'{}': {}", pending->path, error.what());
    }
  };
  on_exit(commit, new Pending{std::move(*draft), filePath, getpid()});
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
