// What an xmpcc command line asks for. Parsing touches neither files nor the environment.
#pragma once

#include "translator/Translate.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

namespace penumbra::driver {

/// Which steps an argument of `cc` is meant for.
enum class Role {
  Source,       // a file to compile, in any language
  LinkerFile,   // an object or a library, by its path
  General,      // every run of the C compiler; all unknown flags are this
  Language,     // as General, and the translator must know too
  Preprocessor, // whatever reads the source: -I, -D
  Dependency,   // -MD and its companions
  SideOutput,   // makes the compiler print or leave more: -v, --coverage
  Linker,
  Translator,
  Query, // a question for the C compiler that needs no input: -dumpversion
};

struct Argument {
  Role role = Role::General;
  std::vector<std::string> words; // a file, a flag, or a flag and its value
  std::string language = {};      // of a source, if -x named one
};

/// The last thing done. Of two, the earlier one wins, as with `cc -E -c`.
enum class Goal { Preprocess, Translate, CheckSyntax, Assembly, Object, Program };

/// Omni's --stop-* options, which leave their results among the intermediates.
enum class Stop { Never, AfterPreprocessor, AfterTranslator, AfterCompiler };

enum class Information { None, Help, Version, Environment, OptimizationFlags };

struct Options {
  std::vector<Argument> arguments; // in the order given
  std::string output;              // this and the next two are empty if not given
  std::string compiler;
  std::string runtime;
  Goal goal = Goal::Program;
  Stop stop = Stop::Never;
  Information information = Information::None;
  Profile profile = Profile::None;
  std::optional<Sums> sums;
  bool checks = false, infersHalos = false, optimizes = false, remarks = false;
  bool parallelizes = false;
  bool openMP = false, openMPSimd = false, openACC = false;
  bool offloads = false; // some flag names a device for OpenMP
  bool showsSteps = false, runsSteps = true;
  bool keepsTranslation = false, keepsIntermediates = false;

  bool has(Role role) const;
  Accelerator accelerator() const;
  /// The last argument that is this flag, or null.
  const Argument *find(llvm::StringRef flag) const;
  /// The words of all arguments in these roles, in order.
  std::vector<std::string> wordsFor(std::initializer_list<Role> roles) const;
};

/// Response files have been expanded, and the program's name is left out.
llvm::Expected<Options> parseOptions(llvm::ArrayRef<std::string> words);

} // namespace penumbra::driver
