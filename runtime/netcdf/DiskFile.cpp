#include "runtime/netcdf/DiskFile.h"

#include "runtime/io/Together.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded, const char *action) {
  if (!succeeded)
    throw IoError(fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

/// Returns false if nothing has that name.
bool inspectRegular(const fs::path &path, struct stat &status) {
  if (stat(path.c_str(), &status) != 0)
    return false;
  if (!S_ISREG(status.st_mode))
    throw IoError("it is not a regular file");
  return true;
}

/// Makes a rename durable. Not every file system can, and the rename has happened in any case.
void flushFolder(const fs::path &folder) {
  if (const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);
    close(descriptor);
  }
}

} // namespace

DiskFile::DiskFile(fs::path name, bool writable) : path(std::move(name)) {
  struct stat status{};
  require(inspectRegular(path, status), "open it");
  descriptor = open(path.c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  require(descriptor >= 0, "open it");
}

DiskFile::~DiskFile() { close(descriptor); }

fs::path DiskFile::draftOf(const fs::path &target) { return target.string() + ".partial"; }

void DiskFile::prepareDraft(const fs::path &target) {
  if (struct stat status{}; inspectRegular(target, status))
    require(access(target.c_str(), W_OK) == 0, "replace it");
  require(access(target.parent_path().c_str(), W_OK) == 0, "write in its folder");
  require(unlink(draftOf(target).c_str()) == 0 || errno == ENOENT, "remove its old draft");
}

Index DiskFile::size() const {
  struct stat status{};
  require(fstat(descriptor, &status) == 0, "find its size");
  return status.st_size;
}

void DiskFile::reserve(Index bytes) {
  if (bytes <= reserved)
    return;
  const Index oldSize = size();
  if (const int error = posix_fallocate(descriptor, reserved, bytes - reserved)) {
    require(ftruncate(descriptor, oldSize) == 0, "give back unused space");
    throw IoError(fmt::format("cannot grow it to {} bytes: {}", bytes, std::strerror(error)));
  }
  reserved = bytes;
}

bool DiskFile::stillHasItsName() const {
  struct stat mine{}, named{};
  return fstat(descriptor, &mine) == 0 && stat(path.c_str(), &named) == 0 &&
         mine.st_ino == named.st_ino;
}

void DiskFile::replace(const fs::path &target) const {
  if (struct stat old{}; inspectRegular(target, old))
    fchmod(descriptor, old.st_mode & ACCESSPERMS); // where the file system has permissions
  require(fsync(descriptor) == 0, "flush it");
  if (!stillHasItsName())
    throw IoError("its draft was removed, or taken over by another writer");
  require(rename(path.c_str(), target.c_str()) == 0, "replace it");
  flushFolder(target.parent_path());
}

void DiskFile::remove() const {
  if (stillHasItsName())
    unlink(path.c_str());
}

} // namespace penumbra::runtime
