#include "translator/driver/Plan.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace penumbra::driver {
namespace {

namespace path = llvm::sys::path;
using llvm::StringRef;
using Words = std::vector<std::string>;

Words predefinedMacros(const Options &options) {
  Words macros = {"-D_XCALABLEMP=1"};
  if (options.infersHalos)
    macros.emplace_back("-D_XMP_AUTO_REFLECT=1");
  if (options.optimizes)
    macros.emplace_back("-D_XMP_OPTIMIZE=1");
  return macros;
}
constexpr const char *omniFolder = "__omni_tmp__";

void append(Words &words, const Words &more) { llvm::append_range(words, more); }

bool defines(StringRef macros, const char *name) {
  return macros.contains(std::string("#define ") + name + " ");
}

bool isC(const Argument &source) {
  if (!source.language.empty())
    return source.language == "c" || source.language == "cpp-output";
  return llvm::is_contained({".c", ".i"}, path::extension(source.words.front()));
}

std::string withExtension(StringRef file, StringRef extension) {
  llvm::SmallString<128> result(file);
  path::replace_extension(result, extension);
  return result.str().str();
}

class Planner {
public:
  Planner(const Options &options, const Runtime &runtime, const BackEnd &backEnd, StringRef scratch)
      : options(options), runtime(runtime), backEnd(backEnd), scratch(scratch) {}

  Plan plan() {
    if (options.keepsIntermediates)
      result.keptFolder = omniFolder;
    const bool links = options.goal == Goal::Program && options.stop == Stop::Never;
    Words linkLine = {runtime.mpicc};
    for (const Argument &argument : options.arguments) {
      const std::string &word = argument.words.front();
      if (argument.role == Role::Source) {
        result.compilations.push_back(compile(argument));
        linkLine.push_back(scratchFile(word, ".o"));
      } else if (!llvm::is_contained({Role::Preprocessor, Role::Dependency, Role::Translator},
                                     argument.role)) {
        append(linkLine, argument.words);
      }
      if (argument.role == Role::LinkerFile && !links)
        result.unusedInputs.push_back(word);
      else if (argument.role == Role::LinkerFile || (argument.role == Role::Source && word != "-"))
        result.inputs.push_back(word);
    }
    if (links) {
      append(linkLine, {"-o", programName()});
      append(linkLine, linkFlags(options, runtime));
      // Clang links its offload library from a folder that the loader does not search.
      if (!backEnd.offloadLibraryDir.empty())
        append(linkLine, {"-Xlinker", "-rpath", "-Xlinker", backEnd.offloadLibraryDir});
      result.link = Job{std::nullopt, {{linkLine, options.compiler}}, {}, {programName()}, {}};
    }
    return std::move(result);
  }

private:
  Job compile(const Argument &source) {
    const std::string &file = source.words.front();
    // A folder each, so that a file keeps its name, and a quoted #include finds nothing beside it.
    result.scratchFolders.push_back(
        (scratch + "/" + llvm::Twine(result.compilations.size())).str());
    if (options.goal == Goal::Preprocess || options.stop == Stop::AfterPreprocessor)
      return preprocess(source);

    Job job;
    if (isC(source))
      job.translation = translate(source);
    if (options.goal == Goal::Translate || options.stop == Stop::AfterTranslator) {
      if (job.translation)
        job.outputs = job.translation->copies;
      return job;
    }

    Words flags = compileFlags();
    append(flags, outputFlags(file, job));
    const Words dependencyFlags = dependencyOutputFlags(file, job);
    if (writesDependencies()) {
      flags.emplace_back(options.find("-MMD") ? "-MMD" : "-MD");
      append(flags, dependencyFlags);
    }
    const Words original = inputWords(source, job);
    (job.translation ? job.commandsWithoutXmp : job.commands).push_back(mpicc({flags, original}));
    if (!job.translation)
      return job;

    // These make the translation pass for the source, in debug information and in #include.
    const std::string &translated = job.translation->output;
    const StringRef folder = path::parent_path(file);
    job.commands = {mpicc({{"-iquote", folder.empty() ? "." : folder.str()},
                           flags,
                           {"-ffile-prefix-map=" + translated + "=" + file, translated}})};
    // The dependencies are the source's, and the C preprocessor alone can tell them.
    if (writesDependencies())
      job.commands.push_back(mpicc({preprocessorFlags(),
                                    {"-w", options.find("-MMD") ? "-MM" : "-M"},
                                    dependencyFlags,
                                    original}));
    return job;
  }

