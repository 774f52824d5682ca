// Translates a few lines of source, with no MPI and no back end.
#pragma once

#include "translator/Translate.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/raw_ostream.h"

#include <gtest/gtest.h>

namespace penumbra {

struct Outcome {
  std::optional<Translation> translation;
  std::string messages;

  /// The messages and their fix-its, less the quoted source, where any text may stand.
  std::string said() const {
    std::string text;
    for (const llvm::StringRef line : llvm::split(messages, '\n'))
      if (!llvm::Regex("^ *[0-9]+ \\| ").match(line))
        text += line.str() + "\n";
    return text;
  }
};

/// What all cases but serial C start from. Line numbers count from the case's own first line.
constexpr const char *usualDeclarations = R"(
#pragma xmp nodes p[*], q[2][2]
#pragma xmp template t[16], c[16], s[16][16], later[:], idle[8]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic] onto p
#pragma xmp distribute s[block][block] onto q
#pragma xmp distribute later[block] onto p
double u[16], v[16], w[16], a[16][16], b[16][16], x, local[16], *pointer;
int n;
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp align w[i] with c[i]
#pragma xmp align [j][i] with s[j][i] :: a, b
#pragma xmp shadow u[2]
#pragma xmp shadow a[1][1]
#line 1
)";

/// A line that starts with `@` is a directive. The flags may include -fopenacc and those of
/// xmpcc that start with -fxmp-.
inline Outcome translateSource(llvm::StringRef source, std::vector<std::string> flags = {}) {
  llvm::SmallString<128> path;
  int descriptor = 0;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("case", "c", descriptor, path));
  const llvm::FileRemover remover(path);
  {
    llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    if (!llvm::is_contained(flags, "-fxmp-parallelize"))
      file << usualDeclarations;
    for (const char c : source)
      file << (c == '@' ? "#pragma xmp " : std::string(1, c));
  }
  Outcome outcome;
  llvm::raw_string_ostream messages(outcome.messages);
  TranslationRequest request{path.str().str(), std::move(flags), {}, /*openMP=*/true};
  const auto takes = [&](const char *flag) {
    const bool isGiven = llvm::is_contained(request.flags, flag);
    llvm::erase(request.flags, flag);
    return isGiven;
  };
  request.accelerator = takes("-fopenacc") ? Accelerator::OpenACC : Accelerator::None;
  request.checks = takes("-fxmp-check");
  request.infersHalos = takes("-fxmp-auto-reflect");
  request.optimizes = takes("-fxmp-optimize");
  request.parallelizes = takes("-fxmp-parallelize");
  request.sums = takes("-fxmp-sums=exact")    ? Sums::Exact
                 : takes("-fxmp-sums=serial") ? Sums::Serial
                                              : Sums::Fast;
  request.remarks = true;
  outcome.translation = translate(request, messages);
  return outcome;
}

inline std::string inMain(const std::string &statements) {
  return "int main(void) { ;\n" + statements + "\n}\n";
}

} // namespace penumbra
