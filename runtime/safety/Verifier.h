// Sends the neighbours the true values of suspect shadows, and compares those that it receives.
//
// Nodes need not reach a nest together, so a node waits only briefly for those values. What comes
// later is compared later, at the latest when XMP ends, but is too late for a rerun.
#pragma once

#include "runtime/safety/ReadTable.h"
#include "runtime/safety/StaleCell.h"
#include "runtime/transport/Messaging.h"

#include <list>
#include <map>

namespace penumbra::runtime {

constexpr int unlisted = -1;

struct Suspect {
  int number; ///< among the nest's arrays, or `unlisted`
  const char *name;
  const ArrayRecord *record;
  bool needsRerun;
  std::uint64_t key; ///< equal on two nodes only if they are at the same point of the program
};

/// A key, and then packed elements.
using Message = std::vector<std::byte>;

/// What a shadow held of one peer's elements when a suspect nest began, and what the peer held.
struct HeldCells {
  /// They point into this object.
  std::vector<StaleCell> staleCells() const;

  const Site *site;
  StoredArray array;
  int owner;
  ReadTable table;
  std::vector<ReadTable::Read> reads;
  bool needsRerun; ///< and the nest has not run yet
  Pieces pieces;
  Message held, owners;
};

class Verifier {
public:
  Verifier() = default;
  Verifier(const Verifier &) = delete;
  Verifier &operator=(const Verifier &) = delete;
  ~Verifier();

  /// Ends the job if a read in the table reaches a stale cell.
  void verify(const Site *site, const std::vector<Suspect> &suspects, const ReadTable &table);
  /// After that: the shadows that differ from their owners' elements, and need a rerun.
  std::list<HeldCells> takeDiffering() { return std::exchange(differing, {}); }

  /// From now on, shadows with this layout hold what the program wants, and are not compared.
  void exempt(const Layout &layout);

private:
  using PeerAndKey = std::pair<int, std::uint64_t>;

  bool isExempt(const Layout &layout) const;
  void begin(const Site *site, const Suspect &suspect, const ReadTable &table);
  void send(int rank, Message message);
  bool receive();
  void compare(HeldCells cells);
  void progress();

  std::vector<Layout> exempted;
  std::list<HeldCells> differing;
  int timesLate = 0;
  std::map<PeerAndKey, HeldCells> awaited;
  std::map<PeerAndKey, Message> arrived;
  std::list<std::pair<Message, Request>> sent;
  std::list<std::tuple<int, Message, Request>> arriving;
  std::vector<std::int64_t> sentTo; // by rank; empty until something is sent
  std::int64_t received = 0;
};

} // namespace penumbra::runtime
