// Prints slices at the end of the file, where every variable has been declared.
#pragma once

#include "translator/lower/Emitter.h"
#include "translator/serial/Slice.h"

namespace penumbra {

class SlicePrinter {
public:
  SlicePrinter(Emitter &emitter, Slices &slices) : emitter(emitter), slices(slices) {}

  /// Returns its name.
  std::string print(const Slice &slice, const std::string &stem);
  /// For nests in other files. Does nothing if the function has no slice.
  void exportFunction(const clang::FunctionDecl *function);

private:
  std::string pointerTo(const clang::FunctionDecl *function);

  Emitter &emitter;
  Slices &slices;
  std::map<const clang::FunctionDecl *, std::string> pointers;
};

} // namespace penumbra
