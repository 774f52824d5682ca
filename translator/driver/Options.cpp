#include "translator/driver/Options.h"

#include "translator/driver/CompilerFlags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <deque>

namespace penumbra::driver {
namespace {

using llvm::StringRef;

void aimAt(Options &options, Goal goal) { options.goal = std::min(options.goal, goal); }

void stopAt(Options &options, Stop stop) {
  options.stop = stop;
  options.keepsIntermediates = true;
}

/// Options of our own that take no value.
const llvm::StringMap<void (*)(Options &)> switches = {
    {"-E", [](Options &o) { aimAt(o, Goal::Preprocess); }},
    {"--translate", [](Options &o) { aimAt(o, Goal::Translate); }},
    {"-S", [](Options &o) { aimAt(o, Goal::Assembly); }},
    {"-c", [](Options &o) { aimAt(o, Goal::Object); }},
    {"-fsyntax-only", [](Options &o) { aimAt(o, Goal::CheckSyntax); }},
    {"-fxmp-check", [](Options &o) { o.checks = true; }},
    {"-fno-xmp-check", [](Options &o) { o.checks = false; }},
    {"-fxmp-auto-reflect", [](Options &o) { o.infersHalos = true; }},
    {"-fno-xmp-auto-reflect", [](Options &o) { o.infersHalos = false; }},
    {"-fxmp-parallelize", [](Options &o) { o.parallelizes = true; }},
    {"-fno-xmp-parallelize", [](Options &o) { o.parallelizes = false; }},
    {"-fxmp-sums=fast", [](Options &o) { o.sums = Sums::Fast; }},
    {"-fxmp-sums=exact", [](Options &o) { o.sums = Sums::Exact; }},
    {"-fxmp-sums=serial", [](Options &o) { o.sums = Sums::Serial; }},
    {"-Rxmp", [](Options &o) { o.remarks = true; }},
    {"-Rno-xmp", [](Options &o) { o.remarks = false; }},
    {"--verbose", [](Options &o) { o.showsSteps = true; }},
    {"-###", [](Options &o) { o.runsSteps = false; }},
    {"--help", [](Options &o) { o.information = Information::Help; }},
    {"--version", [](Options &o) { o.information = Information::Version; }},
    {"--show-env", [](Options &o) { o.information = Information::Environment; }},
    {"--show-optimization-flags",
     [](Options &o) { o.information = Information::OptimizationFlags; }},
    {"--tmp", [](Options &o) { o.keepsTranslation = true; }},
    {"--debug", [](Options &o) { o.keepsIntermediates = true; }},
    {"--stop-pp", [](Options &o) { stopAt(o, Stop::AfterPreprocessor); }},
    {"--stop-translator", [](Options &o) { stopAt(o, Stop::AfterTranslator); }},
    {"--stop-compile", [](Options &o) { stopAt(o, Stop::AfterCompiler); }},
};

const llvm::StringMap<StringRef> aliases = {
    {"-omp", "-fopenmp"},
    {"--openmp", "-fopenmp"},
    {"-xacc", "-fopenacc"},
    {"-xacc=omni", "-fopenacc"},
    {"--xcalableacc", "-fopenacc"},
    {"--xcalableacc=omni", "-fopenacc"},
    {"-h", "--help"},
    {"--dry", "-###"},
    {"--stop-frontend", "--stop-translator"},
    {"--stop-backend", "--stop-translator"},
    {"--compile", "-c"},
    {"--preprocess", "-E"},
    {"--assemble", "-S"},
    {"--ansi", "-ansi"},
};

/// The long spellings of flags that take a value, as `--name=value` or `--name value`.
constexpr std::pair<StringRef, StringRef> longNames[] = {
    {"--define-macro", "-D"},
    {"--undefine-macro", "-U"},
    {"--include-directory", "-I"},
    {"--include-directory-after", "-idirafter"},
    {"--include", "-include"},
    {"--imacros", "-imacros"},
    {"--language", "-x"},
    {"--output", "-o"},
    {"--std", "-std="}};

bool isUnimplemented(StringRef word) {
  return llvm::is_contained({"-xacc", "--xcalableacc"}, word.split('=').first);
}

/// These tune programs that are part of Omni and have no counterpart here.
bool isIgnored(StringRef word) {
  for (StringRef prefix :
       {"--Wf", "--Wx", "--Wb", "--no-ldg", "--default-veclen=", "--platform=", "--device="})
    if (word.starts_with(prefix))
      return true;
  return false;
}

class Parser {
public:
  explicit Parser(llvm::ArrayRef<std::string> words) : pending(words.begin(), words.end()) {}