  Job preprocess(const Argument &source) const {
    const std::string output = options.stop == Stop::AfterPreprocessor
                                   ? keptFile(source.words.front(), ".i")
                                   : options.output;
    Job job;
    Words flags = options.wordsFor({Role::Dependency, Role::SideOutput});
    if (!options.find("-M") && !options.find("-MM"))
      flags.emplace_back("-E");
    if (!output.empty()) {
      append(flags, {"-o", output});
      job.outputs = {output};
    }
    job.commands = {mpicc({preprocessorFlags(), flags, inputWords(source, job)})};
    return job;
  }

  TranslationStep translate(const Argument &source) {
    const std::string &file = source.words.front();
    TranslationStep step;
    step.request = {file, {"-xc"}, backEnd, options.openMP, options.profile, options.checks};
    append(step.request.flags, predefinedMacros(options));
    step.request.accelerator = options.accelerator();
    step.request.infersHalos = options.infersHalos;
    step.request.optimizes = options.optimizes;
    step.request.remarks = options.remarks;
    step.output = scratchFile(file, ".c");
    result.scratchFiles.push_back(step.output);
    if (file == "-") {
      step.readsStandardInput = true;
      step.request.path = scratchFile(file, ".stdin");
      append(step.request.flags, {"-iquote", "."});
      result.scratchFiles.push_back(step.request.path);
    }
    append(step.request.flags,
           options.wordsFor({Role::Language, Role::Preprocessor, Role::Translator}));

    if (options.goal == Goal::Translate)
      step.copies.push_back(options.output.empty() ? "-" : options.output);
    if (options.keepsTranslation)
      step.copies.push_back((omniFolder + path::stem(file) + ".c").str());
    if (options.keepsIntermediates)
      step.copies.push_back(keptFile(file, ".c"));
    return step;
  }

  static Words inputWords(const Argument &source, const Job &job) {
    if (job.translation && job.translation->readsStandardInput)
      return {"-iquote", ".", "-x", "c", job.translation->request.path};
    if (source.language.empty())
      return source.words;
    return {"-x", source.language, source.words.front()};
  }

  Words preprocessorFlags() const {
    Words flags = predefinedMacros(options);
    append(flags, options.wordsFor({Role::General, Role::Language, Role::Preprocessor}));
    append(flags, {"-isystem", runtime.includeDir()});
    return flags;
  }

  Words compileFlags() const {
    Words flags = optimizationFlags(backEnd);
    append(flags, preprocessorFlags());
    append(flags, options.wordsFor({Role::SideOutput}));
    return flags;
  }

  Words outputFlags(StringRef file, Job &job) {
    if (options.goal == Goal::CheckSyntax)
      return {"-c", "-fsyntax-only"};
    if (options.goal != Goal::Program) {
      const bool isAssembly = options.goal == Goal::Assembly;
      job.outputs.push_back(namedOutput(file, isAssembly ? ".s" : ".o"));
      return {isAssembly ? "-S" : "-c", "-o", job.outputs.back()};
    }
    const std::string object = scratchFile(file, ".o");
    job.outputs.push_back(object);
    result.scratchFiles.push_back(object);
    if (options.keepsIntermediates)
      job.keptObject = keptFile(file, ".o");
    // Coverage notes and the like belong beside the program, not beside its temporary object.
    if (leavesSideFiles())
      return {"-c", "-o", object, "-dumpdir",
              (options.output.empty() ? "a" : options.output) + "-"};
    return {"-c", "-o", object};
  }

  bool leavesSideFiles() const {
    return !options.find("-dumpdir") &&
           llvm::any_of(options.wordsFor({Role::SideOutput}),
                        [](StringRef flag) { return flag != "-v" && flag != "-H"; });
  }

  bool writesDependencies() const { return options.find("-MD") || options.find("-MMD"); }

  /// Spells out the file and the target, whose defaults would be taken from temporary names.
  Words dependencyOutputFlags(StringRef file, Job &job) const {
    if (!writesDependencies())
      return {};
    const std::string target = namedOutput(file, ".o");
    const Argument *named = options.find("-MF");
    job.outputs.push_back(named ? named->words.back() : withExtension(target, ".d"));
    Words flags = {"-MF", job.outputs.back()};
    for (const Argument &argument : options.arguments)
      if (llvm::is_contained({"-MT", "-MQ", "-MP"}, argument.words.front()))
        append(flags, argument.words);
    if (!options.find("-MT") && !options.find("-MQ"))
      append(flags, {"-MQ", target});
    return flags;
  }

  Command mpicc(std::initializer_list<Words> parts) const {
    Command command{{runtime.mpicc}, options.compiler};
    for (const Words &part : parts)
      append(command.words, part);
    return command;
  }

  std::string programName() const { return options.output.empty() ? "a.out" : options.output; }

  std::string namedOutput(StringRef file, StringRef extension) const {
    return options.output.empty() ? (path::stem(file) + extension).str() : options.output;
  }

