// The translator's one entry point: an XcalableMP/C file in, plain C out.
#pragma once

#include "translator/Accelerator.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class raw_ostream;
}

namespace penumbra {

/// The C compiler that will read the output. Clang must see the program that it will see.
struct BackEnd {
  bool isClang = false;
  /// What `-dM -E` prints for backEndProbe() under the user's flags, less -D and -include.
  std::string predefinedMacros;
  std::vector<std::string> systemIncludeDirs; // MPI's and ours, searched before the standard ones
  std::vector<std::string> ownIncludeDirs;    // the compiler's own search path, searched last
  std::string offloadLibraryDir = {};         // of Clang's libomptarget, if the program needs that
  /// Runs its preprocessor on a line of text. The result is empty if that fails.
  std::function<std::string(const std::string &)> preprocess = {};

  /// The value of a predefined macro.
  std::optional<std::string_view> macro(std::string_view name) const {
    const std::string start = "#define " + std::string(name) + " ";
    const size_t found = predefinedMacros.find(start);
    if (found == std::string::npos)
      return std::nullopt;
    const std::string_view rest = std::string_view(predefinedMacros).substr(found + start.size());
    return rest.substr(0, rest.find('\n'));
  }
};

/// The C source from which the back end's macros are read.
std::string backEndProbe();

enum class Profile { None, Selected, All };

/// How a loop adds floating-point terms: -fxmp-sums.
enum class Sums { Fast, Exact, Serial };

struct TranslationRequest {
  std::string path;
  /// Flags for Clang that bear on preprocessing, the language or our diagnostics: -I, -D, -U,
  /// -include, -std=, -fshort-enums, -w, -Werror, -Wno-xmp-... Never -fopenmp.
  std::vector<std::string> flags;
  BackEnd backEnd;
  bool openMP = false;
  Profile profile = Profile::None;
  bool checks = false; // -fxmp-check
  Accelerator accelerator = Accelerator::None;
  bool infersHalos = false; // -fxmp-auto-reflect
  bool optimizes = false;   // -fxmp-optimize
  bool remarks = false;     // -Rxmp
  bool openMPSimd = false;  // -fopenmp-simd
  bool onlyPreprocesses = false;
  bool parallelizes = false; // -fxmp-parallelize
  Sums sums = Sums::Fast;
};

struct Translation {
  /// Absent if the file has nothing of XMP in it and can be compiled as it stands. It compiles from
  /// any folder, given the folder of xmprt.h and the same flags, less -include.
  std::optional<std::string> code;
  /// If only preprocessing: what follows `#pragma xmp` in each directive, with macros expanded.
  std::vector<std::string> directives;
};

/// Returns nothing after an error, which it has reported.
std::optional<Translation> translate(const TranslationRequest &request,
                                     llvm::raw_ostream &diagnostics);

} // namespace penumbra
