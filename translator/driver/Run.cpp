#include "translator/driver/Run.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/WithColor.h>

#include <unistd.h>

namespace penumbra::driver {
namespace {

namespace fs = llvm::sys::fs;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

/// How Open MPI's, MPICH's and Intel's mpicc are told their compiler.
std::vector<std::string> compilerSettings(const Command &command) {
  if (command.compiler.empty())
    return {};
  return {"OMPI_CC=" + command.compiler, "MPICH_CC=" + command.compiler,
          "I_MPI_CC=" + command.compiler};
}

std::vector<std::string> environmentFor(const Command &command) {
  std::vector<std::string> settings = compilerSettings(command);
  settings.push_back(std::string(nestingVariable) + "=1");
  std::vector<std::string> environment = settings;
  for (char **entry = environ; *entry; ++entry) {
    const auto setsTheSame = [&](StringRef setting) {
      return setting.split('=').first == StringRef(*entry).split('=').first;
    };
    if (llvm::none_of(settings, setsTheSame))
      environment.emplace_back(*entry);
  }
  return environment;
}

void print(const Command &command, llvm::raw_ostream &out) {
  std::vector<std::string> words = compilerSettings(command);
  if (!words.empty())
    words.insert(words.begin(), "env");
  llvm::append_range(words, command.words);
  out << shellWords(words) << '\n';
}

void print(const TranslationStep &step, llvm::raw_ostream &out) {
  out << "# translate " << shellWords(step.request.flags) << ' '
      << shellWords({step.request.path, "-o", step.output}) << '\n';
}

Error execute(const Command &command, Cleanup &cleanup,
              llvm::ArrayRef<std::optional<StringRef>> redirections = {}) {
  const std::string &program = command.words.front();
  const std::vector<std::string> environment = environmentFor(command);
  std::string problem;
  bool failedToStart = false;
  const llvm::sys::ProcessInfo child = llvm::sys::ExecuteNoWait(
      program, llvm::to_vector_of<StringRef>(command.words),
      llvm::to_vector_of<StringRef>(environment), redirections, 0, &problem, &failedToStart);
  if (failedToStart || child.Pid == 0)
    return llvm::createStringError("cannot run '" + program + "': " + problem);

  cleanup.setChild(child.Pid);
  const int status = llvm::sys::Wait(child, std::nullopt, &problem).ReturnCode;
  cleanup.setChild(0);
  if (status < 0)
    return llvm::createStringError("'" + program + "' failed: " + problem);
  return status == 0 ? Error::success() : llvm::make_error<StepFailed>(status);
}

Expected<std::string> readFile(const std::string &path) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return llvm::createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

Error writeFile(const std::string &path, StringRef text) {
  std::error_code error;
  llvm::raw_fd_ostream out(path, error);
  if (!error) {
    out << text;
    if (path == "-")
      out.flush();
    else
      out.close();
    error = out.error();
    out.clear_error();
  }
  return error ? llvm::createFileError(path, error) : Error::success();
}

Error copyFile(const std::string &from, const std::string &to, StringRef heading = "") {
  Expected<std::string> text = readFile(from);
  return text ? writeFile(to, heading.str() + *text) : text.takeError();
}

/// Returns whether the source had anything to translate.
Expected<bool> runTranslator(const TranslationStep &step) {
  if (step.readsStandardInput)
    if (Error error = copyFile("-", step.request.path, "#line 1 \"<stdin>\"\n"))
      return error;
  const std::optional<Translation> translation = translate(step.request, llvm::errs());
  if (!translation)
    return llvm::make_error<StepFailed>(1);
  if (translation->code)
    if (Error error = writeFile(step.output, *translation->code))
      return error;
  for (const std::string &copy : step.copies)
    if (Error error = copyFile(translation->code ? step.output : step.request.path, copy))
      return error;
  return translation->code.has_value();
}

/// Gives the directives in the preprocessor's output the text that the translator sees.
Error expandDirectives(const ExpansionStep &step) {
  std::string text;
  if (Error error = readFile(step.input).moveInto(text))
    return error;
  llvm::SmallVector<StringRef> lines = llvm::to_vector(llvm::split(text, '\n'));
  const auto isDirective = [](StringRef line) {
    return line.ltrim().starts_with("#pragma xmp ") || line.ltrim().starts_with("#pragma XMP ");
  };
  const size_t count = llvm::count_if(lines, isDirective);
  // If the two differ, the compilation will say why.
  std::optional<Translation> translation =
      count > 0 ? translate(step.request, llvm::nulls()) : std::nullopt;
  if (translation && translation->directives.size() == count)
    for (auto [line, directive] :
         llvm::zip(llvm::make_filter_range(lines, isDirective), translation->directives))
      line = directive.insert(0, "#pragma xmp");
  return writeFile(step.output, llvm::join(lines, "\n"));
}

Error runSteps(const Job &job, bool showsSteps, Cleanup &cleanup) {
  bool hasXmp = true;
  if (job.translation) {
    if (showsSteps)
      print(*job.translation, llvm::errs());
    if (Error error = runTranslator(*job.translation).moveInto(hasXmp))
      return error;
  }
  for (const Command &command : hasXmp ? job.commands : job.commandsWithoutXmp) {
    if (showsSteps)
      print(command, llvm::errs());
    if (Error error = execute(command, cleanup))
      return error;
  }
  if (job.expansion)
    return expandDirectives(*job.expansion);
  return job.keptObject.empty() ? Error::success() : copyFile(job.outputs.front(), job.keptObject);
}

int run(const Job &job, bool showsSteps, Cleanup &cleanup) {
  cleanup.setUnfinishedOutputs(job.outputs);
  const int status = report(runSteps(job, showsSteps, cleanup));
  if (status != 0)
    cleanup.removeUnfinishedOutputs();
  cleanup.setUnfinishedOutputs({});
  return status;
}

std::vector<std::string> outputsOf(const Plan &plan) {
  std::vector<std::string> outputs = plan.link ? plan.link->outputs : std::vector<std::string>();
  for (const Job &job : plan.compilations) {
    llvm::append_range(outputs, job.outputs);
    if (job.translation)
      llvm::append_range(outputs, job.translation->copies);
  }
  return outputs;
}

/// Comes before anything is written or removed, so that `xmpcc -o main.c main` costs no source.
Error checkInputs(const Plan &plan) {
  std::vector<std::string> existingOutputs = outputsOf(plan);
  llvm::erase_if(existingOutputs, [](StringRef path) { return !fs::is_regular_file(path); });
  for (const std::string &input : plan.inputs) {
    if (const std::error_code error = fs::access(input, fs::AccessMode::Exist))
      return llvm::createFileError(input, error);
    for (const std::string &output : existingOutputs)
      if (fs::equivalent(input, output))
        return llvm::createStringError("the output '" + output + "' would overwrite an input");
  }
  return Error::success();
}

Error prepare(const Plan &plan, Cleanup &cleanup) {
  if (Error error = checkInputs(plan))
    return error;
  if (!plan.keptFolder.empty())
    if (const std::error_code error = fs::create_directory(plan.keptFolder))
      return llvm::createFileError(plan.keptFolder, error);
  return cleanup.prepare(plan.scratchFolders, plan.scratchFiles);
}

} // namespace

int report(Error error) {
  int status = 0;
  llvm::handleAllErrors(
      std::move(error), [&](const StepFailed &failure) { status = failure.status; },
      [&](const llvm::ErrorInfoBase &problem) {
        llvm::WithColor::error(llvm::errs(), "xmpcc") << problem.message() << '\n';
        status = 1;
      });
  return status;
}

Expected<std::string> outputOf(const Command &command, Cleanup &cleanup) {
  const std::string file = cleanup.scratch() + "/output";
  if (Error error = cleanup.prepare({}, {file}))
    return error;
  if (Error error = writeFile(file, "")) // a redirection does not truncate
    return error;
  if (Error error = execute(command, cleanup, {StringRef(), StringRef(file), StringRef()}))
    return error;
  return readFile(file);
}

Expected<BackEnd> probeBackEnd(const Options &options, const Runtime &runtime, Cleanup &cleanup) {
  const std::string probeFile = cleanup.scratch() + "/probe.c",
                    macrosFile = cleanup.scratch() + "/macros",
                    logFile = cleanup.scratch() + "/log";
  if (Error error = cleanup.prepare({}, {probeFile, macrosFile, logFile}))
    return error;
  if (Error error = writeFile(probeFile, backEndProbe()))
    return error;
  const Command question = probeCommand(options, runtime, probeFile);
  Command plain = question;
  plain.words.emplace_back("-dM");
  Command verbose = plain;
  verbose.words.emplace_back("-v");
  if (Error error =
          execute(verbose, cleanup, {StringRef(), StringRef(macrosFile), StringRef(logFile)})) {
    // Most likely a bad flag. Let the compiler say so, without the noise of -v.
    llvm::consumeError(std::move(error));
    if (Error again = execute(plain, cleanup, {StringRef(), StringRef(macrosFile), std::nullopt}))
      return again;
  }
  std::string macros, log;
  if (Error error = readFile(macrosFile).moveInto(macros))
    return error;
  if (Error error = readFile(logFile).moveInto(log))
    return error;
  BackEnd backEnd = describeBackEnd(macros, log, runtime);
  backEnd.preprocess = [=, &cleanup](const std::string &line) {
    if (llvm::errorToBool(writeFile(probeFile, line + "\n")))
      return std::string();
    return llvm::expectedToOptional(outputOf(question, cleanup)).value_or("");
  };
  if (!backEnd.isClang || !options.offloads || options.goal != Goal::Program)
    return backEnd;
  const Command search{{runtime.mpicc, "-w", "-print-file-name=libomptarget.so"}, options.compiler};
  std::string library;
  if (Error error = outputOf(search, cleanup).moveInto(library))
    return error;
  llvm::SmallString<128> folder;
  if (!fs::real_path(llvm::sys::path::parent_path(StringRef(library).split('\n').first), folder))
    backEnd.offloadLibraryDir = folder.str();
  return backEnd;
}

int run(const Plan &plan, bool showsSteps, Cleanup &cleanup) {
  if (Error error = prepare(plan, cleanup))
    return report(std::move(error));
  for (const std::string &input : plan.unusedInputs)
    llvm::WithColor::warning(llvm::errs(), "xmpcc")
        << "'" << input << "' is unused, because nothing is linked\n";

  int status = 0;
  for (const Job &job : plan.compilations)
    status = std::max(status, run(job, showsSteps, cleanup));
  if (!plan.link)
    return status;
  if (status == 0)
    return run(*plan.link, showsSteps, cleanup);
  cleanup.setUnfinishedOutputs(plan.link->outputs);
  cleanup.removeUnfinishedOutputs();
  return status;
}

void print(const Plan &plan, llvm::raw_ostream &out) {
  for (const Job &job : plan.compilations) {
    if (job.translation)
      print(*job.translation, out);
    for (const Command &command : job.commands)
      print(command, out);
  }
  if (plan.link)
    print(plan.link->commands.front(), out);
}

std::string shellWords(const std::vector<std::string> &words) {
  const auto isPlain = [](char c) {
    return llvm::isAlnum(c) || StringRef("_-+=,.:/@%").contains(c);
  };
  std::vector<std::string> quoted;
  for (const std::string &word : words) {
    if (!word.empty() && llvm::all_of(word, isPlain))
      quoted.push_back(word);
    else
      quoted.push_back("'" + llvm::join(llvm::to_vector(llvm::split(word, '\'')), "'\\''") + "'");
  }
  return llvm::join(quoted, " ");
}

} // namespace penumbra::driver
