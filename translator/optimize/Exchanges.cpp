#include "translator/optimize/Exchanges.h"

#include "llvm/ADT/SetVector.h"

namespace penumbra {
namespace {

using namespace clang;
using Bits = llvm::BitVector;

bool isAsync(const Flow::Node &node) {
  const auto *reflect = node.construct->as<frontend::Reflect>();
  return reflect && reflect->async;
}

/// Applies `update` to each node, and again to those that depend on one whose result has changed.
template <typename Update>
void solve(const Flow &flow, std::vector<unsigned> Flow::Node::*dependents, Update update) {
  llvm::SetVector<unsigned> pending;
  for (unsigned node = 0; node < flow.nodes.size(); node++)
    pending.insert(node);
  while (!pending.empty()) {
    const unsigned node = pending.pop_back_val();
    if (update(node))
      pending.set_union(flow.nodes[node].*dependents);
  }
}

std::string describe(const Program &program, const HaloUpdate &update) {
  return formatted("'reflect ({0}){1}'", program.spell(update.field.name),
                   update.halo->asClauses());
}

/// Which reads may see what an exchange delivers. A read has two bits: one while the name that it
/// uses is sure to mean the same storage, and one after that. Only the first can be cleared.
class Liveness {
public:
  Liveness(const FileAnalysis &analysis, const Flow &flow)
      : analysis(analysis), flow(flow), before(flow.nodes.size(), Bits(2 * flow.reads.size())) {
    for (const ShadowRead &read : flow.reads)
      identities.push_back(read.array ? analysis.pointers.mustAliasOf(*read.array) : nullptr);
    for (const Flow::Node &node : flow.nodes)
      for (const HaloUpdate &update :
           node.exchange ? node.exchange->updates : std::vector<HaloUpdate>())
        for (unsigned d = 0; d < update.field.array->rank(); d++)
          if (!update.halo || update.halo->dimensions[d].isPeriodic)
            periodic[d] |= analysis.pointers.aliasesOf(*update.field.array);
    solve(flow, &Flow::Node::predecessors, [&](unsigned node) {
      Bits live = afterExchange(node);
      if (flow.nodes[node].exchange)
        removeSatisfied(flow.nodes[node], live);
      return std::exchange(before[node], live) != live;
    });
  }

  /// The cells of the array that may be read after the node's exchange, before they are filled
  /// anew.
  Halo neededAt(unsigned node, const GlobalArray &array) const {
    const unsigned number = analysis.pointers.numberOf(array);
    if (flow.remotelyWritable[number])
      return Halo::whole(array.rank());
    Halo needed = Halo::none(array.rank());
    const Bits live = afterExchange(node);
    for (const unsigned bit : live.set_bits())
      if (const ShadowRead &read = flow.reads[bit / 2]; read.storage[number])
        needed = needed.united(
            read.halo.dimensions.size() == array.rank() ? read.halo : Halo::whole(array.rank()));
    return needed;
  }

private:
  Bits afterExchange(unsigned number) const {
    const Flow::Node &node = flow.nodes[number];
    Bits live(2 * flow.reads.size());
    for (const unsigned next : node.successors)
      live |= before[next];
    for (const unsigned read : node.event.reads)
      live.set(2 * read);
    for (unsigned read = 0; !node.event.rebinds.empty() && read < flow.reads.size(); read++)
      if (live[2 * read] && node.event.rebinds.count(identities[read]) != 0)
        live.reset(2 * read).set(2 * read + 1);
    return live;
  }

  void removeSatisfied(const Flow::Node &node, Bits &live) const {
    for (const HaloUpdate &update : node.exchange->updates) {
      const GlobalArray *identity = analysis.pointers.mustAliasOf(*update.field.array);
      if (!identity || !update.halo || !update.directive)
        continue;
      for (unsigned read = 0; read < flow.reads.size(); read++)
        if (identities[read] == identity && live[2 * read] &&
            update.halo->covers(withEnds(flow.reads[read].halo, *update.field.array)))
          live.reset(2 * read);
    }
  }

  /// Cells beyond the array's ends count wherever some exchange fills them.
  Halo withEnds(Halo halo, const GlobalArray &array) const {
    const unsigned number = analysis.pointers.numberOf(array);
    for (const auto &[d, sides] : llvm::enumerate(halo.dimensions))
      sides.isPeriodic = number < periodic[d].size() && periodic[d][number];
    return halo;
  }

