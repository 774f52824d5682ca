// A launcher stands between rank 0 and the user's terminal, file or pipe, and hides which it is.
// Open MPI always offers a terminal, which costs a write for each line; MPICH never does, and turns
// buffering off. So this asks what the launcher's own standard streams are.
#include "runtime/outside/Replacements.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

struct Relayed {
  struct stat channel; // what the launcher has given this process
  bool endsAtTerminal;
};
std::array<Relayed, 3> relayed;
bool hasLauncher = false;

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.rfind(prefix, 0) == 0; });
}

/// The /proc folder of the last launcher in an unbroken line of parents, or nothing.
std::string outermostLauncher() {
  std::string found;
  for (std::string process = std::to_string(getppid());;) {
    const std::string folder = "/proc/" + process;
    std::string self, name, state;
    std::ifstream(folder + "/stat") >> self >> name >> state >> process;
    if (!startsWithAny(name, {"(mpirun", "(mpiexec", "(orte", "(prte", "(hydra_"}))
      return found;
    found = folder;
  }
}

} // namespace

void lookBehindLauncher() {
  const std::string launcher = outermostLauncher();
  hasLauncher = !launcher.empty();
  for (int descriptor = 0; hasLauncher && descriptor <= STDERR_FILENO; ++descriptor) {
    std::error_code ignored;
    const std::string end =
        std::filesystem::read_symlink(launcher + "/fd/" + std::to_string(descriptor), ignored);
    fstat(descriptor, &relayed[descriptor].channel);
    relayed[descriptor].endsAtTerminal = !S_ISREG(relayed[descriptor].channel.st_mode) &&
                                         startsWithAny(end, {"/dev/pts", "/dev/tty"});
  }
  // Open MPI's terminal changes no character, yet the kernel would still pass on each line by
  // itself.
  if (termios modes{};
      hasLauncher && tcgetattr(STDOUT_FILENO, &modes) == 0 && !(modes.c_oflag & ONLCR)) {
    modes.c_oflag &= ~OPOST;
    tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
  }
  static std::array<char, 4096> buffer; // as the C library chooses for a pipe or a file
  std::setvbuf(stdout, buffer.data(), isTerminal(STDOUT_FILENO) ? _IOLBF : _IOFBF, buffer.size());
}

int isTerminal(int descriptor) {
  if (struct stat file{}; hasLauncher && fstat(descriptor, &file) == 0)
    for (const auto &[channel, endsAtTerminal] : relayed)
      if (file.st_dev == channel.st_dev && file.st_ino == channel.st_ino) {
        if (!endsAtTerminal)
          errno = ENOTTY;
        return endsAtTerminal;
      }
  return isatty(descriptor);
}

} // namespace penumbra::runtime
