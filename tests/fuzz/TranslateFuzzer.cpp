// Feeds arbitrary text through the token pass and the directive parser, and whatever they accept
// through the rest of the translator. Each input must be translated or refused with an error.
#include "translator/Translate.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/raw_ostream.h"

namespace {

/// Stands in for the headers, which would take most of the time.
constexpr llvm::StringLiteral prelude = "typedef unsigned long size_t; typedef void *xmp_desc_t;\n"
                                        "void *xmp_malloc(xmp_desc_t, ...), *stderr, *NULL;\n";

void writeSource(llvm::StringRef path, llvm::StringRef text) {
  llvm::cantFail(llvm::writeToOutput(path, [&](llvm::raw_ostream &file) {
    file << prelude;
    while (!text.empty()) {
      const auto [line, rest] = text.split('\n');
      if (!line.contains("include") && !line.contains("embed") && !line.contains("import"))
        file << line << text.substr(line.size(), 1);
      text = rest;
    }
    return llvm::Error::success();
  }));
}

llvm::SmallString<0> temporarySource() {
  llvm::SmallString<0> path;
  llvm::sys::fs::createUniquePath("penumbra-fuzz-%%%%%%%%.c", path, /*MakeAbsolute=*/true);
  return path;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const llvm::SmallString<0> path = temporarySource();
  static const llvm::FileRemover remover(path);
  writeSource(path, {reinterpret_cast<const char *>(data), size});

  penumbra::TranslationRequest request;
  request.path = path.str();
  request.flags = {"-D_XCALABLEMP=1", "-nostdinc", "-Xclang", "-disable-pragma-debug-crash"};
  request.backEnd.isClang = true;
  request.openMP = true;
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  if (!penumbra::translate(request, stream) && !llvm::StringRef(messages).contains("error"))
    llvm::report_fatal_error("the input was refused without a message");
  return 0;
}
