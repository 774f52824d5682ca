// The paths between exchanges, through all the functions that hold any, and what happens to global
// arrays on the way. A function with no exchange is one event at its call.
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

#include "llvm/ADT/MapVector.h"

namespace penumbra {

/// Shadow cells that some code reads.
struct ShadowRead {
  const GlobalArray *array = nullptr; // null if it is not read by name
  ArraySet storage;                   // the arrays that may have those cells
  Halo halo;                          // of `array`; anything at all if that is null
};

/// Code whose inner order is not kept.
struct Event {
  std::set<unsigned> reads; // positions in Flow::reads
  ArraySet writes;
  std::set<const GlobalArray *> rebinds; // that may name other storage afterwards

  void add(const Event &other);
};

class Flow {
public:
  struct Node {
    PlannedExchange *exchange = nullptr; // it comes before the event
    const Construct *construct = nullptr;
    Event event;
    std::vector<unsigned> successors, predecessors;
    bool isEntry = false; // control may come from unknown code
  };

  Flow(const FileAnalysis &analysis, std::map<TokenIndex, PlannedExchange> &exchanges);

  std::vector<Node> nodes;
  std::vector<ShadowRead> reads;
  /// Arrays that a library or a `gmove out` can change at any time, so that their halos are never
  /// known to be fresh.
  ArraySet remotelyWritable;

  /// All that a statement and its callees do.
  Event summaryOf(const clang::Stmt *root);

private:
  unsigned addNode();
  void link(unsigned from, unsigned to);
  void addFunction(const clang::FunctionDecl *function);
  unsigned addStatement(unsigned last, const clang::Stmt *node);

  const Footprint *wholeStencilAround(const clang::Stmt *node) const;
  const Event &ownEventOf(const clang::FunctionDecl *function);
  const Event &outsideEvent();
  void describe(const clang::Stmt *node, Event &event, bool &callsOutside);
  void describeConstruct(const Construct &construct, Event &event);
  void describeCall(const clang::CallExpr *call, Event &event, bool &callsOutside);
  void describeStencil(const Footprint &footprint, Event &event);
  Halo haloOf(const Footprint &footprint, const ArrayAccess &access) const;
  void addRead(Event &event, const GlobalArray *array, const ArraySet &storage, const Halo &halo);

  const FileAnalysis &analysis;
  const Program &program;
  std::map<TokenIndex, PlannedExchange> &exchanges;
  /// The first and last nodes of each function that may exchange.
  llvm::MapVector<const clang::FunctionDecl *, std::pair<unsigned, unsigned>> ends;
  std::map<const clang::FunctionDecl *, Event> ownEvents,
      summaries; // without its callees, and with
  std::set<const clang::FunctionDecl *> callersOfOutside;
  std::optional<Event> outside;
  mutable std::map<const Footprint *, bool> isWhole;
  std::map<std::tuple<const GlobalArray *, std::vector<unsigned>, Halo>, unsigned> readNumbers;
};

} // namespace penumbra
