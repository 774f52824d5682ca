#include "runtime/outside/SharedCall.h"

#include "runtime/base/Threads.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/outside/Outside.h"
#include "runtime/outside/Path.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <thread>

namespace penumbra::runtime {

void (*beforeOutsideCall)() = nullptr;

namespace {

/// Most messages fit in their first broadcast, whose size the receivers must know beforehand.
constexpr std::size_t firstBroadcastBytes = 96;
constexpr std::size_t longPieceBytes = 1024;

struct Header {
  std::uint64_t key, path, messageBytes;
  int error;
  bool isOrdered;
  std::array<char, 19> name;
};

/// A Header and then the shared values.
using Message = std::vector<std::byte>;

Header headerOf(const Message &message) {
  Header header{};
  std::memcpy(&header, message.data(), sizeof header);
  return header;
}

struct Steps {
  std::thread::id mainThread = std::this_thread::get_id();
  std::timed_mutex turn; // guards the rest, and MPI
  Message message;
  std::list<Message> forOtherThreads;
};

Steps *steps = nullptr; // never destroyed, since libraries make calls until the process ends
thread_local bool makesRealCalls = false;

void broadcastFromLeader(void *data, std::size_t bytes) {
  broadcast(nullptr, world().entire, 0, data, bytes);
}

void transfer(Message &message) {
  message.resize(std::max(message.size(), firstBroadcastBytes));
  broadcastFromLeader(message.data(), firstBroadcastBytes);
  message.resize(std::max<std::size_t>(headerOf(message).messageBytes, firstBroadcastBytes));
  if (message.size() > firstBroadcastBytes)
    broadcastFromLeader(&message[firstBroadcastBytes], message.size() - firstBroadcastBytes);
}

[[noreturn]] void failForMismatch(const Call &call, const Header &theirs) {
  if (theirs.key == call.key)
    failForPartingWays(
        fmt::format("this rank and rank 0 reach '{}' by different paths", call.name));
  if (std::strncmp(call.name, theirs.name.data(), theirs.name.size() - 1) == 0)
    failForPartingWays(
        fmt::format("this rank and rank 0 call '{}' with different arguments", call.name));
  failForPartingWays(
      fmt::format("this rank calls '{}', but rank 0 calls '{}'", call.name, theirs.name.data()));
}

} // namespace

SharedCall::SharedCall(const Call &call) : call(call) {
  if (makesRealCalls || isEndingJob())
    return;
  isOrdered = isInSerialCode();
  if (isOrdered && beforeOutsideCall) {
    makesRealCalls = true;
    beforeOutsideCall();
    makesRealCalls = false;
    errno = error;
  }
  const bool isOnForeignThread = !isOrdered && !isInParallelRegion();
  if (world().size == 1 || (isOnForeignThread && call.kind == Call::Query))
    return;
  if (isOnForeignThread)
    fail(nullptr,
         "a library calls '{}' on a thread of its own, which -fxmp-parallelize cannot do "
         "once for all ranks",
         call.name);

  turn = std::unique_lock(steps->turn);
  makesRealCalls = true;
  if (isOrdered)
    notePassed(call.key);
  else
    noteUnorderedCall();
  role = world().rank == 0 ? Role::Leader : Role::Follower;
  if (role == Role::Leader)
    steps->message.resize(sizeof(Header));
  else
    receive();
}

SharedCall::~SharedCall() {
  if (role == Role::Alone)
    return;
  if (role == Role::Leader)
    send();
  makesRealCalls = false;
  errno = error;
}

void SharedCall::receive() {
  Message &message = steps->message;
  std::list<Message> &kept = steps->forOtherThreads;
  const auto isMine = [&](const Message &some) { return headerOf(some).key == call.key; };
  if (isOrdered && !kept.empty())
    failForMismatch(call, headerOf(kept.front()));
  if (const auto found = std::find_if(kept.begin(), kept.end(), isMine); found != kept.end()) {
    message = std::move(*found);
    kept.erase(found);
  } else {
    for (transfer(message); !isOrdered && !headerOf(message).isOrdered && !isMine(message);
         transfer(message))
      kept.push_back(message);
  }
  const Header header = headerOf(message);
  if (!isMine(message) || header.isOrdered != isOrdered || header.path != pathHash())
    failForMismatch(call, header);
  error = header.error;
  bytesRead = sizeof header;
}

void SharedCall::send() {
  Message &message = steps->message;
  Header header{call.key, pathHash(), message.size(), error, isOrdered, {}};
  std::string_view(call.name).copy(header.name.data(), header.name.size() - 1);
  std::memcpy(message.data(), &header, sizeof header);
  transfer(message);
  for (const Piece &piece : longPieces)
    broadcastFromLeader(piece.data, piece.bytes);
}

void SharedCall::share(void *data, std::size_t bytes) {
  if (role == Role::Alone)
    return;
  Message &message = steps->message;
  auto *first = static_cast<std::byte *>(data);
  if (isOrdered && bytes >= longPieceBytes) {
    if (role == Role::Leader)
      longPieces.push_back({data, bytes});
    else
      broadcastFromLeader(data, bytes);
  } else if (role == Role::Leader) {
    message.insert(message.end(), first, first + bytes);
  } else {
    std::copy_n(message.data() + bytesRead, bytes, first);
    bytesRead += bytes;
  }
}

char *SharedCall::shareText(char *text, char *buffer) {
  std::size_t bytes = performs() && text ? std::strlen(text) + 1 : 0;
  share(bytes);
  if (bytes == 0)
    return nullptr;
  if (!performs())
    text = buffer ? buffer : static_cast<char *>(std::malloc(bytes));
  share(text, bytes);
  return text;
}

void startSteps() { steps = new Steps; }

void stopSteps() {
  makesRealCalls = true;
  // A thread that keeps its turn is waiting for a rank that has stopped.
  static_cast<void>(steps->turn.try_lock_for(std::chrono::seconds(2)));
}

bool sharesCalls() { return !makesRealCalls && !isEndingJob() && world().size > 1; }

bool isInSerialCode() {
  return std::this_thread::get_id() == steps->mainThread && !isInParallelRegion();
}

} // namespace penumbra::runtime
