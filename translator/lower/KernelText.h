// Prints a nest as a function above the one that it stands in:
//
//   struct xmp_arguments21 { double *u_data; double dt; };
//   static XMPRT_KERNEL void xmp_kernel21(const void *xmp_given, const xmprt_range *xmp_ranges) {
//     const struct xmp_arguments21 *const xmp_arguments = xmp_given;
//     double *const u_data = xmp_arguments->u_data; ...
//     for (int i = xmp_box[0].xmp_first; ...) ...
//   }
#pragma once

#include "translator/kernels/Kernel.h"
#include "translator/lower/Emitter.h"

#include "llvm/ADT/StringSet.h"

namespace penumbra {

class KernelText {
public:
  /// Before anything in the nest is lowered.
  KernelText(Emitter &emitter, const Outline &outline);

  /// Once all of it is. Takes the text out, so that the caller can put a call in its place.
  void takeBody();
  bool mentions(llvm::StringRef name) const { return mentioned.contains(name); }

  /// Passes a variable of generated code, if the body mentions it.
  void pass(const std::string &type, const std::string &name);
  /// The same for the C part of an array's descriptor, which may not last until the kernel runs.
  void passDescriptor(const std::string &name);
  /// For the caller's own use: a member of the arguments, and code around the body.
  void addArgument(const std::string &declaration, const std::string &value);
  std::string beforeBody, afterBody;

  /// Prints the function. `axes` are those of the box's loops, and `flags` is C.
  void print(const std::vector<unsigned> &axes, const std::string &flags);

  /// Declares `arguments`, where the nest stood.
  std::string argumentsCode() const;

  /// The roots of hoisted loads that generated code in the body still follows.
  Strings followedPointers() const;

  const std::string box, arguments, function, descriptor;

private:
  std::string typeOf(const Capture &capture, bool isInKernel);
  void passCapture(const Capture &capture);

  Emitter &emitter;
  const Program &program;
  const Outline &outline;
  const clang::FunctionDecl *enclosing;
  const std::string tag;
  std::map<std::string, std::pair<std::string, const clang::Expr *>> hoisted; // by their text
  std::string body;
  llvm::StringSet<> mentioned;
  Strings members, values;
  std::string locals, copiesOut, afterValues;
};

} // namespace penumbra
