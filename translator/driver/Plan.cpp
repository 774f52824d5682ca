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
  if (options.parallelizes) // the program takes the branches of its serial build
    return {};
  Words macros = {"-D_XCALABLEMP=1"};
  if (options.infersHalos)
    macros.emplace_back("-D_XMP_AUTO_REFLECT=1");
  if (options.optimizes)
    macros.emplace_back("-D_XMP_OPTIMIZE=1");
  return macros;
}
constexpr const char *omniFolder = "__omni_tmp__";

void append(Words &words, const Words &more) { llvm::append_range(words, more); }

bool isInput(const Argument &argument) {
  const StringRef word = argument.words.front();
  return argument.role == Role::Source || argument.role == Role::LinkerFile ||
         word.starts_with("-l") || word.starts_with("-Wl,");
}

/// The C compiler precompiles it, and links nothing for it.
bool isHeader(const Argument &source) {
  return source.role == Role::Source &&
         (source.language.empty() ? path::extension(source.words.front()) == ".h"
                                  : StringRef(source.language).ends_with("-header"));
}

/// The translation has these in its text.
bool isForcedInclude(const Argument &argument) {
  return argument.role == Role::Preprocessor &&
         StringRef(argument.words.front()).starts_with("-include");
}

bool isC(const Argument &source) {
  if (!source.language.empty())
    return source.language == "c" || source.language == "cpp-output";
  return llvm::is_contained({".c", ".i"}, path::extension(source.words.front()));
}

