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

std::string describe(const Program &program, const Transfer &transfer) {
  return formatted("'reflect ({0}){1}'", program.spell(transfer.field.name),
                   transfer.halo->asClauses());
}

/// Which reads may see what an exchange delivers. A read has two bits: one while the name that it
/// uses is sure to mean the same storage, and one after that. Only the first can be cleared.
class Liveness {
public:
  Liveness(const Survey &survey, const Flow &flow)
      : survey(survey), flow(flow), before(flow.nodes.size(), Bits(2 * flow.reads.size())) {
    for (const ShadowRead &read : flow.reads)
      identities.push_back(read.array ? survey.pointers.mustAliasOf(*read.array) : nullptr);
    for (const Flow::Node &node : flow.nodes)
      for (const Transfer &transfer :
           node.exchange ? node.exchange->transfers : std::vector<Transfer>())
        for (unsigned d = 0; d < transfer.field.array->rank(); d++)
          if (!transfer.halo || transfer.halo->dimensions[d].isPeriodic)
            periodic[d] |= survey.pointers.aliasesOf(*transfer.field.array);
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
    const unsigned number = survey.pointers.numberOf(array);
    if (flow.restless[number])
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
    for (const Transfer &transfer : node.exchange->transfers) {
      const GlobalArray *identity = survey.pointers.mustAliasOf(*transfer.field.array);
      if (!identity || !transfer.halo || !transfer.directive)
        continue;
      for (unsigned read = 0; read < flow.reads.size(); read++)
        if (identities[read] == identity && live[2 * read] &&
            transfer.halo->covers(withEnds(flow.reads[read].halo, *transfer.field.array)))
          live.reset(2 * read);
    }
  }

  /// Cells beyond the array's ends count wherever some exchange fills them.
  Halo withEnds(Halo halo, const GlobalArray &array) const {
    const unsigned number = survey.pointers.numberOf(array);
    for (const auto &[d, sides] : llvm::enumerate(halo.dimensions))
      sides.isPeriodic = number < periodic[d].size() && periodic[d][number];
    return halo;
  }

  const Survey &survey;
  const Flow &flow;
  std::vector<Bits> before;
  std::vector<const GlobalArray *> identities; // by read
  std::array<ArraySet, frontend::maxRank> periodic;
};

/// Which transfers have been made on every path, with no write since.
class Freshness {
public:
  Freshness(const Survey &survey, const Flow &flow) : survey(survey), flow(flow) {
    for (unsigned node = 0; node < flow.nodes.size(); node++)
      if (flow.nodes[node].exchange && !isAsync(flow.nodes[node]) &&
          flow.nodes[node].exchange->onlyIfSplit.empty())
        for (const Transfer &transfer : flow.nodes[node].exchange->transfers)
          if (const GlobalArray *identity = steadyIdentity(survey, flow, transfer))
            made.push_back(
                {node, identity, survey.pointers.numberOf(*transfer.field.array), *transfer.halo});
    after.assign(flow.nodes.size(), Bits(made.size(), true));
    solve(flow, &Flow::Node::successors, [&](unsigned node) {
      const Event &event = flow.nodes[node].event;
      Bits fresh = beforeExchange(node);
      for (const auto &[bit, one] : llvm::enumerate(made))
        fresh[bit] = (fresh[bit] || one.node == node) && !spoils(event, one.array, one.identity);
      return std::exchange(after[node], fresh) != fresh;
    });
  }

  static const GlobalArray *steadyIdentity(const Survey &survey, const Flow &flow,
                                           const Transfer &transfer) {
    const GlobalArray &array = *transfer.field.array;
    return transfer.halo && !(transfer.mayBeUnset && !array.isArrayObject()) &&
                   !flow.restless[survey.pointers.numberOf(array)]
               ? survey.pointers.mustAliasOf(array)
               : nullptr;
  }

  static bool spoils(const Event &event, unsigned array, const GlobalArray *identity) {
    return (array < event.writes.size() && event.writes[array]) ||
           event.rebinds.count(identity) != 0;
  }

  /// What is left to send.
  Halo staleAt(unsigned node, const Transfer &transfer) const {
    Halo stale = *transfer.halo;
    const GlobalArray *identity = steadyIdentity(survey, flow, transfer);
    const Bits fresh = beforeExchange(node);
    for (const unsigned bit : fresh.set_bits())
      if (made[bit].identity == identity)
        stale = stale.without(made[bit].halo);
    return stale;
  }

private:
  struct Made {
    unsigned node;
    const GlobalArray *identity;
    unsigned array;
    Halo halo;
  };

  Bits beforeExchange(unsigned number) const {
    const Flow::Node &node = flow.nodes[number];
    Bits fresh(made.size(), !node.isEntry);
    for (const unsigned previous : node.predecessors)
      fresh &= after[previous];
    return fresh;
  }

  const Survey &survey;
  const Flow &flow;
  std::vector<Made> made;
  std::vector<Bits> after;
};

void dropEmptyTransfers(const Flow &flow) {
  for (const Flow::Node &node : flow.nodes)
    if (node.exchange)
      llvm::erase_if(node.exchange->transfers,
                     [](const Transfer &t) { return t.halo && t.halo->isEmpty(); });
}

