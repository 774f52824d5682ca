#include "translator/check/OpenMP.h"

namespace penumbra {

using llvm::StringRef;

std::optional<OpenMPPragma> OpenMPPragma::read(const Program &program, const Pragma &pragma) {
  const bool isOpenMP = !pragma.words.empty() && pragma.words[0] == "omp";
  return isOpenMP ? readEither(program, pragma) : std::nullopt;
}

std::optional<OpenMPPragma> OpenMPPragma::readEither(const Program &program, const Pragma &pragma) {
  const std::vector<std::string> &words = pragma.words;
  const bool isSimd = llvm::is_contained(words, "simd") || llvm::is_contained(words, "loop");
  if (words.empty() ||
      !(words[0] == "omp" ? program.openMP || (program.openMPSimd && isSimd)
                          : words[0] == "acc" && program.accelerator == Accelerator::OpenACC))
    return std::nullopt;
  OpenMPPragma result(pragma);
  int depth = 0;
  for (size_t i = 1; i < words.size(); i++) {
    if (depth == 0 && words[i] != "(" && words[i] != ",")
      result.clauses.push_back({words[i], i, i});
    depth += (words[i] == "(") - (words[i] == ")");
    if (!result.clauses.empty() && (depth > 0 || words[i] != ","))
      result.clauses.back().end = i + 1;
  }
  return result;
}

const OpenMPPragma::Clause *OpenMPPragma::find(StringRef name) const {
  const auto found = llvm::find_if(clauses, [&](const Clause &c) { return c.name == name; });
  return found == clauses.end() ? nullptr : &*found;
}

llvm::ArrayRef<std::string> OpenMPPragma::arguments(const Clause &clause) const {
  const size_t count = clause.end - clause.begin;
  return count < 3 ? llvm::ArrayRef<std::string>()
                   : llvm::ArrayRef(pragma.words).slice(clause.begin + 2, count - 3);
}

bool OpenMPPragma::governsLoop() const {
  return !has("declare") && !has("cancel") && !has("cancellation") &&
         (has("for") || has("simd") || has("taskloop") || has("distribute") || has("loop"));
}

unsigned OpenMPPragma::collapsedLoops() const {
  if (const Clause *tile = isOpenACC() ? find("tile") : nullptr)
    return llvm::count(arguments(*tile), ",") + 1;
  const Clause *collapse = find("collapse");
  unsigned count = 1;
  if (collapse && (arguments(*collapse).size() != 1 ||
                   StringRef(arguments(*collapse).front()).getAsInteger(10, count)))
    return std::numeric_limits<unsigned>::max();
  return count;
}

TokenRange OpenMPPragma::region(const Program &program) const {
  return {pragma.tokens.begin, program.tokens.endOfStatement(pragma.tokens.begin)};
}

std::optional<OpenMPPragma> openMPLoopAbove(const Program &program, const clang::ForStmt *loop) {
  for (const Pragma *pragma : program.tokens.pragmasAbove(program.begin(loop)))
    if (auto openMP = OpenMPPragma::readEither(program, *pragma); openMP && openMP->governsLoop())
      return openMP;
  return std::nullopt;
}

TokenIndex startOfLoopPragmas(const Program &program, const clang::ForStmt *loop) {
  if (const DeviceRegion *region = program.deviceRegionAt(program.begin(loop));
      region && region->statement == loop)
    return region->tokens.begin;
  const auto asksForLoop = [](const std::string &word) {
    return llvm::is_contained({"for", "simd", "taskloop", "distribute", "loop", "ivdep", "unroll",
                               "nounroll", "unroll_and_jam", "vector", "novector"},
                              StringRef(word));
  };
  for (const Pragma *pragma : program.tokens.pragmasAbove(program.begin(loop)))
    if (!pragma->isXmp && llvm::any_of(pragma->words, asksForLoop))
      return pragma->tokens.begin;
  return program.begin(loop);
}

bool runsOnEveryThread(const Program &program, const Construct &construct) {
  const auto *loop =
      construct.as<frontend::Loop>() ? llvm::dyn_cast<clang::ForStmt>(construct.body) : nullptr;
  const std::optional<OpenMPPragma> pragma = loop ? openMPLoopAbove(program, loop) : std::nullopt;
  return program.openMP && pragma && pragma->has("for") && !pragma->has("parallel") &&
         !program.deviceRegionAt(program.begin(loop));
}

bool isThreadLocal(const Program &program, const clang::VarDecl *variable) {
  const auto names = [&](const Pragma &pragma) {
    return llvm::is_contained(pragma.words, "threadprivate") &&
           llvm::is_contained(pragma.words, variable->getName());
  };
  return variable->getTLSKind() != clang::VarDecl::TLS_None ||
         (variable->hasGlobalStorage() &&
          llvm::any_of(llvm::make_second_range(program.tokens.pragmas), names));
}

bool runsInThreads(const Program &program, const Construct &loop) {
  return program.index.any<clang::ForStmt>(loop.body, [&](const clang::ForStmt *inner) {
    return openMPLoopAbove(program, inner).has_value();
  });
}

} // namespace penumbra
