// Paths and folders. Only rank 0 has the program's working folder, and its DIR objects.
#include "runtime/outside/Replacements.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <glob.h>
#include <map>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <utime.h>

// What _FORTIFY_SOURCE makes of some calls.
extern "C" {
char *__getcwd_chk(char *path, size_t bytes, size_t room);
char *__realpath_chk(const char *path, char *resolved, size_t room);
}

namespace penumbra::runtime {
namespace {

/// readlink writes no final zero, which `void *` says.
ssize_t readLinkAt(int folder, const char *path, void *target, std::size_t room) {
  return readlinkat(folder, path, static_cast<char *>(target), room);
}
ssize_t readLink(const char *path, void *target, std::size_t room) {
  return readLinkAt(AT_FDCWD, path, target, room);
}

/// Given a size and no buffer, getcwd allocates that size, and the program may use all of it.
char *workingFolder(char *path, std::size_t room) {
  return once(
      {Call::Effect, "getcwd", room}, [&] { return getcwd(path, room); },
      [&](SharedCall &step, char *&result) {
        if (result && !step.performs() && !path && room > 0)
          path = static_cast<char *>(std::malloc(room));
        result = step.shareText(result, path);
      });
}

/// The forms of stat in libraries that were built for glibc before 2.33.
template <auto real, typename... Arguments>
int versioned(int /*version*/, Arguments... arguments) {
  return real(arguments...);
}

// The linker warns of any mention of these three.
constexpr char temporaryName[] = "tmpnam", temporaryNameInBuffer[] = "tmpnam_r",
               temporaryNameFromPattern[] = "mktemp";

int rewindFolder(DIR *folder) {
  rewinddir(folder);
  return 0;
}
int seekInFolder(DIR *folder, long position) {
  seekdir(folder, position);
  return 0;
}

std::size_t usedBytes(const dirent &entry) {
  return offsetof(dirent, d_name) + std::strlen(entry.d_name) + 1;
}

dirent *readFolder(DIR *folder) {
  static auto &lastEntries = *new std::map<DIR *, dirent>; // guarded by the step
  return once(
      {Call::Effect, "readdir", detail::comparable(folder)}, [&] { return readdir(folder); },
      [&](SharedCall &step, dirent *&entry) {
        if (!entry)
          return;
        std::size_t bytes = step.performs() ? usedBytes(*entry) : 0;
        if (!step.performs())
          entry = &lastEntries[folder];
        step.share(bytes);
        step.share(entry, bytes);
      });
}

/// The two functions are the program's, so all ranks must call them.
int scanFolder(const char *path, dirent ***list, int (*isWanted)(const dirent *),
               int (*compare)(const void *, const void *)) {
  DIR *folder = once({Call::Effect, "scandir", path}, [&] { return opendir(path); });
  if (!folder)
    return -1;
  std::vector<dirent *> entries;
  while (const dirent *entry = readFolder(folder))
    if (!isWanted || isWanted(entry))
      entries.push_back(
          static_cast<dirent *>(std::memcpy(std::malloc(sizeof *entry), entry, usedBytes(*entry))));
  once({Call::Effect, "closedir", path}, [&] { return closedir(folder); });
  if (compare && !entries.empty())
    std::qsort(entries.data(), entries.size(), sizeof(dirent *), compare);
  *list = static_cast<dirent **>(std::calloc(entries.size(), sizeof(dirent *)));
  std::copy(entries.begin(), entries.end(), *list);
  return static_cast<int>(entries.size());
}

/// The other ranks build a list that globfree can free.
int matchPaths(const char *pattern, int flags, int (*onError)(const char *, int), glob_t *found) {
  if ((onError || (flags & GLOB_ALTDIRFUNC)) && sharesCalls())
    refuse(__builtin_return_address(0), "'glob' with functions of its own",
           "only rank 0 would call them");
  const auto shareList = [&](SharedCall &step, int) {
    if (!step.performs() && (flags & GLOB_APPEND))
      globfree(found);
    step.share(*found);
    if (!found->gl_pathv)
      return;
    const std::size_t end = found->gl_offs + found->gl_pathc;
    if (!step.performs())
      found->gl_pathv = static_cast<char **>(std::calloc(end + 1, sizeof(char *)));
    for (std::size_t i = found->gl_offs; i < end; ++i)
      found->gl_pathv[i] = step.shareText(found->gl_pathv[i]);
  };
  return once(
      {Call::Effect, "glob", pattern, flags}, [&] { return glob(pattern, flags, onError, found); },
      shareList);
}

} // namespace

Replacements folderCalls() {
  // clang-format off
  return {
      ONCE(stat), ONCE(lstat), ONCE(fstatat), ONCE(statx), ONCE(statfs), ONCE(statvfs),
      onceAs<versioned<stat, const char *, struct stat *>>("__xstat"),
      onceAs<versioned<lstat, const char *, struct stat *>>("__lxstat"),
      onceAs<versioned<fstatat, int, const char *, struct stat *, int>>("__fxstatat"),
      ONCE(access), ONCE(faccessat), ONCE(eaccess), ONCE(euidaccess), ONCE(pathconf),
      onceAs<readLink>("readlink"), onceAs<readLinkAt>("readlinkat"),
      onceAs<readLink>("__readlink_chk"), onceAs<readLinkAt>("__readlinkat_chk"),
      ONCE(realpath), ONCE(__realpath_chk), ONCE(canonicalize_file_name),

      ONCE(remove), ONCE(unlink), ONCE(unlinkat), ONCE(rename), ONCE(renameat), ONCE(renameat2),
      ONCE(link), ONCE(linkat), ONCE(symlink), ONCE(symlinkat), ONCE(mkfifo), ONCE(mkfifoat),
      ONCE(truncate), ONCE(chmod), ONCE(lchmod), ONCE(fchmodat), ONCE(umask),
      ONCE(chown), ONCE(lchown), ONCE(fchownat),
      ONCE(utime), ONCE(utimes), ONCE(lutimes), ONCE(utimensat),

      ONCE(mkdir), ONCE(mkdirat), ONCE(mkdtemp), ONCE(rmdir), ONCE(chdir), ONCE(fchdir),
      {"getcwd", workingFolder}, ONCE(__getcwd_chk), ONCE(get_current_dir_name),
      ONCE(opendir), ONCE(fdopendir), ONCE(closedir), ONCE(dirfd), {"readdir", readFolder},
      ONCE(telldir), onceAs<seekInFolder>("seekdir"), onceAs<rewindFolder>("rewinddir"),
      {"scandir", scanFolder}, {"glob", matchPaths},
      onceAs<byName<temporaryName, char *, char *>>("tmpnam"),
      onceAs<byName<temporaryNameInBuffer, char *, char *>>("tmpnam_r"),
      onceAs<byName<temporaryNameFromPattern, char *, char *>>("mktemp")};
  // clang-format on
}

} // namespace penumbra::runtime
