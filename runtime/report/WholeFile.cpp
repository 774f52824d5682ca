#include "runtime/report/WholeFile.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <fmt/core.h>

namespace penumbra::runtime {

std::string readText(std::FILE *stream, std::size_t mostBytes) {
  std::string text;
  std::array<char, BUFSIZ> block{};
  while (const std::size_t count =
             std::fread(block.data(), 1, std::min(block.size(), mostBytes - text.size()), stream))
    text.append(block.data(), count);
  return text;
}

bool replaceFile(const std::string &path, const std::string &text) {
  std::array<char, PATH_MAX> resolved{};
  const std::string target = realpath(path.c_str(), resolved.data()) ? resolved.data() : path;
  const std::string draft = fmt::format("{}.{}", target, getpid());
  const Stream stream(std::fopen(draft.c_str(), "we"));
  if (!stream)
    return false;
  const int descriptor = fileno(stream.get());
  if (struct stat old{}; stat(target.c_str(), &old) == 0) {
    std::ignore = fchown(descriptor, -1, old.st_gid);
    fchmod(descriptor, old.st_mode & ACCESSPERMS);
  }
  if (std::fwrite(text.data(), 1, text.size(), stream.get()) == text.size() &&
      std::fflush(stream.get()) == 0 && fsync(descriptor) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0)
    return true;
  const int cause = errno;
  std::remove(draft.c_str());
  errno = cause;
  return false;
}

} // namespace penumbra::runtime