/// The innermost statement that holds all the calls of a function, with no directive round any of
/// them inside it. Null if there is none.
const Stmt *placeOfCalls(const Survey &survey, const FunctionDecl *function) {
  const Program &program = survey.program;
  const ArrayRef<const CallExpr *> calls = survey.calls.callsOf(function);
  const Stmt *place =
      calls.empty() || survey.calls.hasUnknownCallers(function) ? nullptr : calls[0];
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
const Stmt *quietLoopAround(const Survey &survey, const Stmt *node,
                            llvm::function_ref<bool(const Stmt *)> isQuiet) {
  const Program &program = survey.program;
  const Stmt *best = nullptr;
  llvm::SmallPtrSet<const FunctionDecl *, 4> passed;
  while (true) {
    const FunctionDecl *function = program.index.function(node);
    node = program.index.parent(node);
    if (!node && passed.insert(function).second)
      node = placeOfCalls(survey, function);
    if (!node || program.constructAt(node))
      return best;
    if (!isa<ForStmt, WhileStmt, DoStmt>(node))
      continue;
    const bool hasOtherEntries =
        program.index.contains<LabelStmt>(node) ||
        (program.index.contains<SwitchCase>(node) && program.index.enclosing<SwitchStmt>(node));
    if (hasOtherEntries || !isQuiet(node))
      return best;
    best = node;
  }
}

} // namespace

void trimExchanges(const Survey &survey, const Flow &flow, std::set<Remark> &remarks) {
  const Liveness liveness(survey, flow);
  for (const auto &[number, node] : llvm::enumerate(flow.nodes))
    for (size_t i = 0; node.exchange && i < node.exchange->transfers.size(); i++) {
      Transfer &transfer = node.exchange->transfers[i];
      if (!transfer.directive || !transfer.halo)
        continue;
      const Halo trimmed = transfer.halo->cutTo(liveness.neededAt(number, *transfer.field.array));
      const std::string name = survey.program.spell(transfer.field.name);
      if (std::exchange(*transfer.halo, trimmed) == trimmed)
        continue;
      remarks.insert({survey.program.begin(transfer.field.name),
                      trimmed.isEmpty()
                          ? formatted("'{0}' is not sent: nothing reads this halo", name)
                          : formatted("trimmed to {0}", describe(survey.program, transfer))});
    }
  dropEmptyTransfers(flow);
}

void skipFreshHalos(const Survey &survey, const Flow &flow, std::set<Remark> &remarks) {
  const Freshness freshness(survey, flow);
  for (const auto &[number, node] : llvm::enumerate(flow.nodes))
    for (size_t i = 0; node.exchange && i < node.exchange->transfers.size(); i++) {
      Transfer &transfer = node.exchange->transfers[i];
      const Halo stale = transfer.halo ? freshness.staleAt(number, transfer) : Halo();
      if (transfer.halo && std::exchange(*transfer.halo, stale) != stale)
        remarks.insert(
            {node.construct->at(), formatted("{0} of '{1}' is not sent: it is still fresh",
                                             stale.isEmpty() ? "the halo" : "part of the halo",
                                             survey.program.spell(transfer.field.name))});
    }
  dropEmptyTransfers(flow);
}

void exchangeOncePerLoop(const Survey &survey, Flow &flow, std::set<Remark> &remarks) {
  std::map<const Stmt *, Event> loops;
  for (const Flow::Node &node : flow.nodes) {
    if (!node.exchange || isAsync(node) || !node.exchange->onlyIfSplit.empty() ||
        survey.calls.mayRunInThreads(node.construct->marker))
      continue;
    for (Transfer &transfer : node.exchange->transfers) {
      const GlobalArray *identity = Freshness::steadyIdentity(survey, flow, transfer);
      const auto isQuiet = [&](const Stmt *loop) {
        const auto [summary, isNew] = loops.try_emplace(loop);
        if (isNew)
          summary->second = flow.summaryOf(loop);
        return !Freshness::spoils(summary->second, survey.pointers.numberOf(*transfer.field.array),
                                  identity);
      };
      transfer.onceIn =
          identity ? quietLoopAround(survey, node.construct->marker, isQuiet) : nullptr;
      if (transfer.onceIn)
        remarks.insert({node.construct->at(),
                        formatted("'{0}' is sent only once in the loop at line {1}, which does not "
                                  "write it",
                                  survey.program.spell(transfer.field.name),
                                  survey.program.lineOf(survey.program.begin(transfer.onceIn)))});
    }
  }
}

void mergeAdjacentReflects(const Survey &survey, Decisions &decisions) {
  const Program &program = survey.program;
  const auto isBlocking = [](const Construct &construct) {
    return construct.as<frontend::Reflect>() && !construct.as<frontend::Reflect>()->async;
  };
  const auto mayJoin = [&](const Transfer &a, const Transfer &b) {
    const GlobalArray &first = *a.field.array, &second = *b.field.array;
    return first.with->onto == second.with->onto &&
           ((a.halo && b.halo) ||
            !survey.pointers.aliasesOf(first)[survey.pointers.numberOf(second)]);
  };
  const Construct *head = nullptr, *previous = nullptr;
  for (auto &[at, exchange] : decisions.exchanges) {
    const Construct &construct = program.constructs.at(at);
    std::vector<Transfer> *joined = head ? &decisions.exchanges.at(head->at()).transfers : nullptr;
    const bool joins =
        joined && isBlocking(*head) && isBlocking(construct) && previous->tokens.end == at &&
        !joined->empty() &&
        program.index.parent(head->marker) == program.index.parent(construct.marker) &&
        isa<CompoundStmt>(program.index.parent(construct.marker)) &&
        !survey.calls.mayRunInThreads(construct.marker) &&
        llvm::all_of(exchange.transfers, [&](const Transfer &b) {
          return llvm::all_of(*joined, [&](const Transfer &a) { return mayJoin(a, b); });
        });
    previous = &construct;
    if (!joins) {
      head = &construct;
    } else if (!exchange.transfers.empty()) {
      llvm::append_range(*joined, std::exchange(exchange.transfers, {}));
      decisions.remarks.insert({at, formatted("this shares the messages of the reflect at line {0}",
                                              program.lineOf(head->at()))});
    }
  }
}

} // namespace penumbra
