// Slices: what is left of a nest or a function once all that does not decide an address is gone.
// runtime/include/xmprt/slice.h defines their instructions.
#pragma once

#include "runtime/include/xmprt/slice.h"
#include "translator/analysis/Effects.h"
#include "translator/kernels/Kernel.h"

#include "llvm/ADT/MapVector.h"

namespace penumbra {

struct Slice {
  int resultCount = 0, parameterCount = 0, registerCount = 0;
  std::vector<xmprt_instruction> code;
  /// C for constant addresses, or a function whose slice is called.
  std::vector<std::variant<std::string, const clang::FunctionDecl *>> addresses;
  std::vector<xmprt_need> parameterNeeds;
  bool writesText = false;
  bool hasPointersInGaps = false; // between the bytes that it touches

  // Of a nest:
  std::vector<std::string> inputs; // C that is valid above it
  /// The register of each variable that moves on with the outermost loop.
  llvm::DenseMap<const clang::VarDecl *, int> runningRegisters;
  /// Whether it writes memory, but at no address that follows the outermost loop.
  bool ignoresOutermostLoop = false;
};

/// What the caller has found out about a nest.
struct SliceRequest {
  const Outline *outline = nullptr;
  std::vector<LoopShape> boxedLoops;
  std::vector<const clang::ForStmt *> independentLoops;
  std::vector<const clang::VarDecl *> running;
  llvm::DenseSet<const clang::Expr *> promoted; // lvalues that have become variables of the kernel
};

/// Obstacles are thrown as mistakes.
class Slices {
public:
  Slices(const Program &program, const Effects &effects);

  /// What Library.h says of the whole file.
  const struct {
    bool looksAtMathErrors, looksAtFloatingPointFlags, viewsPointersAsBytes;
  } file;

  Slice ofNest(const SliceRequest &request);
  const Slice &ofFunction(const clang::FunctionDecl *function);

private:
  const Program &program;
  const Effects &effects;
  std::map<const clang::FunctionDecl *, std::variant<Slice, Mistake>> functions;
};

/// SlicePruning.cpp. Drops what no address needs. `kept` registers count as needed. `needsOf` gives
/// the needs of a callee's parameters, or null if those are not known.
void prune(
    Slice &slice, llvm::ArrayRef<int> kept,
    llvm::function_ref<const std::vector<xmprt_need> *(const clang::FunctionDecl *)> needsOf);

bool holdsArray(clang::QualType type);
bool holdsPointer(clang::QualType type);

} // namespace penumbra
