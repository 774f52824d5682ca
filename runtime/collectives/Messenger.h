// The steps of a blocking collective: send, receive or both, with one peer at a time.
//
// Bytes go through a Channel to a rank of this host, unless they are very many, and otherwise
// through MPI. Either way they arrive in order, and carry a label that says which collective the
// sender is in. So ranks that disagree about that get an error instead of each other's data.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/base/NodeSet.h"
#include "runtime/collectives/Payload.h"

#include <optional>

namespace penumbra::runtime {

/// Collective.
void startBlockingCollectives();

enum class Collective { Barrier, Broadcast, Reduction };

/// Fits any MPI tag. `root` is a broadcast's.
int labelOf(Collective collective, const NodeSet &set, const Payload &payload, int root = 0);

class Messenger {
public:
  /// For one collective, whose payload has `bytes` bytes.
  Messenger(const Site *site, int label, std::size_t bytes)
      : site(site), label(label), prefersChannel(bytes <= mostChannelBytes) {}

  /// With a `reduction`, what arrives is combined into `in` instead of replacing it; `in` is then
  /// all of its bytes, or a stretch of a vector. `out` may be the same bytes as `in`.
  void sendReceive(int rank, std::optional<Bytes> out, std::optional<Bytes> in,
                   const Payload *reduction = nullptr) const;

  void send(int rank, Bytes out) const { sendReceive(rank, out, std::nullopt); }
  void receive(int rank, Bytes in, const Payload *reduction = nullptr) const {
    sendReceive(rank, std::nullopt, in, reduction);
  }

private:
  /// A channel copies twice. For more than this, MPI's single copy through the kernel is faster.
  static constexpr std::size_t mostChannelBytes = std::size_t{128} << 10U;

  const Site *site;
  int label;
  bool prefersChannel;
};

} // namespace penumbra::runtime
