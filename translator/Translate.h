// The translator's one entry point: an XcalableMP/C file in, plain C out.
#pragma once

#include "translator/Accelerator.h"

#include <optional>
#include <string>
#include <vector>

namespace llvm {
class raw_ostream;
}

namespace penumbra {

/// The C compiler that will read the output. Clang must take the same `#if` branches as it does.
struct BackEnd {
  bool isClang = false;
  std::string
      predefinedMacros; // what `-dM -E` prints under the user's flags, less -D, -U, -include
  std::vector<std::string> systemIncludeDirs; // MPI's and ours, searched before the standard ones
  std::vector<std::string> ownIncludeDirs;    // the compiler's own (quadmath.h), searched last
  std::string offloadLibraryDir = {};         // of Clang's libomptarget, if the program needs that
};

enum class Profile { None, Selected, All };

struct TranslationRequest {
  std::string path;
  /// Flags for Clang that bear on preprocessing, the language or our diagnostics: -I, -D, -U,
  /// -include, -std=, -funsigned-char, -march=, -w, -Werror, -Wno-xmp-... Never -fopenmp.
  std::vector<std::string> flags;
  BackEnd backEnd;
  bool openMP = false;
  Profile profile = Profile::None;
  bool checks = false; // -fxmp-check
  Accelerator accelerator = Accelerator::None;
  bool infersHalos = false; // -fxmp-auto-reflect
  bool optimizes = false;   // -fxmp-optimize
  bool remarks = false;     // -Rxmp
};

struct Translation {
  /// Absent if the file has nothing of XMP in it and can be compiled as it stands. It compiles from
  /// any folder, given the same flags and the folder of xmprt.h.
  std::optional<std::string> code;
  struct Dependency {
    std::string path;
    bool isSystem = false;
  };
  std::vector<Dependency> dependencies; // every file read, the source first, as -MD would name them
};

/// Returns nothing after an error, which it has reported.
std::optional<Translation> translate(const TranslationRequest &request,
                                     llvm::raw_ostream &diagnostics);

} // namespace penumbra
