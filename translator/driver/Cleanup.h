// Leaves nothing half-made behind, however xmpcc ends.
#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace penumbra::driver {

/// A private temporary folder. A fatal signal removes it too, along with the outputs being written,
/// and is passed on to the running child. Only one may exist at a time.
class Cleanup {
public:
  Cleanup();
  ~Cleanup();
  Cleanup(const Cleanup &) = delete;
  Cleanup &operator=(const Cleanup &) = delete;

  llvm::Error makeScratch();
  const std::string &scratch() const { return folders.front(); }

  /// Makes the folders, inside the scratch. A signal handler cannot list them, so it is told the
  /// files that they will hold.
  llvm::Error prepare(const std::vector<std::string> &subfolders,
                      const std::vector<std::string> &files);

  void setUnfinishedOutputs(std::vector<std::string> paths);
  void removeUnfinishedOutputs() const;
  void setChild(int process); // 0 for none

private:
  static void onSignal(int signal);

  std::vector<std::string> folders, scratchFiles, unfinishedOutputs;
  int child = 0;
};

} // namespace penumbra::driver