  const FileAnalysis &analysis;
  const Flow &flow;
  std::vector<Bits> before;
  std::vector<const GlobalArray *> identities; // by read
  std::array<ArraySet, frontend::maxRank> periodic;
};

/// Which updates have been made on every path, with no write since.
class Freshness {
public:
  Freshness(const FileAnalysis &analysis, const Flow &flow) : analysis(analysis), flow(flow) {
    for (unsigned node = 0; node < flow.nodes.size(); node++)
      if (flow.nodes[node].exchange && !isAsync(flow.nodes[node]) &&
          flow.nodes[node].exchange->onlyIfSplit.empty())
        for (const HaloUpdate &update : flow.nodes[node].exchange->updates)
          if (const GlobalArray *identity = stableAliasOf(analysis, flow, update))
            done.push_back(
                {node, identity, analysis.pointers.numberOf(*update.field.array), *update.halo});
    after.assign(flow.nodes.size(), Bits(done.size(), true));
    solve(flow, &Flow::Node::successors, [&](unsigned node) {
      const Event &event = flow.nodes[node].event;
      Bits fresh = beforeExchange(node);
      for (const auto &[bit, one] : llvm::enumerate(done))
        fresh[bit] =
            (fresh[bit] || one.node == node) && !invalidates(event, one.array, one.identity);
      return std::exchange(after[node], fresh) != fresh;
    });
  }

  static const GlobalArray *stableAliasOf(const FileAnalysis &analysis, const Flow &flow,
                                          const HaloUpdate &update) {
    const GlobalArray &array = *update.field.array;
    return update.halo && !(update.mayBeUnset && !array.isArrayObject()) &&
                   !flow.remotelyWritable[analysis.pointers.numberOf(array)]
               ? analysis.pointers.mustAliasOf(array)
               : nullptr;
  }

  static bool invalidates(const Event &event, unsigned array, const GlobalArray *identity) {
    return (array < event.writes.size() && event.writes[array]) ||
           event.rebinds.count(identity) != 0;
  }

  /// What is left to send.
  Halo staleAt(unsigned node, const HaloUpdate &update) const {
    Halo stale = *update.halo;
    const GlobalArray *identity = stableAliasOf(analysis, flow, update);
    const Bits fresh = beforeExchange(node);
    for (const unsigned bit : fresh.set_bits())
      if (done[bit].identity == identity)
        stale = stale.without(done[bit].halo);
    return stale;
  }

private:
  struct DoneUpdate {
    unsigned node;
    const GlobalArray *identity;
    unsigned array;
    Halo halo;
  };

  Bits beforeExchange(unsigned number) const {
    const Flow::Node &node = flow.nodes[number];
    Bits fresh(done.size(), !node.isEntry);
    for (const unsigned previous : node.predecessors)
      fresh &= after[previous];
    return fresh;
  }

