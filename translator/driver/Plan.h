// From options to the steps that carry them out. Everything here is a pure function.
//
//   f.c ─ translator ─ SCRATCH/0/f.c ─ mpicc -c ─ SCRATCH/0/f.o ─┐
//   g.s ────────────────────────────── mpicc -c ─ SCRATCH/1/g.o ─┴─ mpicc ─ program
//
// Linking is always a step of its own, because it takes -fopenmp whether or not the sources do.
#pragma once

#include "translator/driver/Options.h"
#include "translator/driver/Runtime.h"

namespace penumbra::driver {

struct Command {
  std::vector<std::string> words;
  std::string compiler; // for mpicc to run; empty for its default
};

struct TranslationStep {
  TranslationRequest request;
  bool readsStandardInput = false; // which is first saved as request.path
  std::string output;
  std::vector<std::string> copies; // for the user; "-" is standard output
};

/// The C preprocessor leaves the macros in an unknown pragma alone. Yet a compiler cache takes its
/// output for the whole program, and distcc compiles it. So the translator expands them afterwards.
struct ExpansionStep {
  TranslationRequest request;
  std::string input;  // what the job's command wrote
  std::string output; // "-" is standard output
};

struct Job {
  std::optional<TranslationStep> translation;
  std::vector<Command> commands;
  std::vector<Command> commandsWithoutXmp; // run instead if there was nothing to translate
  std::vector<std::string> outputs;        // removed if the job fails
  std::string keptObject;                  // if set, where to copy the first output
  std::optional<ExpansionStep> expansion = {};
};

struct Plan {
  std::vector<Job> compilations; // each runs even if another fails
  std::optional<Job> link;       // runs if they all succeed
  std::vector<std::string> inputs, unusedInputs;
  std::vector<std::string> scratchFolders, scratchFiles;
  std::string keptFolder; // to be made, if set
};

/// Whether the plan depends on what the C compiler is.
bool needsBackEnd(const Options &options);

/// Preprocesses a file of ours under those of the user's flags that change the C compiler's
/// answers.
Command probeCommand(const Options &options, const Runtime &runtime, const std::string &file);
/// From what that command prints given -dM, and logs given -v.
BackEnd describeBackEnd(llvm::StringRef macros, llvm::StringRef log, const Runtime &runtime);

/// What xmpcc adds so that loops with run-time bounds vectorise at -O2.
std::vector<std::string> optimizationFlags(const BackEnd &backEnd);

/// What follows the user's objects on a link line.
std::vector<std::string> linkFlags(const Options &options, const Runtime &runtime);

llvm::Expected<Plan> makePlan(const Options &options, const Runtime &runtime,
                              const BackEnd &backEnd, llvm::StringRef scratch);

} // namespace penumbra::driver
