// xmpcc: compiles XcalableMP/C, standing in for cc.
#include "translator/driver/Run.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

namespace penumbra::driver {
namespace {

using llvm::Error;
using llvm::Expected;

constexpr const char *help = R"(Usage: xmpcc [options] file...

Compiles XcalableMP/C into an MPI program, to be started with mpirun.

  -o FILE                    Name the output
  -c, -S, -E                 Stop at an object, at assembly, or after preprocessing
  --translate                Stop at the generated C; to standard output without -o
  -fopenmp                   Enable OpenMP; with -fopenmp-targets=, --offload-arch= or
                             -foffload=, an acc clause means OpenMP's device copies
  -xacc, -fopenacc           Enable OpenACC; an acc clause means its device copies
  -fxmp-check                Stop at stale shadows, foreign elements and mismatched directives
  -fxmp-auto-reflect         Infer shadows and reflects from the subscripts
  -fxmp-optimize             Trim, skip, merge and overlap exchanges; tile across loops
  -fxmp-parallelize          Run serial C, with no directives, on many ranks; link with it too
  -Rxmp                      Say what those three have done, and what they have not
  -fxmp-sums=KIND            Floating-point sums of loops: fast, exact or serial
  --cc=COMPILER              Use this C compiler under mpicc
  --runtime=PREFIX           Use the runtime installed there, and its MPI
  --profile tlog             Trace every directive
  --selective-profile tlog   Trace the directives that have a profile clause
  --verbose                  Show the steps; -v shows the C compiler's too
  -###                       Show the steps without running them
  --tmp                      Keep the translation of f.c as __omni_tmp__f.c
  --debug                    Keep all intermediate files in __omni_tmp__/
  --show-env                 Print the configuration
  --show-optimization-flags  Print the flags that xmpcc adds for this C compiler
  --version, --help

Any other option (-O2, -g, -I, -D, -l, -MD, ...) means what it does to cc.
'man xmpcc' has the rest, including the options of Omni's xmpcc.
)";

Expected<Options> readCommandLine(int argc, char **argv) {
  llvm::SmallVector<const char *> words(argv + 1, argv + argc);
  llvm::BumpPtrAllocator allocator;
  llvm::cl::ExpansionContext expansion(allocator, llvm::cl::TokenizeGNUCommandLine);
  if (Error error = expansion.expandResponseFiles(words))
    return error;
  return parseOptions(std::vector<std::string>(words.begin(), words.end()));
}

Expected<Runtime> findRuntime(const Options &options, const char *argv0) {
  if (!options.runtime.empty())
    return loadRuntime(options.runtime);
  if (const auto prefix = llvm::sys::Process::GetEnv("PENUMBRA_RUNTIME");
      prefix && !prefix->empty())
    return loadRuntime(*prefix);
  static char anchor;
  const std::string self = llvm::sys::fs::getMainExecutable(argv0, &anchor);
  return loadRuntime(llvm::sys::path::parent_path(llvm::sys::path::parent_path(self)));
}

/// Makefiles written for Omni look for these names.
void printEnvironment(const Options &options, const Runtime &runtime) {
  const auto print = [](const char *name, llvm::StringRef value) {
    llvm::outs() << name << '=';
    llvm::sys::printArg(llvm::outs(), value, /*Quote=*/true);
    llvm::outs() << '\n';
  };
  print("PENUMBRA_VERSION", PENUMBRA_VERSION);
  print("OMNI_HOME", runtime.prefix);
  print("OMNI_MPICC_CMD", runtime.mpicc);
  print("OMNI_INCLUDE_OPT", shellWords({"-I" + runtime.includeDir()}));
  print("OMNI_LINKER_OPT", shellWords(linkFlags(options, runtime)));
}

/// Build tools tell from this which compiler's flags to use, so the C compiler speaks too.
void printVersion(const Options &options, const std::optional<Runtime> &runtime) {
  Cleanup cleanup;
  std::string ofCompiler;
  if (runtime && !llvm::errorToBool(cleanup.makeScratch()))
    llvm::consumeError(
        outputOf({{runtime->mpicc, "--version"}, options.compiler}, cleanup).moveInto(ofCompiler));
  const std::string own = "xmpcc (Penumbra) " PENUMBRA_VERSION "\n";
  // Meson reads gcc's version from its macros, but takes the first number here for Clang's.
  llvm::outs() << (llvm::StringRef(ofCompiler).contains("clang") ? ofCompiler + own
                                                                 : own + ofCompiler);
}

int compile(const Options &options, const Runtime &runtime) {
  Cleanup cleanup;
  if (Error error = cleanup.makeScratch())
    return report(std::move(error));

  const bool showsFlags = options.information == Information::OptimizationFlags;
  BackEnd backEnd;
  if (showsFlags || needsBackEnd(options))
    if (Error error = probeBackEnd(options, runtime, cleanup).moveInto(backEnd))
      return report(std::move(error));
  if (showsFlags) {
    llvm::outs() << shellWords(optimizationFlags(backEnd)) << '\n';
    return 0;
  }

  Expected<Plan> plan = makePlan(options, runtime, backEnd, cleanup.scratch());
  if (!plan)
    return report(plan.takeError());
  if (options.runsSteps)
    return run(*plan, options.showsSteps, cleanup);
  print(*plan, llvm::errs());
  return 0;
}

int runDriver(int argc, char **argv) {
  if (llvm::sys::Process::GetEnv(nestingVariable))
    return report(llvm::createStringError(
        "mpicc ran xmpcc again; --cc, OMPI_CC and MPICH_CC must name a plain C compiler"));
  Expected<Options> options = readCommandLine(argc, argv);
  if (!options)
    return report(options.takeError());
  if (options->information == Information::Help) {
    llvm::outs() << help;
    return 0;
  }

  Expected<Runtime> runtime = findRuntime(*options, argv[0]);
  if (options->information == Information::Version) {
    printVersion(*options, llvm::expectedToOptional(std::move(runtime)));
    return 0;
  }
  if (!runtime)
    return report(runtime.takeError());
  if (options->information == Information::Environment) {
    printEnvironment(*options, *runtime);
    return 0;
  }
  return compile(*options, *runtime);
}

} // namespace
} // namespace penumbra::driver

int main(int argc, char **argv) { return penumbra::driver::runDriver(argc, argv); }
