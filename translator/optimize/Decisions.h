// What -fxmp-auto-reflect and -fxmp-optimize have decided, as plain data. Lowering only reads it.
//
// The maps are by the token of a construct. Strings are C that is valid just above that construct.
#pragma once

#include "translator/analysis/Distances.h"
#include "translator/check/Program.h"
#include "translator/kernels/Observers.h"
#include "translator/optimize/Halo.h"

namespace penumbra {

/// The part of an exchange that fills the halo of one array.
struct HaloUpdate {
  Field field;
  const Construct *directive = nullptr; // null if inferred
  /// Absent to do just what the directive says.
  std::optional<Halo> halo;
  /// A loop that leaves the array alone, so that one exchange serves all its turns.
  const clang::Stmt *onceIn = nullptr;
  bool mayHoldSums = false; // which it would overwrite
  bool mayBeUnset = false;  // it is only for other files, and a pointer may not be allocated yet
};

/// It takes the place of a `reflect`, or stands before a stencil.
struct PlannedExchange {
  /// Template indices that may lie in several blocks.
  struct IndexRange {
    const IndexSpace *on = nullptr;
    unsigned axis = 0;
    std::string low, high;
  };

  std::vector<HaloUpdate> updates;
  std::vector<IndexRange> onlyIfSplit =
      {}; // if there are any, it runs only if one of them is split
};

/// What inference could not prove of a stencil, and the run checks.
struct Assumptions {
  struct Period {
    Field field;
    unsigned dimension = 0;
    std::string period;
    bool needsWholeTemplate = false; // the loop is not known to stay near the array
  };
  /// Two storages are different, or else one of the pairs of subscripts is.
  struct Separation {
    Field written, read;
    std::vector<std::pair<std::string, std::string>> subscripts;
  };

  /// The run stops with the message if the violation is true. In that C, `{0}` stands for the
  /// array's descriptor, `{1}` for its template's, and `{2}` for the xmprt_field.
  struct Test {
    Field field;
    std::string violation, message;
  };

  std::vector<Period> periods;
  std::vector<Separation> separations;
  std::vector<Test> tests;

  bool empty() const { return periods.empty() && separations.empty() && tests.empty(); }
};

/// Sums that a stencil adds to a shadow, or that a `reduce_shadow` collects.
struct ShadowSums {
  Field field;
  Halo halo;          // the cells that the stencil adds to
  bool clears = true; // the program does not fill the shadow itself
};

/// A nest that reads what its earlier iterations write on other nodes. It runs once for each block
/// of one loop, and after each a node passes its new edge on to the nodes that come after it.
struct Pipeline {
  struct SweptArray {
    Field field;
    Halo halo;              // the cells that mirror earlier iterations
    unsigned dimension = 0; // that the cut loop runs along
    Reach written;          // that subscript of each store, less the loop's variable
  };

  LoopShape cut;
  /// The cut loop's range may be evaluated only if none of these is empty.
  std::vector<LoopShape> guards;
  std::vector<SweptArray> arrays;
  bool roundsByOrder = false; // a floating-point sum or product depends on the size of the blocks
};

/// A time loop that may exchange a deep halo every few steps. In between, its nests recompute the
/// rim: the layers beyond a node's block whose inputs are still valid.
struct DeepLoop {
  const clang::ForStmt *loop = nullptr;
  const IndexSpace *on = nullptr;
  int64_t layers = 0; // that one step uses up
  std::vector<Field> fields;
  /// What a step starts from besides the arrays. The run tests that all nodes have the same.
  std::vector<std::string> scalars;
};

/// What the runtime must know to make room for rims in all the arrays of a template.
struct RimRoom {
  int64_t layers = 0;       // of the greediest step
  int64_t cellElements = 1; // the most that an array has for one cell of the template
};

/// An array that has been exchanged for a nest which calls other files.
struct WatchedArray {
  Field field;
  bool isWritten = false; // by the nest itself
};

/// A subscript outside any stencil, which a nest may reach by way of another file.
struct WatchedSubscript {
  const Use *use = nullptr;
  unsigned dimension = 0;
  bool writes = false;
  bool isShared = false; // another file may have exchanged the array
  int64_t margin = 0;    // the layers of the block that other nodes mirror
};

/// A subscript that wraps round, and must name a shadow cell instead.
struct WrappedSubscript {
  std::string image; // C for that cell's index; if empty, it is found from the value
  const GlobalArray *array = nullptr;
  unsigned dimension = 0;
  int64_t below = 0, above = 0; // the layers in which to look for it
};

struct Remark {
  TokenIndex token = 0;
  std::string text;

  bool operator<(const Remark &other) const {
    return std::tie(token, text) < std::tie(other.token, other.text);
  }
};

struct Decisions {
  std::map<TokenIndex, PlannedExchange> exchanges;
  std::map<TokenIndex, Assumptions> assumptions;
  std::map<TokenIndex, std::vector<ShadowSums>> scatters;
  std::map<TokenIndex, Pipeline> pipelines;
  std::vector<DeepLoop> deepLoops;
  std::map<TokenIndex, int64_t> rimLayersUsed; // by each nest of those loops
  std::map<const IndexSpace *, RimRoom> rimRooms;
  /// Reductions that share a message: the last of them has all, itself included, and the others
  /// none.
  std::map<TokenIndex, std::vector<const Construct *>> sharedReductions;
  std::map<TokenIndex, std::vector<WatchedArray>> watches;
  /// Of those, the stencils that had no name for some member which the other files may read.
  std::set<TokenIndex> incompleteWatches;
  std::vector<WatchedSubscript> watchedSubscripts;
  std::map<const clang::ArraySubscriptExpr *, WrappedSubscript> wrappedSubscripts;
  std::map<TokenIndex, Kernel> kernels;
  std::map<TokenIndex, Obstacle> whyNoKernel;
  bool queuesExchanges = false;
  std::multimap<const clang::Stmt *, QueueMark> queueMarks;
  /// Functions that other files may call with the queue open.
  std::vector<const clang::FunctionDecl *> queueKeepers;
  std::set<Remark> remarks;
};

} // namespace penumbra