  const FileAnalysis &analysis;
  const Flow &flow;
  std::vector<DoneUpdate> done;
  std::vector<Bits> after;
};

void dropEmptyTransfers(const Flow &flow) {
  for (const Flow::Node &node : flow.nodes)
    if (node.exchange)
      llvm::erase_if(node.exchange->updates,
                     [](const HaloUpdate &t) { return t.halo && t.halo->isEmpty(); });
}

/// The innermost statement that holds all the calls of a function, with no directive round any of
/// them inside it. Null if there is none.
const Stmt *placeOfCalls(const FileAnalysis &analysis, const FunctionDecl *function) {
  const Program &program = analysis.program;
  const ArrayRef<const CallExpr *> calls = analysis.calls.callsOf(function);
  const Stmt *place =
      calls.empty() || analysis.calls.hasUnknownCallers(function) ? nullptr : calls[0];
  const auto holdsAll = [&](const Stmt *root) {
    return llvm::all_of(calls, [&](const Stmt *call) {
      return llvm::is_contained(program.index.below(root), call);
    });
  };
  while (place && !holdsAll(place))
    place = program.index.parent(place);
  for (const Stmt *call : calls)
    for (const Stmt *outer = call; place && outer != place;)
      if (outer = program.index.parent(outer); program.constructAt(outer))
        return nullptr;
  return place;
}

/// The outermost loop around `node` that leaves the array alone, and is the only way there.
const Stmt *outermostLoopNotWriting(const FileAnalysis &analysis, const Stmt *node,
                                    llvm::function_ref<bool(const Stmt *)> leavesArrayAlone) {
  const Program &program = analysis.program;
  const Stmt *best = nullptr;
  llvm::SmallPtrSet<const FunctionDecl *, 4> passed;
  while (true) {
    const FunctionDecl *function = program.index.function(node);
    node = program.index.parent(node);
    if (!node && passed.insert(function).second)
      node = placeOfCalls(analysis, function);
    if (!node || program.constructAt(node))
      return best;
    if (!isa<ForStmt, WhileStmt, DoStmt>(node))
      continue;
    const bool hasOtherEntries =
        program.index.contains<LabelStmt>(node) ||
        (program.index.contains<SwitchCase>(node) && program.index.enclosing<SwitchStmt>(node));
    if (hasOtherEntries || !leavesArrayAlone(node))
      return best;
    best = node;
  }
}

} // namespace

void trimExchanges(const FileAnalysis &analysis, const Flow &flow, std::set<Remark> &remarks) {
  const Liveness liveness(analysis, flow);
  for (const auto &[number, node] : llvm::enumerate(flow.nodes))
    for (size_t i = 0; node.exchange && i < node.exchange->updates.size(); i++) {
      HaloUpdate &update = node.exchange->updates[i];
      if (!update.directive || !update.halo)
        continue;
      const Halo trimmed = update.halo->cutTo(liveness.neededAt(number, *update.field.array));
      const std::string name = analysis.program.spell(update.field.name);
      if (std::exchange(*update.halo, trimmed) == trimmed)
        continue;
      remarks.insert({analysis.program.begin(update.field.name),
                      trimmed.isEmpty()
                          ? formatted("'{0}' is not sent: nothing reads this halo", name)
                          : formatted("trimmed to {0}", describe(analysis.program, update))});
    }
  dropEmptyTransfers(flow);
}

void skipFreshHalos(const FileAnalysis &analysis, const Flow &flow, std::set<Remark> &remarks) {
  const Freshness freshness(analysis, flow);
  for (const auto &[number, node] : llvm::enumerate(flow.nodes))
    for (size_t i = 0; node.exchange && i < node.exchange->updates.size(); i++) {
      HaloUpdate &update = node.exchange->updates[i];
      const Halo stale = update.halo ? freshness.staleAt(number, update) : Halo();
      if (update.halo && std::exchange(*update.halo, stale) != stale)
        remarks.insert(
            {node.construct->at(), formatted("{0} of '{1}' is not sent: it is still fresh",
                                             stale.isEmpty() ? "the halo" : "part of the halo",
                                             analysis.program.spell(update.field.name))});
    }
  dropEmptyTransfers(flow);
}

void exchangeOncePerLoop(const FileAnalysis &analysis, Flow &flow, std::set<Remark> &remarks) {
  std::map<const Stmt *, Event> loops;
  for (const Flow::Node &node : flow.nodes) {
    if (!node.exchange || isAsync(node) || !node.exchange->onlyIfSplit.empty() ||
        analysis.calls.mayRunInThreads(node.construct->marker))
      continue;
    for (HaloUpdate &update : node.exchange->updates) {
      const GlobalArray *identity = Freshness::stableAliasOf(analysis, flow, update);
      const auto leavesArrayAlone = [&](const Stmt *loop) {
        const auto [summary, isNew] = loops.try_emplace(loop);
        if (isNew)
          summary->second = flow.summaryOf(loop);
        return !Freshness::invalidates(summary->second,
                                       analysis.pointers.numberOf(*update.field.array), identity);
      };
      update.onceIn =
          identity ? outermostLoopNotWriting(analysis, node.construct->marker, leavesArrayAlone)
                   : nullptr;
      if (update.onceIn)
        remarks.insert({node.construct->at(),
                        formatted("'{0}' is sent only once in the loop at line {1}, which does not "
                                  "write it",
                                  analysis.program.spell(update.field.name),
                                  analysis.program.lineOf(analysis.program.begin(update.onceIn)))});
    }
  }
}

void mergeAdjacentReflects(const FileAnalysis &analysis, Decisions &decisions) {
  const Program &program = analysis.program;
  const auto isBlocking = [](const Construct &construct) {
    return construct.as<frontend::Reflect>() && !construct.as<frontend::Reflect>()->async;
  };
  const auto mayJoin = [&](const HaloUpdate &a, const HaloUpdate &b) {
    const GlobalArray &first = *a.field.array, &second = *b.field.array;
    return first.with->onto == second.with->onto &&
           ((a.halo && b.halo) ||
            !analysis.pointers.aliasesOf(first)[analysis.pointers.numberOf(second)]);
  };
  const Construct *head = nullptr, *previous = nullptr;
  for (auto &[at, exchange] : decisions.exchanges) {
    const Construct &construct = program.constructs.at(at);
    std::vector<HaloUpdate> *joined = head ? &decisions.exchanges.at(head->at()).updates : nullptr;
    const bool joins =
        joined && isBlocking(*head) && isBlocking(construct) && previous->tokens.end == at &&
        !joined->empty() &&
        program.index.parent(head->marker) == program.index.parent(construct.marker) &&
        isa<CompoundStmt>(program.index.parent(construct.marker)) &&
        !analysis.calls.mayRunInThreads(construct.marker) &&
        llvm::all_of(exchange.updates, [&](const HaloUpdate &b) {
          return llvm::all_of(*joined, [&](const HaloUpdate &a) { return mayJoin(a, b); });
        });
    previous = &construct;
    if (!joins) {
      head = &construct;
    } else if (!exchange.updates.empty()) {
      llvm::append_range(*joined, std::exchange(exchange.updates, {}));
      decisions.remarks.insert({at, formatted("this shares the messages of the reflect at line {0}",
                                              program.lineOf(head->at()))});
    }
  }
}

} // namespace penumbra
