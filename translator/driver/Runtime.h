// An installed runtime, as it describes itself in lib/penumbra/runtime.json. The MPI belongs to the
// runtime and not to xmpcc, so one xmpcc serves runtimes that were built for different MPIs.
#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace penumbra::driver {

struct Runtime {
  std::string prefix; // absolute
  std::string mpicc;
  std::vector<std::string> mpiIncludeDirs;
  std::vector<std::string> linkFlags;        // for programs and shared libraries
  std::vector<std::string> programLinkFlags; // for programs alone
  std::vector<std::string> sharedLinkFlags;  // for shared libraries alone

  std::string includeDir() const { return prefix + "/include"; }
  std::string libraryDir() const { return prefix + "/lib"; }
};

llvm::Expected<Runtime> loadRuntime(llvm::StringRef prefix);

} // namespace penumbra::driver
