#include "translator/driver/Cleanup.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <csignal>
#include <sys/stat.h>
#include <unistd.h>

namespace penumbra::driver {
namespace {

constexpr int fatalSignals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGPIPE, SIGXFSZ, SIGABRT, SIGSEGV};

const Cleanup *current = nullptr;

/// Keeps the handler out while its lists change.
class SignalsHeld {
public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
  }
  ~SignalsHeld() { sigprocmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before;
};

} // namespace

Cleanup::Cleanup() {
  current = this;
  for (int signal : fatalSignals)
    if (std::signal(signal, onSignal) == SIG_IGN) // as under nohup
      std::signal(signal, SIG_IGN);
}

Cleanup::~Cleanup() {
  const SignalsHeld held;
  current = nullptr;
  if (!folders.empty())
    (void)llvm::sys::fs::remove_directories(scratch());
}

llvm::Error Cleanup::makeScratch() {
  const SignalsHeld held;
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  if (!llvm::sys::fs::is_directory(parent)) // cc, too, forgives a stale TMPDIR
    parent = "/tmp";
  std::string folder = (parent + "/xmpcc-XXXXXX").str();
  if (!mkdtemp(folder.data()))
    return llvm::createFileError(folder, llvm::errnoAsErrorCode());
  folders = {folder};
  return llvm::Error::success();
}

llvm::Error Cleanup::prepare(const std::vector<std::string> &subfolders,
                             const std::vector<std::string> &files) {
  const SignalsHeld held;
  llvm::append_range(folders, subfolders);
  llvm::append_range(scratchFiles, files);
  for (const std::string &folder : subfolders)
    if (const std::error_code error = llvm::sys::fs::create_directory(folder))
      return llvm::createFileError(folder, error);
  return llvm::Error::success();
}

void Cleanup::setUnfinishedOutputs(std::vector<std::string> paths) {
  const SignalsHeld held;
  unfinishedOutputs = std::move(paths);
}

void Cleanup::removeUnfinishedOutputs() const {
  for (const std::string &path : unfinishedOutputs) {
    struct stat status;
    // An output may be /dev/null or /dev/stdout.
    if (path != "-" && lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode))
      unlink(path.c_str());
  }
}

void Cleanup::setChild(int process) {
  const SignalsHeld held;
  child = process;
}

void Cleanup::onSignal(int signal) {
  if (current) {
    if (current->child != 0)
      kill(current->child, SIGTERM);
    current->removeUnfinishedOutputs();
    for (const std::string &file : current->scratchFiles)
      unlink(file.c_str());
    for (const std::string &folder : llvm::reverse(current->folders))
      rmdir(folder.c_str());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

} // namespace penumbra::driver
