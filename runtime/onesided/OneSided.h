// Puts, gets and flags on the memory of other ranks, without their taking part.
//
// Everything from memory/Storage.h can be reached: its slabs join one window, made at start-up over
// all ranks, when first exposed. Ranks are those of the communicator given to startOneSided, and a
// rank may name itself. Only startOneSided and stopOneSided are collective. Threads may call at
// once.
//
// Where the network has no RDMA, an operation completes only while its target is inside MPI, so
// every wait of the runtime must keep MPI progressing.
#pragma once

#include "runtime/mapping/Region.h"

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace penumbra::runtime {

/// A byte of some rank's storage. Offsets in bytes may be added to it.
using RemoteAddress = std::uint64_t;

/// A word that one rank signals and its owner reads.
using Flag = std::uint64_t;

/// Pieces of storage, compiled once to be moved between ranks many times. The addresses are the
/// starts of the two storages. Neither side's elements may be touched until a flush.
class RemoteCopy {
public:
  virtual ~RemoteCopy() = default;
  virtual void put(int rank, RemoteAddress target, const void *source) const = 0;
  virtual void get(void *target, int rank, RemoteAddress source) const = 0;
};

class OneSided {
public:
  virtual ~OneSided() = default;

  /// How other ranks name `local`; nothing if it is not in memory from Storage.h.
  virtual std::optional<RemoteAddress> expose(const void *local) = 0;

  /// Both start a transfer of any size. Neither side's bytes may be touched until a flush.
  virtual void put(int rank, RemoteAddress target, const void *source, std::size_t bytes) = 0;
  virtual void get(void *target, int rank, RemoteAddress source, std::size_t bytes) = 0;

  /// No two pieces may share a target.
  virtual std::unique_ptr<RemoteCopy> compile(const Pieces &pieces, Index elementSize) = 0;

  /// Completes this rank's operations on `rank`, at both ends.
  virtual void flush(int rank) = 0;
  virtual void flushAll() = 0;

  /// Stores `value` in a flag of `rank`, atomically and without a later call. It may overtake puts
  /// that were not flushed.
  virtual void signal(int rank, RemoteAddress flag, Flag value) = 0;

  /// Lets operations of other ranks advance, and reconciles this rank's loads and stores with them.
  virtual void synchronize() = 0;
};

/// Before MPI_Init, if startOneSided may follow: picks MPI components that can make windows on any
/// network, unless the user has chosen.
void prepareOneSided();

/// Collective over `world`. All ranks succeed, or all fail and keep the reason. Harmless to repeat.
void startOneSided(MPI_Comm world);
/// Collective if startOneSided was called; otherwise does nothing.
void stopOneSided();

/// Null if not started, or if this system cannot do it.
OneSided *oneSided();
const std::string &whyNoOneSided();

} // namespace penumbra::runtime
