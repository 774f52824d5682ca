// The little that the translator must know of `#pragma omp`. Clang parses without OpenMP, and the
// back end gives these pragmas their meaning. `#pragma acc` has the same form, and its loop
// directives make the same demands on a nest.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

class OpenMPPragma {
public:
  /// A word with its parenthesised arguments, as positions in the pragma's words.
  struct Clause {
    llvm::StringRef name;
    size_t begin = 0, end = 0;
  };

  /// Nothing if OpenMP is off or the pragma is another kind.
  static std::optional<OpenMPPragma> read(const Program &program, const Pragma &pragma);
  /// The same, for OpenMP or OpenACC.
  static std::optional<OpenMPPragma> readEither(const Program &program, const Pragma &pragma);

  const Pragma &pragma;
  std::vector<Clause> clauses; // the directive's own names among them

  bool isOpenACC() const { return pragma.words.front() == "acc"; }
  const Clause *find(llvm::StringRef name) const;
  bool has(llvm::StringRef name) const { return find(name) != nullptr; }
  llvm::ArrayRef<std::string> arguments(const Clause &clause) const;
  bool governsLoop() const;
  /// How many loops it governs; a count that is no literal is taken as all.
  unsigned collapsedLoops() const;
  /// From the pragma to the end of the statement after it.
  TokenRange region(const Program &program) const;

private:
  explicit OpenMPPragma(const Pragma &pragma) : pragma(pragma) {}
};

/// The OpenMP or OpenACC loop directive among the pragmas directly above `loop`.
std::optional<OpenMPPragma> openMPLoopAbove(const Program &program, const clang::ForStmt *loop);

/// The pragmas above a `for` that belong to it and must stay directly above it: all from the first
/// that asks for a loop or runs it on a device. Returns the token before which code may be put.
TokenIndex startOfLoopPragmas(const Program &program, const clang::ForStmt *loop);

/// Whether the directive is a `loop` beside `omp for`, inside a parallel region.
bool runsOnEveryThread(const Program &program, const Construct &construct);

/// By C's keyword or by `omp threadprivate`.
bool isThreadLocal(const Program &program, const clang::VarDecl *variable);

/// Whether OpenMP divides any loop of the directive's nest.
bool runsInThreads(const Program &program, const Construct &loop);

} // namespace penumbra
