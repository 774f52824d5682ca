#include "runtime/io/Draft.h"

#include <climits>
#include <filesystem>
#include <linux/limits.h>
#include <sys/xattr.h>

namespace penumbra::runtime {
namespace {

namespace fs = std::filesystem;

/// Whether the last call failed because a directory's entries may not be changed.
bool isDirectoryProtected() {
  return errno == EACCES || errno == EPERM || errno == EROFS || errno == EEXIST || errno == EBUSY;
}

bool hasInode(const PosixFile &directory, const std::string &name, const struct stat &wanted) {
  struct stat status{};
  return fstatat(directory.get(), name.c_str(), &status, 0) == 0 && status.st_ino == wanted.st_ino;
}

} // namespace

Draft::Draft(const std::string &path) {
  constexpr int mostLinks = 40; // as in Linux
  fs::path next = path;
  for (int links = 0; links <= mostLinks; ++links) {
    directory = {openat(links == 0 ? AT_FDCWD : directory.get(), (next.parent_path() / ".").c_str(),
                        O_PATH | O_CLOEXEC),
                 "open its directory"};
    targetName = next.filename();
    std::array<char, PATH_MAX> link{};
    if (readlinkat(directory.get(), targetName.c_str(), link.data(), link.size() - 1) < 0)
      break;
    next = link.data();
  }
}

bool Draft::create(const std::string &path, const std::string &suffix) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  requireSystem(exists ? faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) == 0
                       : errno == ENOENT,
                "open it");
  // A link in /proc/self/fd may lead to a file that has no name.
  if (exists && !(S_ISREG(old.st_mode) && hasInode(directory, targetName, old)))
    return false;
  oldSize = old.st_size;

  int result = createAs(targetName + suffix, exists ? 0600 : 0666);
  if (result < 0 && errno == ENAMETOOLONG)
    result = createAs(shortName(suffix), exists ? 0600 : 0666);
  const bool isBeside = result >= 0 || !exists || !isDirectoryProtected();
  if (!isBeside && !replacesData())
    return false;
  if (std::error_code ignored; !isBeside)
    result = createAs(fs::temp_directory_path(ignored) /
                          fmt::format("{}-{}-{}", getuid(), old.st_ino, shortName(suffix)),
                      0600);
  file = {result, "create it"};
  if (exists && isBeside)
    copyPermissions(path, old);
  return true;
}

std::string Draft::shortName(const std::string &suffix) const {
  return fmt::format("{:x}{}", std::hash<std::string>()(targetName), suffix);
}

std::optional<std::pair<std::string, ino_t>> Draft::findExisting(const std::string &suffix) const {
  for (const std::string &name : {targetName + suffix, shortName(suffix)})
    if (struct stat status{}; fstatat(directory.get(), name.c_str(), &status, 0) == 0)
      return std::pair(name, status.st_ino);
  return std::nullopt;
}

int Draft::createAs(std::string name, mode_t permissions) {
  draftName = std::move(name);
  unlinkat(directory.get(), draftName.c_str(), 0);
  return openat(directory.get(), draftName.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                permissions);
}

/// As far as the user and the file system may. Only root can give a file away.
void Draft::copyPermissions(const std::string &path, const struct stat &old) const {
  if (fchown(file.get(), old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(file.get(), -1, old.st_gid);
  constexpr const char *aclName = "system.posix_acl_access";
  std::vector<char> acl(XATTR_SIZE_MAX);
  if (const ssize_t bytes = getxattr(path.c_str(), aclName, acl.data(), acl.size()); bytes > 0)
    fsetxattr(file.get(), aclName, acl.data(), bytes, 0);
  else
    fremovexattr(file.get(), aclName);
  fchmod(file.get(), old.st_mode & ACCESSPERMS);
}

PosixFile Draft::open(const std::string &name) const {
  // Opening the directory makes an NFS client forget what the name meant in the save before.
  close(openat(directory.get(), ".", O_RDONLY | O_CLOEXEC));
  return {openat(directory.get(), name.c_str(), O_RDWR | O_CLOEXEC),
          fmt::format("open its draft '{}'", name)};
}

bool Draft::isStillNamed() const {
  struct stat mine{};
  return fstat(file.get(), &mine) == 0 && hasInode(directory, draftName, mine);
}

bool Draft::rename() const {
  if (!isStillNamed())
    throw IoError("its draft was removed, or taken over by another writer");
  if (fs::path(draftName).has_parent_path())
    return false;
  if (renameat(directory.get(), draftName.c_str(), directory.get(), targetName.c_str()) != 0) {
    requireSystem(isDirectoryProtected(), "replace it");
    return false;
  }
  // Makes the rename durable. Not every file system can, and the rename has happened in any case.
  const int readable = openat(directory.get(), ".", O_RDONLY | O_CLOEXEC);
  fsync(readable);
  close(readable);
  return true;
}

void Draft::commit() {
  if (rename())
    return;
  PosixFile target(openat(directory.get(), targetName.c_str(), O_RDWR | O_CLOEXEC), "replace it");
  const Index size = file.size();
  target.reserve(size);
  // From here on the draft is the only whole copy, so a failure must not discard it.
  const std::string kept = std::exchange(draftName, "");
  try {
    constexpr Index blockBytes = Index{4} << 20;
    std::vector<std::byte> block(blockBytes);
    for (Index begin = 0; begin < size; begin += blockBytes) {
      const Interval bytes{begin, std::min(begin + blockBytes, size)};
      file.transfer(Flow::Read, block.data(), bytes);
      target.transfer(Flow::Write, block.data(), bytes);
    }
    target.resize(size);
    target.flush();
    target.close();
  } catch (const IoError &error) {
    throw IoError(fmt::format("{}; the new contents are in '{}'", error.what(), kept));
  }
  unlinkat(directory.get(), kept.c_str(), 0);
}

void Draft::discard() const {
  if (isStillNamed())
    unlinkat(directory.get(), draftName.c_str(), 0);
}

} // namespace penumbra::runtime