bool listsOnlyDependencies(const Options &options) {
  return options.find("-M") || options.find("-MM");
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
    Words linkLine = {runtime.mpicc};
    for (const Argument &argument : options.arguments) {
      const std::string &word = argument.words.front();
      if (argument.role == Role::Source) {
        result.compilations.push_back(compile(argument));
        if (!isHeader(argument))
          linkLine.push_back(scratchFile(word, ".o"));
      } else if (!llvm::is_contained({Role::Preprocessor, Role::Dependency, Role::Translator},
                                     argument.role)) {
        append(linkLine, argument.words);
      }
      if (argument.role == Role::LinkerFile && !links())
        result.unusedInputs.push_back(word);
      else if (argument.role == Role::LinkerFile || (argument.role == Role::Source && word != "-"))
        result.inputs.push_back(word);
    }
    if (links()) {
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
  bool links() const {
    return options.goal == Goal::Program && options.stop == Stop::Never &&
           llvm::any_of(options.arguments, [](const Argument &argument) {
             return isInput(argument) && !isHeader(argument);
           });
  }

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

    Words flags = options.wordsFor({Role::SideOutput});
    append(flags, outputFlags(source, job));
    const Words dependencyFlags = dependencyOutputFlags(file, job);
    if (writesDependencies()) {
      flags.emplace_back(options.find("-MMD") ? "-MMD" : "-MD");
      append(flags, dependencyFlags);
    }
    const Words original = inputWords(source, job);
    (job.translation ? job.commandsWithoutXmp : job.commands)
        .push_back(
            mpicc({optimizationFlags(backEnd), preprocessorFlags(options), flags, original}));
    if (!job.translation)
      return job;

    Options forTranslation = options;
    llvm::erase_if(forTranslation.arguments, isForcedInclude);
    if (job.translation->readsStandardInput)
      forTranslation.arguments.insert(forTranslation.arguments.begin(),
                                      {Role::Preprocessor, {"-iquote", "."}});
    // The map makes the translation pass for the source in debug information.
    const std::string &translated = job.translation->output;
    job.commands = {mpicc({optimizationFlags(backEnd),
                           preprocessorFlags(forTranslation),
                           flags,
                           {"-ffile-prefix-map=" + translated + "=" + file, translated}})};
    // The dependencies are the source's, and the C preprocessor alone can tell them.
    if (writesDependencies())
      job.commands.push_back(mpicc({preprocessorFlags(options),
                                    {"-w", options.find("-MMD") ? "-MM" : "-M"},
                                    dependencyFlags,
                                    original}));
    return job;
  }

  Job preprocess(const Argument &source) {
    const std::string &file = source.words.front();
    std::string output =
        options.stop == Stop::AfterPreprocessor ? keptFile(file, ".i") : options.output;
    Job job;
    if (!output.empty())
      job.outputs = {output};
    Words flags = options.wordsFor({Role::Dependency, Role::SideOutput});
    if (!listsOnlyDependencies(options))
      flags.emplace_back("-E");
    if (!listsOnlyDependencies(options) && isC(source) && file != "-") {
      // The defaults would be taken from the temporary name.
      if (writesDependencies() && !options.find("-MF"))
        append(flags, {"-MF", withExtension(namedOutput(file, ".d"), ".d")});
      if (writesDependencies() && !options.find("-MT") && !options.find("-MQ"))
        append(flags, {"-MQ", (path::stem(file) + ".o").str()});
      job.expansion = {request(file), scratchFile(file, ".i"), output.empty() ? "-" : output};
      job.expansion->request.onlyPreprocesses = true;
      output = result.scratchFiles.emplace_back(job.expansion->input);
    }
    if (!output.empty())
      append(flags, {"-o", output});
    job.commands = {mpicc({preprocessorFlags(options), flags, inputWords(source, job)})};
    return job;
  }

  TranslationRequest request(const std::string &file) const {
    TranslationRequest request{file,           {"-xc"},         backEnd,
                               options.openMP, options.profile, options.checks};
    append(request.flags, predefinedMacros(options));
    append(request.flags, options.wordsFor({Role::Language, Role::Preprocessor, Role::Translator}));
    request.accelerator = options.accelerator();
    request.infersHalos = options.infersHalos;
    request.optimizes = options.optimizes;
    request.parallelizes = options.parallelizes;
    request.sums = options.sums.value_or(options.parallelizes ? Sums::Exact : Sums::Fast);
    request.remarks = options.remarks;
    request.openMPSimd = options.openMPSimd;
    return request;
  }

  TranslationStep translate(const Argument &source) {
    const std::string &file = source.words.front();
    TranslationStep step;
    step.request = request(file);
    step.output = scratchFile(file, ".c");
    result.scratchFiles.push_back(step.output);
    if (file == "-") {
      step.readsStandardInput = true;
      step.request.path = scratchFile(file, ".stdin");
      step.request.flags.insert(step.request.flags.begin(), {"-iquote", "."});
      result.scratchFiles.push_back(step.request.path);
    }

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

  Words preprocessorFlags(const Options &given) const {
    Words flags = predefinedMacros(given);
    append(flags, given.wordsFor({Role::General, Role::Language, Role::Preprocessor}));
    append(flags, {"-isystem", runtime.includeDir()});
    return flags;
  }

  Words outputFlags(const Argument &source, Job &job) {
    const std::string &file = source.words.front();
    if (options.goal == Goal::CheckSyntax)
      return {"-c", "-fsyntax-only"};
    if (isHeader(source)) {
      const bool isNamed = !options.output.empty() && !links();
      job.outputs.push_back(isNamed ? options.output : file + ".gch");
      return {"-c", "-o", job.outputs.back()};
    }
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
  return !listsOnlyDependencies(options) && (options.has(Role::Source) || options.offloads);
}

Command probeCommand(const Options &options, const Runtime &runtime, const std::string &file) {
  Command command{{runtime.mpicc}, options.compiler};
  for (const Argument &argument : options.arguments)
    if (argument.role == Role::General || argument.role == Role::Language ||
        StringRef(argument.words.front()).starts_with("-U"))
      append(command.words, argument.words);
  append(command.words, {"-w", "-E", "-P", file});
  return command;
}

BackEnd describeBackEnd(StringRef macros, StringRef log, const Runtime &runtime) {
  BackEnd backEnd{false, macros.str(), {runtime.includeDir()}, {}};
  backEnd.isClang = backEnd.macro("__clang__").has_value();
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
  // Other compilers claim to be gcc.
  if (!backEnd.macro("__GNUC__") || backEnd.isClang || backEnd.macro("__INTEL_COMPILER") ||
      backEnd.macro("__NVCOMPILER"))
    return {};
  return {PENUMBRA_GCC_OPTIMIZATION_FLAGS};
}

std::vector<std::string> linkFlags(const Options &options, const Runtime &runtime) {
  if (options.find("-r"))
    return {};
  Words flags = {"-L" + runtime.libraryDir(), "-Xlinker", "-rpath", "-Xlinker",
                 runtime.libraryDir()};
  append(flags, options.find("-shared") ? runtime.sharedLinkFlags : runtime.programLinkFlags);
  if (options.parallelizes && !options.find("-shared"))
    append(flags, {"-Wl,--undefined=xmprt_serial_program", "-Xlinker",
                   "--version-script=" + runtime.libraryDir() + "/penumbra/serial-program.map"});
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
  if (options.openACC && backEnd.macro("_OPENACC") == "1")
    return llvm::createStringError(
        "this C compiler does not implement OpenACC; choose one that does, as with --cc=gcc");
  return Planner(options, runtime, backEnd, scratch).plan();
}

} // namespace penumbra::driver
