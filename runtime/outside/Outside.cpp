// Which replacement each import gets, and the ways in which a program ends.
#include "runtime/outside/Outside.h"

#include "runtime/base/World.h"
#include "runtime/outside/Path.h"
#include "runtime/outside/Refused.h"
#include "runtime/outside/Replacements.h"

#include <csignal>
#include <cstring>
#include <unistd.h>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

/// When all ranks are about to die alike, the others leave rank 0 this long to have its say.
constexpr unsigned secondsForLastWords = 3;

void (*endXmpAndMpi)(int status) = nullptr;

/// Threads that are still running cannot be brought to a meeting.
[[noreturn]] void endFromThread(int status) {
  stopSteps();
  if (world().rank != 0)
    sleep(secondsForLastWords);
  endJob(status, fmt::format("xmp: note: a thread has ended the program with status {}", status));
}

void exitWithoutFlushing(int status) {
  if (!sharesCalls())
    _exit(status);
  discardBufferedOutput();
  stopSharingOutside(status);
  endXmpAndMpi(status);
  _exit(status);
}

/// With the status that a shell would report. At a real signal, launchers drop output or add some.
void abortProgram() { exitWithoutFlushing(128 + SIGABRT); }

void failAssertion(const char *assertion, const char *file, unsigned line, const char *function) {
  std::fprintf(stderr, "%s: %s:%u: %s%sAssertion `%s' failed.\n", program_invocation_short_name,
               file, line, function ? function : "", function ? ": " : "", assertion);
  std::fflush(stderr);
  abortProgram();
}

Replacements endingCalls() {
  return {{"abort", abortProgram},
          {"__assert_fail", failAssertion},
          {"_exit", exitWithoutFlushing},
          {"_Exit", exitWithoutFlushing}};
}

/// The launcher kills all ranks when one crashes, and rank 0 may have output still to write.
void crashAfterRankZero() {
  struct sigaction action{};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int number) {
    sleep(secondsForLastWords);
    raise(number);
  };
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(number, &action, nullptr);
}

class ReplacementTable {
public:
  void add(const Replacements &replacements) {
    for (const Replacement &replacement : replacements)
      functions.emplace(replacement.name, replacement.function);
  }

  void *find(std::string_view function) const {
    const auto found = functions.find(refused::plainName(function));
    return found == functions.end() ? nullptr : found->second;
  }

private:
  std::unordered_map<std::string_view, void *> functions;
};

} // namespace

void startSharingOutside(void (*end)(int status)) {
  const bool isAlone = world().size == 1;
  endXmpAndMpi = end;
  startSteps();
  startWatchingPaths();
  lookBehindLauncher();
  shareEnvironment();
  if (world().rank != 0)
    crashAfterRankZero();

  ReplacementTable forAll, forProgram;
  forAll.add(clockCalls());
  forAll.add({onceAs<isTerminal, Call::Query>("isatty")});
  if (!isAlone) {
    for (const auto calls :
         {streamCalls, fileCalls, folderCalls, identityCalls, guardedCalls, endingCalls})
      forAll.add(calls());
    forProgram.add(capacityCalls());
  }
  bool usesOpenMp = false, makesThreads = false;
  redirectImports([&](const Import &import) {
    const std::string_view name = import.function;
    usesOpenMp |= name.rfind("GOMP_parallel", 0) == 0 || name == "__kmpc_fork_call";
    makesThreads |= name == "pthread_create" || name == "thrd_create";
    if (void *replacement = forAll.find(name))
      return replacement;
    if (void *replacement = import.isOfProgram ? forProgram.find(name) : nullptr)
      return replacement;
    return isAlone ? nullptr : refusalOf(import);
  });
  startStreams(usesOpenMp, usesOpenMp || makesThreads);
  errno = 0; // as at the start of any C program
}

void stopSharingOutside(int status) {
  std::fflush(nullptr);
  if (!isInSerialCode() && world().size > 1)
    endFromThread(status);
  once({Call::Effect, "exit", status}, [] { return 0; });
  stopSteps();
  stopWatchingPaths();
}

} // namespace penumbra::runtime