  llvm::Expected<Options> parse() {
    readPending();
    unwrapPreprocessorFlags();
    readPending();
    if (!problem.empty())
      return llvm::createStringError(problem);
    options.optimizes = optimizes.value_or(isOptimized);
    if (options.openACC)
      options.arguments.push_back({Role::Preprocessor, {"-D_XCALABLEACC=1"}});
    return std::move(options);
  }

private:
  void readPending() {
    while (!pending.empty() && problem.empty()) {
      const std::string word = take();
      read(aliases.contains(word) ? aliases.at(word) : word);
    }
  }

  /// What -Wp and -Xpreprocessor carry acts after all bare flags. Those that we know are read as if
  /// they stood bare at the end, so that the translator has them too.
  void unwrapPreprocessorFlags() {
    for (size_t i = 0; i < wrapped.size(); i++) {
      const CompilerFlag flag = classifyFlag(wrapped[i]);
      const bool namesFile = flag.name == "-MD" || flag.name == "-MMD";
      if (!llvm::is_contained({Role::Preprocessor, Role::Language, Role::Dependency}, flag.role))
        pending.emplace_back("-Xpreprocessor");
      pending.push_back(wrapped[i]);
      if (namesFile)
        pending.emplace_back("-MF");
      if (i + 1 < wrapped.size() &&
          (namesFile || (flag.form == Form::JoinedOrSeparate && wrapped[i] == flag.name)))
        pending.push_back(wrapped[++i]);
    }
    isUnwrapped = true;
  }

  std::string take() {
    std::string word = std::move(pending.front());
    pending.pop_front();
    return word;
  }

  std::string valueOf(StringRef flag) {
    if (!pending.empty())
      return take();
    problem = ("'" + flag + "' needs a value").str();
    return {};
  }

  /// Reads `NAME value`, or `NAME`, the joint and the value in one word.
  std::optional<std::string> valueIf(StringRef word, StringRef name, StringRef joint) {
    if (!word.consume_front(name) || !(word.empty() || word.starts_with(joint)))
      return std::nullopt;
    std::string value = word.empty() ? valueOf(name) : word.drop_front(joint.size()).str();
    if (value.empty())
      problem = ("'" + name + "' needs a value").str();
    return value;
  }

  void read(StringRef word) {
    if (word == "-" || !word.starts_with("-"))
      readInput(word);
    else if (isUnimplemented(word))
      problem = ("'" + word + "' is not implemented").str();
    else if (word == "-fxmp-optimize" || word == "-fno-xmp-optimize")
      optimizes = word == "-fxmp-optimize";
    else if (const auto found = switches.find(word); found != switches.end())
      found->second(options);
    else if (word.split('=').first == "-fxmp-sums")
      problem = ("'" + word + "' needs one of the values 'fast', 'exact' and 'serial'").str();
    else if (word.starts_with("-fxmp-"))
      problem = ("unknown option '" + word + "'").str();
    else if (!isIgnored(word) && !readValueOption(word) && !readForwarded(word))
      readCompilerFlag(word);
  }

  void readInput(StringRef path) {
    if (path == "/dev/stdin")
      path = "-";
    const bool isSource = !language.empty() || path == "-" || isSourceName(path);
    options.arguments.push_back(
        {isSource ? Role::Source : Role::LinkerFile, {path.str()}, language});
  }