  std::string scratchFile(StringRef file, StringRef extension) const {
    return (result.scratchFolders.back() + "/" + path::stem(file) + extension).str();
  }

  static std::string keptFile(StringRef file, StringRef extension) {
    return (llvm::Twine(omniFolder) + "/" + path::stem(file) + extension).str();
  }

  const Options &options;
  const Runtime &runtime;
  const BackEnd &backEnd;
  StringRef scratch;
  Plan result;
};

bool isInput(const Argument &argument) {
  const StringRef word = argument.words.front();
  return argument.role == Role::Source || argument.role == Role::LinkerFile ||
         word.starts_with("-l") || word.starts_with("-Wl,");
}

Plan askCompiler(const Options &options, const Runtime &runtime) {
  Command command{{runtime.mpicc}, options.compiler};
  append(command.words,
         options.wordsFor({Role::General, Role::Language, Role::SideOutput, Role::Query}));
  Plan plan;
  plan.compilations.emplace_back().commands = {command};
  return plan;
}

llvm::Error checkSources(const Options &options) {
  unsigned count = 0;
  for (const Argument &source : options.arguments) {
    if (source.role != Role::Source)
      continue;
    const std::string &file = source.words.front();
    if (file == "-" && source.language.empty() && options.goal != Goal::Preprocess)
      return llvm::createStringError("standard input needs '-x c' or '-E'");
    if (options.goal == Goal::Translate && !isC(source))
      return llvm::createStringError("cannot translate '" + file + "': it is not a C source");
    if (++count > 1 && !options.output.empty() && options.goal != Goal::Program)
      return llvm::createStringError("'-o' names one file, but each source gives one of its own");
  }
  return llvm::Error::success();
}

} // namespace

bool needsBackEnd(const Options &options) {
  return options.goal != Goal::Preprocess && (options.has(Role::Source) || options.offloads);
}

Command probeCommand(const Options &options, const Runtime &runtime) {
  Command command{{runtime.mpicc}, options.compiler};
  append(command.words, options.wordsFor({Role::General, Role::Language}));
  append(command.words, {"-w", "-dM", "-E", "-x", "c", "/dev/null"});
  return command;
}

BackEnd describeBackEnd(StringRef macros, StringRef log, const Runtime &runtime) {
  BackEnd backEnd{defines(macros, "__clang__"), macros.str(), {runtime.includeDir()}, {}};
  append(backEnd.systemIncludeDirs, runtime.mpiIncludeDirs);
  // The words around the list are translated; its heading's `<...>` and its indentation are not.
  for (StringRef line : llvm::split(log.split("#include <...>").second.split('\n').second, '\n')) {
    if (!line.consume_front(" "))
      break;
    backEnd.ownIncludeDirs.push_back(line.str());
  }
  return backEnd;
}

std::vector<std::string> optimizationFlags(const BackEnd &backEnd) {
  const StringRef macros = backEnd.predefinedMacros;
  // Other compilers claim to be gcc.
  if (!defines(macros, "__GNUC__") || backEnd.isClang || defines(macros, "__INTEL_COMPILER") ||
      defines(macros, "__NVCOMPILER"))
    return {};
  return {PENUMBRA_GCC_OPTIMIZATION_FLAGS};
}

std::vector<std::string> linkFlags(const Options &options, const Runtime &runtime) {
  if (options.find("-r"))
    return {};
  Words flags = {"-L" + runtime.libraryDir(), "-Xlinker", "-rpath", "-Xlinker",
                 runtime.libraryDir()};
  append(flags, options.find("-shared") ? runtime.sharedLinkFlags : runtime.programLinkFlags);
  append(flags, runtime.linkFlags);
  // The runtime's threads use whichever OpenMP library this compiler chooses. Naming one could put
  // two in the process. Unless it is asked for, only a program that calls it gets one.
  append(flags, {options.openMP ? "-Wl,--no-as-needed" : "-Wl,--as-needed", "-fopenmp", "-lm"});
  return flags;
}

llvm::Expected<Plan> makePlan(const Options &options, const Runtime &runtime,
                              const BackEnd &backEnd, StringRef scratch) {
  const bool hasInputs = llvm::any_of(options.arguments, isInput);
  if (options.has(Role::Query) || (options.find("-v") && !hasInputs))
    return askCompiler(options, runtime);
  if (!hasInputs)
    return llvm::createStringError("no input files");
  if (llvm::Error error = checkSources(options))
    return error;
  // Clang accepts the flag and ignores the directives, which it admits with this version number.
  if (options.openACC && StringRef(backEnd.predefinedMacros).contains("#define _OPENACC 1\n"))
    return llvm::createStringError(
        "this C compiler does not implement OpenACC; choose one that does, as with --cc=gcc");
  return Planner(options, runtime, backEnd, scratch).plan();
}

} // namespace penumbra::driver
