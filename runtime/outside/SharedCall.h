// One call into the outside world: rank 0 makes it, and broadcasts what came of it.
//
// Outside parallel regions all ranks make the same calls in the same order, and each message is
// checked against that. Inside one, threads arrive in any order. There a message is matched by the
// call's name and arguments, and one that arrives for another thread is kept for it.
#pragma once

#include "runtime/mapping/Index.h"

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <type_traits>
#include <vector>

namespace penumbra::runtime {

struct Call {
  enum Kind {
    Effect,
    /// It changes nothing, so a library's own threads, which no rank can match, may ask directly.
    Query
  };

  /// Only the numbers and strings among the arguments count: addresses differ between ranks.
  template <typename... Arguments>
  Call(Kind kind, const char *name, Arguments... arguments) : kind(kind), name(name) {
    add(name);
    (add(arguments), ...);
  }

  Kind kind;
  const char *name;
  std::uint64_t key = 0;

private:
  template <typename Argument>
  void add([[maybe_unused]] Argument argument) {
    if constexpr (std::is_same_v<Argument, const char *>)
      key = hashCombine(key, std::hash<std::string_view>()(argument ? argument : ""));
    else if constexpr (!std::is_pointer_v<Argument>)
      key = hashCombine(key, static_cast<std::size_t>(argument));
  }
};

class SharedCall {
public:
  /// On the other ranks, waits for rank 0's message.
  explicit SharedCall(const Call &call);
  /// On rank 0, sends it. Leaves rank 0's errno everywhere.
  ~SharedCall();
  SharedCall(const SharedCall &) = delete;
  SharedCall &operator=(const SharedCall &) = delete;

  /// Whether this rank makes the real call.
  bool performs() const { return role != Role::Follower; }
  /// To be called straight after that.
  void notePerformed() { error = errno; }

  /// Gives all ranks the bytes of rank 0, where they must outlive the step.
  void share(void *data, std::size_t bytes);
  template <typename Value>
  void share(Value &value) {
    share(&value, sizeof value); // NOLINT(bugprone-sizeof-expression)
  }
  /// Into `buffer`, or if that is null into memory from malloc. Returns this rank's copy.
  char *shareText(char *text, char *buffer = nullptr);

private:
  enum class Role { Alone, Leader, Follower };
  struct Piece {
    void *data;
    std::size_t bytes;
  };

  void receive();
  void send();

  Call call;
  Role role = Role::Alone;
  bool isOrdered = true;
  int error = errno;
  std::unique_lock<std::timed_mutex> turn;
  std::size_t bytesRead = 0;
  std::vector<Piece> longPieces; // sent from where they lie, after the message
};

/// Returns `perform()` of rank 0. `shareOutputs(step, result)` names what else the call has stored.
template <typename Perform, typename ShareOutputs>
auto once(const Call &call, Perform perform, ShareOutputs shareOutputs) {
  SharedCall step(call);
  decltype(perform()) result{};
  if (step.performs()) {
    result = perform();
    step.notePerformed();
  }
  step.share(result);
  shareOutputs(step, result);
  return result;
}

template <typename Perform>
auto once(const Call &call, Perform perform) {
  return once(call, perform, [](SharedCall &, auto) {});
}

/// On the main thread.
void startSteps();
/// Makes this thread's calls real ones from now on, and holds up all other threads at their next.
void stopSteps();

/// False within a step, while the job is failing, after stopSteps, and on one rank.
bool sharesCalls();
/// Whether this is the main thread, outside any parallel region.
bool isInSerialCode();

} // namespace penumbra::runtime
