// Carries out a plan. Children are started from argument vectors, never through a shell.
#pragma once

#include "translator/driver/Cleanup.h"
#include "translator/driver/Plan.h"

namespace penumbra::driver {

/// Set for every child, so that an xmpcc under mpicc stops instead of recursing.
constexpr const char *nestingVariable = "PENUMBRA_UNDER_XMPCC";

/// A step failed, and has said why itself.
class StepFailed : public llvm::ErrorInfo<StepFailed> {
public:
  static inline char ID = 0;
  explicit StepFailed(int status) : status(status) {}
  void log(llvm::raw_ostream &out) const override { out << "exit status " << status; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  int status;
};

/// Prints the error unless its step did, and returns the exit status: 0 for success.
int report(llvm::Error error);

/// What the command prints on its standard output.
llvm::Expected<std::string> outputOf(const Command &command, Cleanup &cleanup);

/// The result uses `cleanup` for as long as it lives.
llvm::Expected<BackEnd> probeBackEnd(const Options &options, const Runtime &runtime,
                                     Cleanup &cleanup);

/// Returns the exit status.
int run(const Plan &plan, bool showsSteps, Cleanup &cleanup);

/// A line for each step, quoted for a shell.
void print(const Plan &plan, llvm::raw_ostream &out);
std::string shellWords(const std::vector<std::string> &words);

} // namespace penumbra::driver
