// Which ranks hold the current value of each byte. A pure value, equal on all ranks.
//
// Bytes that no divided nest has written are current everywhere, and have no entry.
#pragma once

#include "runtime/serial/Access.h"

#include <map>

namespace penumbra::runtime::serial {

struct Holding {
  Interval bytes;
  int owner = 0; ///< the rank that wrote them, and sends them
  /// The holders are `count` ranks from `first` on, round the end. A rank that does not fit in with
  /// those is forgotten, and is sent the bytes again.
  int first = 0, count = 1;
};

/// In ascending order.
class Owners {
public:
  explicit Owners(int ranks) : ranks(ranks) {}

  /// Those that overlap the bytes.
  std::pair<const Holding *, const Holding *> within(Interval bytes) const;
  bool isHolder(const Holding &holding, int rank) const {
    return (rank - holding.first + ranks) % ranks < holding.count;
  }
  bool isStale(const Holding &holding) const { return holding.count < ranks; }
  bool hasStale() const { return staleCount > 0; }
  bool hasStale(Interval bytes) const;
  /// The bytes from the nearest entry below to the nearest above, or those of the entry itself.
  Interval evenSpanAround(Index address) const;

  std::size_t size() const { return holdings.size(); }
  std::size_t hash() const;
  bool operator==(const Owners &other) const;

  int ranks;

private:
  friend class OwnersEditor;
  std::vector<Holding> holdings;
  int staleCount = 0;
};

class OwnersEditor {
public:
  explicit OwnersEditor(const Owners &owners);

  /// Only that rank has the new values.
  void assign(Interval bytes, int rank);
  /// It is noted only beside a rank that holds the bytes already.
  void addHolder(Interval bytes, int rank);
  void shareWithAll(Interval bytes);
  /// Only the owner keeps them. Those with no entry go to `rank`.
  void withdraw(Interval bytes, int rank);
  void forget(Interval bytes);

  Owners finish() const;

private:
  using Map = std::map<Index, Holding>;
  /// Cuts the entries at both ends, and returns those between.
  std::pair<Map::iterator, Map::iterator> cutOut(Interval bytes);

  int ranks;
  Map holdings;
};

} // namespace penumbra::runtime::serial
