#include "translator/driver/Runtime.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>

namespace penumbra::driver {

llvm::Expected<Runtime> loadRuntime(llvm::StringRef prefix) {
  const std::string path = (prefix + "/lib/penumbra/runtime.json").str();
  const auto text = llvm::MemoryBuffer::getFile(path);
  llvm::SmallString<256> absolute;
  if (const std::error_code error =
          text ? llvm::sys::fs::real_path(prefix, absolute) : text.getError())
    return llvm::createStringError("no Penumbra runtime in '" + prefix + "': cannot read '" + path +
                                   "': " + error.message());

  llvm::Expected<llvm::json::Value> json = llvm::json::parse((*text)->getBuffer());
  if (!json)
    return llvm::createFileError(path, json.takeError());
  Runtime runtime;
  runtime.prefix = absolute.str();
  std::string version;
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper fields(*json, root);
  if (!fields || !fields.map("version", version) || !fields.map("mpicc", runtime.mpicc) ||
      !fields.map("mpiIncludeDirs", runtime.mpiIncludeDirs) ||
      !fields.map("linkFlags", runtime.linkFlags) ||
      !fields.map("programLinkFlags", runtime.programLinkFlags) ||
      !fields.map("sharedLinkFlags", runtime.sharedLinkFlags))
    return llvm::createFileError(path, root.getError());
  if (version != PENUMBRA_VERSION)
    return llvm::createStringError("the runtime in '" + prefix + "' is version " + version +
                                   ", but this xmpcc is " PENUMBRA_VERSION);
  return runtime;
}

} // namespace penumbra::driver
