// What stands in for the C library's functions. Most entries are one word, ONCE(stat), since a
// function's type says what must be shared:
//
//   struct stat *    the object                    char *, as argument or result    the string
//   void *           as many bytes as it returns   const anything, FILE *, DIR *    nothing
//
// A large-file form such as stat64 takes the entry of its plain form, which has the same types.
#pragma once

#include "runtime/outside/Imports.h"
#include "runtime/outside/SharedCall.h"

#include <cstdio>
#include <dirent.h>
#include <dlfcn.h>
#include <sys/types.h>

namespace penumbra::runtime {

struct Replacement {
  template <typename Function>
  Replacement(std::string_view name, Function *function)
      : name(name), function(reinterpret_cast<void *>(function)) {}

  std::string_view name;
  void *function;
};
using Replacements = std::vector<Replacement>;

// ---- Files.cpp, Folders.cpp ----

Replacements fileCalls();
Replacements folderCalls();
/// Not collective: rank 0 writes, and the others take it that all went well.
ssize_t writeWithoutWaiting(int descriptor, const void *data, std::size_t bytes);

// ---- Streams.cpp ----

Replacements streamCalls();
/// Gives all ranks rank 0's standard input, and silences the others.
void startStreams(bool usesOpenMp, bool hasThreads);
/// Drops the output that has not been flushed.
void discardBufferedOutput();

// ---- Machine.cpp ----

Replacements clockCalls();
Replacements identityCalls();
/// Processors and memory. A library may size its threads and buffers by those of its own rank.
Replacements capacityCalls();
/// Gives all ranks the environment and the number of OpenMP threads of rank 0. Collective.
void shareEnvironment();

// ---- Terminal.cpp ----

/// Buffers standard output as it would be without a launcher in between.
void lookBehindLauncher();
/// isatty, of what lies behind the launcher. Local.
int isTerminal(int descriptor);

// ---- Refusals.cpp ----

/// Those that are refused for some arguments only.
Replacements guardedCalls();
/// A function that ends the job and names the import, or null if that is not refused.
void *refusalOf(const Import &import);
/// `caller` is an address in the code that made the call.
[[noreturn]] void refuse(const void *caller, std::string_view what, std::string_view reason);

namespace detail {

template <auto real>
inline const char *nameOf = nullptr;

template <typename Result, typename Argument>
void shareOutput([[maybe_unused]] SharedCall &step, [[maybe_unused]] Result &result,
                 [[maybe_unused]] Argument argument) {
  using Target = std::remove_pointer_t<Argument>;
  if constexpr (std::is_same_v<Argument, char *>) {
    if constexpr (std::is_integral_v<Result>)
      if (result >= 0)
        step.shareText(argument, argument);
  } else if constexpr (std::is_same_v<Argument, void *>) {
    if (result > 0)
      step.share(argument, result);
  } else if constexpr (std::is_pointer_v<Argument> && !std::is_const_v<Target> &&
                       !std::is_same_v<Target, FILE> && !std::is_same_v<Target, DIR>) {
    if (argument)
      step.share(*argument);
  }
}

/// Where a function that returns a string puts it, if its caller says.
inline char *textBuffer() { return nullptr; }
template <typename First, typename... Rest>
char *textBuffer([[maybe_unused]] First first, [[maybe_unused]] Rest... rest) {
  if constexpr (std::is_same_v<First, char *>)
    return first;
  else
    return textBuffer(rest...);
}

/// A DIR * is rank 0's on all ranks, so it tells calls apart like a descriptor.
template <typename Argument>
auto comparable(Argument argument) {
  if constexpr (std::is_same_v<Argument, DIR *>)
    return reinterpret_cast<std::uintptr_t>(argument);
  else
    return argument;
}

template <auto real, Call::Kind kind, typename Result, typename... Arguments>
Result callOnce(Arguments... arguments) {
  return once(
      {kind, nameOf<real>, comparable(arguments)...}, [&] { return real(arguments...); },
      [&]([[maybe_unused]] SharedCall &step, [[maybe_unused]] Result &result) {
        (shareOutput(step, result, arguments), ...);
        if constexpr (std::is_same_v<Result, char *>)
          result = step.shareText(result, textBuffer(arguments...));
      });
}

template <auto real, Call::Kind kind, typename Result, typename... Arguments>
auto *callOnceLike(Result (* /*type*/)(Arguments...)) {
  return &callOnce<real, kind, Result, Arguments...>;
}

} // namespace detail

/// Has rank 0 call `real` wherever the program calls `name`.
template <auto real, Call::Kind kind = Call::Effect>
Replacement onceAs(const char *name) {
  detail::nameOf<real> = name;
  return {name, detail::callOnceLike<real, kind>(real)};
}

/// Calls a function that this library must not link.
template <const char *name, typename Result, typename... Arguments>
Result byName(Arguments... arguments) {
  static const auto function =
      reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
  return function(arguments...);
}

#define ONCE(function) onceAs<::function>(#function)
#define ASK_ONCE(function) onceAs<::function, Call::Query>(#function)

} // namespace penumbra::runtime
