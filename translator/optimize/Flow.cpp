#include "translator/optimize/Flow.h"

#include "translator/analysis/Distances.h"
#include "translator/check/Selections.h"
#include "translator/tokens/Markers.h"

#include "clang/Analysis/CFG.h"

namespace penumbra {

using namespace clang;

void Event::add(const Event &other) {
  reads.insert(other.reads.begin(), other.reads.end());
  writes |= other.writes;
  rebinds.insert(other.rebinds.begin(), other.rebinds.end());
}

/// The construct whose directive `node` stands for. Unlike the marker `if`, it is on every path.
static const Construct *directiveAt(const Program &program, const Stmt *node) {
  return asCallOf(node, directiveMarker) ? &program.constructs.at(program.begin(node)) : nullptr;
}

Flow::Flow(const FileAnalysis &analysis, std::map<TokenIndex, PlannedExchange> &exchanges)
    : remotelyWritable(analysis.pointers.none()), analysis(analysis), program(analysis.program),
      exchanges(exchanges) {
  for (const GlobalArray &array : program.arrays)
    if (analysis.pointers.isLent(array))
      remotelyWritable |= analysis.pointers.aliasesOf(array);
  for (const auto &[at, gmove] : program.gmoves)
    if (program.constructs.at(at).as<frontend::Gmove>()->mode == frontend::Gmove::Mode::Out &&
        gmove.left.array)
      remotelyWritable |= analysis.pointers.aliasesOf(*gmove.left.array);

  Calls::Functions exchanging;
  for (const auto &[at, exchange] : exchanges)
    exchanging.insert(program.index.function(program.constructs.at(at).marker));
  for (size_t next = 0; next < exchanging.size(); next++)
    for (const CallExpr *call : analysis.calls.callsOf(exchanging[next]))
      exchanging.insert(program.index.function(call));
  for (const FunctionDecl *function : exchanging)
    ends[function] = {addNode(), addNode()};
  for (const FunctionDecl *function : exchanging)
    addFunction(function);
}

unsigned Flow::addNode() {
  nodes.emplace_back();
  return nodes.size() - 1;
}

void Flow::link(unsigned from, unsigned to) {
  nodes[from].successors.push_back(to);
  nodes[to].predecessors.push_back(from);
}

void Flow::addFunction(const FunctionDecl *function) {
  const auto [entry, exit] = ends[function];
  const bool isOpen = analysis.calls.hasUnknownCallers(function);
  nodes[entry].isEntry = isOpen || function->isMain() || analysis.calls.callsOf(function).empty();
  if (isOpen || (function->isMain() && !analysis.calls.addressTaken().empty()))
    nodes[exit].event = outsideEvent();
  // In a recursion, the caller's names come back into force.
  for (const GlobalArray &array : program.arrays)
    if (array.alignedBy->block && program.index.function(array.alignedBy->block) == function)
      nodes[exit].event.rebinds.insert(&array);

  CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  options.PruneTriviallyFalseEdges = false;
  const std::unique_ptr<CFG> graph =
      CFG::buildCFG(function, function->getBody(), &program.context, options);
  if (!graph)
    reject(program.begin(function->getBody()), "cannot follow the control flow of '{0}'",
           function->getName());
  const unsigned first = nodes.size();
  nodes.resize(first + graph->getNumBlockIDs());
  link(entry, first + graph->getEntry().getBlockID());
  link(first + graph->getExit().getBlockID(), exit);
  for (const CFGBlock *block : *graph) {
    unsigned last = first + block->getBlockID();
    for (const CFGElement &element : *block)
      if (const std::optional<CFGStmt> statement = element.getAs<CFGStmt>())
        last = addStatement(last, statement->getStmt());
    for (const CFGBlock::AdjacentBlock &next : block->succs())
      if (const CFGBlock *target = next ? &*next : next.getPossiblyUnreachableBlock();
          target && !block->hasNoReturnElement())
        link(last, first + target->getBlockID());
  }
}

/// Returns the node at which control then is.
unsigned Flow::addStatement(unsigned last, const Stmt *node) {
  if (!isa<Expr, AsmStmt>(node))
    return last;
  const Construct *construct = directiveAt(program, node);
  if (construct && exchanges.count(construct->at()) != 0) {
    const unsigned next = addNode();
    link(std::exchange(last, next), next);
    nodes[last].exchange = &exchanges.at(construct->at());
    nodes[last].construct = construct;
  }
  Event event;
  bool callsOutside = false;
  describe(node, event, callsOutside);
  const auto *call = dyn_cast<CallExpr>(node);
  const FunctionDecl *callee = call ? analysis.effects.definitionOf(call) : nullptr;
  if (callee && !ends.contains(callee) && !wholeStencilAround(node)) {
    const auto [summary, isNew] = summaries.try_emplace(callee);
    if (isNew)
      summary->second = summaryOf(callee->getBody());
    event.add(summary->second);
  }
  if (callsOutside)
    event.add(outsideEvent());
  nodes[last].event.add(event);
  if (!ends.contains(callee))
    return last;
  const unsigned next = addNode();
  link(last, ends[callee].first);
  link(ends[callee].second, next);
  return next;
}

/// The stencil around `node`, if its footprint tells all that it does.
const Footprint *Flow::wholeStencilAround(const Stmt *node) const {
  if (node->getBeginLoc().isInvalid())
    return nullptr;
  const Footprint *footprint = analysis.footprintAround(program.begin(node));
  const auto isLibrary = [&](const CallExpr *call) {
    return !analysis.effects.definitionOf(call) && !analysis.pointers.mayRunUnseenCode(call);
  };
  const auto isRebound = [&](const VarDecl *variable) {
    return program.arraysByDeclaration.contains(variable);
  };
  const auto rebinds = [&](const OtherAccess &other) {
    return other.writes && !other.isArgument && program.findArray(other.expression);
  };
  const auto [known, isNew] = isWhole.try_emplace(footprint);
  if (footprint && isNew)
    known->second = !footprint->directive && !footprint->irregularity &&
                    llvm::all_of(footprint->calls, isLibrary) &&
                    llvm::none_of(footprint->outerStores, isRebound) &&
                    llvm::none_of(footprint->others, rebinds);
  return known->second ? footprint : nullptr;
}

Event Flow::summaryOf(const Stmt *root) {
  Event event;
  bool callsOutside = false;
  Calls::Functions callees;
  const auto addAll = [&](const Stmt *code, bool describes) {
    for (const Stmt *node : program.index.below(code)) {
      if (describes)
        describe(node, event, callsOutside);
      const auto *call = dyn_cast<CallExpr>(node);
      if (call && analysis.effects.definitionOf(call) && !wholeStencilAround(call))
        callees.insert(analysis.effects.definitionOf(call));
    }
  };
  addAll(root, /*describes=*/true);
  for (size_t next = 0; next < callees.size(); next++) {
    event.add(ownEventOf(callees[next]));
    callsOutside |= callersOfOutside.count(callees[next]) != 0;
    addAll(callees[next]->getBody(), /*describes=*/false);
  }
  if (callsOutside)
    event.add(outsideEvent());
  return event;
}

const Event &Flow::ownEventOf(const FunctionDecl *function) {
  const auto [known, isNew] = ownEvents.try_emplace(function);
  bool callsOutside = false;
  for (const Stmt *node : program.index.below(isNew ? function->getBody() : nullptr))
    describe(node, known->second, callsOutside);
  if (callsOutside)
    callersOfOutside.insert(function);
  return known->second;
}

/// What unknown code may do, itself or by calling back.
const Event &Flow::outsideEvent() {
  if (outside)
    return *outside;
  outside = Event{{}, analysis.pointers.exposed(), {}};
  addRead(*outside, nullptr, analysis.pointers.exposed(), {});
  for (const FunctionDecl *function : analysis.calls.defined())
    if (analysis.calls.hasUnknownCallers(function))
      outside->add(summaryOf(function->getBody()));
  return *outside;
}

void Flow::describe(const Stmt *node, Event &event, bool &callsOutside) {
  const Construct *construct = directiveAt(program, node);
  if (const Footprint *footprint = wholeStencilAround(node)) {
    if (construct == footprint->construct)
      describeStencil(*footprint, event);
    return;
  }
  if (construct)
    return describeConstruct(*construct, event);
  if (const auto *call = dyn_cast<CallExpr>(node))
    return describeCall(call, event, callsOutside);
  callsOutside |= isa<AsmStmt>(node);
  if (const auto *atomic = dyn_cast<AtomicExpr>(node)) {
    event.writes |= analysis.pointers.arraysBehind(atomic->getPtr());
    addRead(event, nullptr, analysis.pointers.arraysBehind(atomic->getPtr()), {});
  }

  const auto *cast = dyn_cast<CastExpr>(node);
  const auto *binary = dyn_cast<BinaryOperator>(node);
  const Expr *target = storeTarget(node);
  const Expr *lvalue =
      cast && cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr() : target;
  // The sides of a gmove are names of objects, and no uses.
  if (!lvalue ||
      (isa<ArraySubscriptExpr>(lvalue) && !program.useAt(lvalue) &&
       program.objectNames.contains(rootOf(llvm::cast<ArraySubscriptExpr>(lvalue)).first)))
    return;
  const ArraySet arrays = analysis.pointers.arraysUnder(lvalue);
  if (!binary || binary->getOpcode() != BO_Assign)
    addRead(event, nullptr, arrays, {});
  if (!target)
    return;
  event.writes |= arrays;
  for (const GlobalArray *array : program.arraysByDeclaration.lookup(declarationOf(target)))
    event.rebinds.insert(array);
}

void Flow::describeConstruct(const Construct &construct, Event &event) {
  const auto add = [&](const ArraySet &arrays, bool reads, bool writes) {
    if (reads)
      addRead(event, nullptr, arrays, {});
    if (writes)
      event.writes |= arrays;
  };
  const auto addSelection = [&](const Selection &selection, bool writes) {
    add(selection.array      ? analysis.pointers.aliasesOf(*selection.array)
        : selection.rank > 0 ? analysis.pointers.arraysBehind(selection.base)
                             : analysis.pointers.arraysUnder(selection.base),
        !selection.array || !construct.as<frontend::Gmove>(), writes);
  };
  if (const auto found = program.gmoves.find(construct.at()); found != program.gmoves.end()) {
    addSelection(found->second.left, /*writes=*/true);
    addSelection(found->second.right, /*writes=*/false);
  }
  for (const auto &[token, selection] : construct.selections)
    addSelection(selection, /*writes=*/true);
  const auto exchange = exchanges.find(construct.at());
  for (const auto &[token, array] : construct.arrays) {
    const auto isAsWritten = [array = array](const HaloUpdate &update) {
      return update.field.array == array && !update.halo;
    };
    if (construct.as<frontend::Declarations>())
      event.rebinds.insert(array);
    else if (construct.as<frontend::Reflect>() &&
             (exchange == exchanges.end() || llvm::any_of(exchange->second.updates, isAsWritten)))
      add(analysis.pointers.aliasesOf(*array), /*reads=*/true, /*writes=*/true);
  }
}

void Flow::describeCall(const CallExpr *call, Event &event, bool &callsOutside) {
  const Calls::Kind kind = analysis.calls.kindOf(call);
  const StringRef name = calleeName(call);
  if (kind == Calls::Kind::Pure || kind == Calls::Kind::Defined || name == descriptorMarker)
    return;
  callsOutside |= analysis.pointers.mayRunUnseenCode(call);
  for (const Expr *argument : call->arguments()) {
    if (argument->getType()->isArithmeticType())
      continue;
    const ArraySet arrays = analysis.pointers.arraysBehind(argument);
    event.writes |= arrays;
    // XMP's library reads only what a node owns.
    if (name != "free" && !asCallOf(argument->IgnoreParenCasts(), descriptorMarker))
      addRead(event, nullptr, arrays, {});
  }
}

void Flow::describeStencil(const Footprint &footprint, Event &event) {
  describeConstruct(*footprint.construct, event);
  for (const ArrayAccess &access : footprint.accesses) {
    const ArraySet aliases = analysis.pointers.aliasesOf(access.array());
    if (access.writes)
      event.writes |= aliases;
    if (const Halo halo = access.reads ? haloOf(footprint, access) : Halo(); !halo.isEmpty())
      addRead(event, &access.array(), aliases, halo);
  }
  for (const OtherAccess &other : footprint.others) {
    if (other.reads)
      addRead(event, nullptr, analysis.arraysOf(other), {});
    if (other.writes)
      event.writes |= analysis.arraysOf(other);
  }
}

Halo Flow::haloOf(const Footprint &footprint, const ArrayAccess &access) const {
  const GlobalArray &array = access.array();
  Halo halo = Halo::whole(array.rank());
  if (!access.unproved.empty())
    return halo;
  for (const auto &[d, dimension] : llvm::enumerate(array.dimensions)) {
    Halo::Sides &sides = halo.dimensions[d];
    if (dimension.below == 0 && dimension.above == 0 && !dimension.hasFullShadow) {
      sides = {};
      continue;
    }
    const std::optional<Anchor> anchor = anchorOf(footprint, access, d);
    const std::optional<Reach> expansion =
        anchor && !anchor->isAssumed ? expansionAt(program, *anchor) : std::nullopt;
    if (const std::optional<Distance> distance =
            expansion ? distanceOf(footprint, access, d, anchor->index, Wrapping::Ignore)
                      : std::nullopt)
      std::tie(sides.below, sides.above) = layersFor(distance->reach, *expansion);
    const auto extent = footprint.extents.find({&array, d});
    if (array.isDistributed(d) || extent == footprint.extents.end())
      continue;
    // A dimension that is whole on each node has its shadow beyond its ends.
    const Facts facts = footprint.symbols.completed(access.facts, access.indices[d]);
    if (const std::optional<int64_t> least = leastValue(access.indices[d], facts))
      sides.below = std::max<int64_t>(-*least, 0);
    if (const auto most = greatestValue(access.indices[d] - extent->second + 1, facts))
      sides.above = std::max<int64_t>(*most, 0);
  }
  return halo.normalised();
}

void Flow::addRead(Event &event, const GlobalArray *array, const ArraySet &storage,
                   const Halo &halo) {
  if (storage.none())
    return;
  const auto [known, isNew] = readNumbers.try_emplace(
      {array, std::vector<unsigned>(storage.set_bits_begin(), storage.set_bits_end()), halo},
      reads.size());
  if (isNew)
    reads.push_back({array, storage, halo});
  event.reads.insert(known->second);
}

} // namespace penumbra
