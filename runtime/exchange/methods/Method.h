// A method moves the bytes of some links. It knows nothing of arrays, mappings or directives.
//
// To add one, write a file that defines a Method and list it in Registry.cpp. The settings, the
// report and the test suite find it there.
#pragma once

#include "runtime/base/Progress.h"
#include "runtime/exchange/Choice.h"
#include "runtime/exchange/Copier.h"
#include "runtime/memory/SharedBlock.h"

#include <memory>

namespace penumbra::runtime {

/// How an executor is called.
struct CallStyle {
  /// If so, neither `create` nor `start` may wait for a peer's arrival, and a call must complete
  /// with no more from its peers than their own `start`.
  bool async = false;
  /// Whether buffers are kept between calls. A gmove's are as large as its arrays, and are not.
  bool keepsBuffers = true;
  /// Whether the final copies run as soon as a call is complete, after which freed arrays are
  /// reused. Otherwise they run when the program waits for it.
  bool finishesEarly = false;
};

/// The links of one round that one method serves. It outlives the exchanges made for it.
struct Route {
  std::vector<PeerLink> links;
  Options options; ///< only those that the method reads
  CallStyle style;
  /// Every rank that runs this exchange, with or without links.
  NodeSet members;
  Threading *threading = nullptr;
  /// Set by a method that has to do without something, and so falls back on plain messages.
  std::string *obstacle = nullptr;
};

/// Carries one call at a time. Both ends of a link make the same calls in the same order.
class Exchange {
public:
  virtual ~Exchange() = default;

  /// `arrays` stays as it is until the call is complete.
  virtual void start(const Addresses &arrays) = 0;
  /// Returns whether the call is complete, and is then not called again. Never waits for a peer
  /// to arrive.
  virtual bool progress() = 0;

  /// A peer that has not started this call, as far as is known.
  virtual int awaitedRank() const { return unknownRank; }
  /// How many messages with data a call sends.
  virtual int messages() const = 0;

  /// An exchange for a call that starts while this one is in flight. Local: ranks that wait in
  /// different orders need siblings at different times.
  virtual std::unique_ptr<Exchange> sibling() const = 0;
};

struct Method {
  std::string_view name;
  Options options; ///< those that it reads
  /// Both ends of each link call this at the same point.
  std::unique_ptr<Exchange> (*create)(const Route &route) = nullptr;
  /// Whether it serves only links between ranks that share memory.
  bool withinHostOnly = false;
  /// Whether members without links take part too.
  bool collective = false;
  /// If set, whether it can serve asynchronous calls of these members.
  bool (*servesAsync)(const NodeSet &members) = nullptr;
  /// If set, called at start-up on all ranks when the user has forced the method. Returns why it
  /// cannot work on this system, or nothing.
  std::string (*prepare)() = nullptr;
};

const std::vector<const Method *> &methods();
/// `name` must be registered.
MethodId methodNamed(std::string_view name);

/// Private memory that starts on a cache line. Fails if there is none.
SharedBlock allocateBuffer(Index bytes);

/// The links that have something to send.
int countSenders(const std::vector<PeerLink> &links);

} // namespace penumbra::runtime