  bool readValueOption(StringRef word) {
    for (const auto &[longName, shortName] : longNames)
      if (const auto value = valueIf(word, longName, "=")) {
        pending.push_front(shortName.str() + *value);
        return true;
      }
    if (auto path = valueIf(word, "-o", ""))
      options.output = *path;
    else if (auto name = valueIf(word, "-x", ""))
      language = *name == "none" ? "" : *name;
    else if (auto compiler = valueIf(word, "--cc", "="))
      options.compiler = *compiler;
    else if (auto prefix = valueIf(word, "--runtime", "="))
      options.runtime = *prefix;
    else if (auto tool = valueIf(word, "--profile", "="))
      setProfile(Profile::All, *tool);
    else if (auto tool = valueIf(word, "--selective-profile", "="))
      setProfile(Profile::Selected, *tool);
    else
      return false;
    return true;
  }

  void setProfile(Profile profile, StringRef tool) {
    options.profile = profile;
    if (tool == "scalasca")
      problem = "profiling with 'scalasca' is not implemented; 'tlog' is";
    else if (tool != "tlog" && problem.empty())
      problem = ("unknown profiler '" + tool + "'; the choice is 'tlog'").str();
  }

  /// A flag wrapped for one stage. The translator and the compiler must see the same program, so
  /// all but the linker's are read as if they stood bare.
  bool readForwarded(StringRef word) {
    if (word.consume_front("--Wl")) {
      if (!word.empty())
        options.arguments.push_back({Role::Linker, {word.str()}});
    } else if (word.consume_front("--Wp") || word.consume_front("--Wn")) {
      if (!word.empty())
        pending.push_front(word.str());
    } else if (word.consume_front("-Wp,")) {
      for (const StringRef part : llvm::split(word, ','))
        wrapped.push_back(part.str());
    } else if (word == "-Xpreprocessor" && !isUnwrapped) {
      wrapped.push_back(valueOf(word));
    } else {
      return false;
    }
    return true;
  }

  void readCompilerFlag(StringRef word) {
    const CompilerFlag flag = classifyFlag(word);
    Argument argument{flag.role, {word.str()}};
    if (word == flag.name && (flag.form == Form::Separate || flag.form == Form::JoinedOrSeparate))
      argument.words.push_back(valueOf(word));
    else if (flag.role == Role::Dependency && word != flag.name)
      argument.words = {flag.name.str(), word.drop_front(flag.name.size()).str()};
    options.arguments.push_back(std::move(argument));

    if (word == "-M" || word == "-MM")
      aimAt(options, Goal::Preprocess);
    else if (word.starts_with("-O"))
      isOptimized = !llvm::is_contained({"-O", "-O0", "-O1", "-Og", "-Os", "-Oz"}, word);
    else if (word == "-v")
      options.showsSteps = true;
    else if (word.split('=').first == "-fopenmp" || word == "-fno-openmp")
      options.openMP = word != "-fno-openmp";
    else if (word == "-fopenmp-simd" || word == "-fno-openmp-simd")
      options.openMPSimd = word == "-fopenmp-simd";
    else if (word == "-fopenacc" || word == "-fno-openacc")
      options.openACC = word == "-fopenacc";
    else if (word.starts_with("-fopenmp-targets=") || word.starts_with("--offload-arch=") ||
             word.starts_with("-foffload="))
      options.offloads = true;
  }

  std::deque<std::string> pending;
  std::vector<std::string> wrapped; // for the preprocessor
  bool isUnwrapped = false;
  bool isOptimized = false; // by the last -O flag
  std::optional<bool> optimizes;
  Options options;
  std::string language;
  std::string problem;
};

} // namespace

bool Options::has(Role role) const {
  return llvm::any_of(arguments, [&](const Argument &argument) { return argument.role == role; });
}

Accelerator Options::accelerator() const {
  if (openACC)
    return Accelerator::OpenACC;
  return openMP && offloads ? Accelerator::OpenMP : Accelerator::None;
}

const Argument *Options::find(StringRef flag) const {
  for (const Argument &argument : llvm::reverse(arguments))
    if (argument.words.front() == flag)
      return &argument;
  return nullptr;
}

std::vector<std::string> Options::wordsFor(std::initializer_list<Role> roles) const {
  std::vector<std::string> words;
  for (const Argument &argument : arguments)
    if (llvm::is_contained(roles, argument.role))
      llvm::append_range(words, argument.words);
  return words;
}

llvm::Expected<Options> parseOptions(llvm::ArrayRef<std::string> words) {
  return Parser(words).parse();
}

} // namespace penumbra::driver
