#include "translator/lower/CheckedBoxes.h"

#include "translator/analysis/Pointers.h"
#include "translator/check/LoopShape.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;

/// Its place in the list, to which it is added if it is new.
template <typename Item>
static size_t numberIn(std::vector<Item> &list, const Item &item) {
  const size_t number = llvm::find(list, item) - list.begin();
  if (number == list.size())
    list.push_back(item);
  return number;
}

static bool isByName(const ArrayAccess &access) {
  return !access.isInCallee && !access.isThroughPointer;
}

std::string accessFlags(bool reads, bool writes) {
  if (writes)
    return reads ? "XMPRT_READS | XMPRT_WRITES" : "XMPRT_WRITES";
  return reads ? "XMPRT_READS" : "0";
}

std::string describeAccess(const Emitter &emitter, const Use &use) {
  const ElementAccess access = accessOf(emitter.program, use.subscripts.back());
  const bool isAliased = emitter.effects.pointers().hasOtherAccessPaths(*use.array);
  return formatted("{0}{1}, {2}, {3}", accessFlags(access.reads, access.writes),
                   isAliased ? " | XMPRT_HAS_ALIASES" : "", access.offset, access.size);
}

CheckedBoxes::CheckedBoxes(Emitter &emitter, const Nest &nest, NestRanges ranges,
                           const llvm::DenseSet<const Use *> &ownElements)
    : emitter(emitter), program(emitter.program), nest(nest), body(nest.construct->body),
      footprint(footprintOf(program, emitter.effects, *nest.construct)), ranges(std::move(ranges)) {
  const auto mayBeRepeated = [&](const auto &operand) {
    return !operand.second->HasSideEffects(program.context) &&
           usesIn(program, program.rangeOf(operand.second)).empty();
  };
  if (!footprint.calls.empty() || footprint.directive || footprint.irregularity ||
      !llvm::all_of(nest.construct->operands, mayBeRepeated))
    return;
  findKnownLoops();
  for (const ArrayAccess &access : footprint.accesses)
    if (isByName(access))
      boxed.insert(access.use);
  for (const ArrayAccess &access : footprint.accesses)
    if (isByName(access) && !isBox(access))
      boxed.erase(access.use);
  dropThoseThatNeedOrder(ownElements);
}

/// Whether it can be evaluated above the nest, and keeps that value.
bool CheckedBoxes::isFixed(const Expr *value) const {
  const Pointers &pointers = emitter.effects.pointers();
  const auto isDeclaredInside = [&](const DeclRefExpr *name) {
    return nest.construct->tokens.contains(program.tokens.indexOf(name->getDecl()->getLocation()));
  };
  const auto mayChange = [&](const Expr *load) {
    const VarDecl *variable = variableOf(load);
    return variable ? pointers.mayChange(variable, body)
                    : !isa<MemberExpr>(load) || pointers.mayChange(load, body);
  };
  return !value || (!value->HasSideEffects(program.context) &&
                    !program.index.any<DeclRefExpr>(value, isDeclaredInside) &&
                    usesIn(program, program.rangeOf(value)).empty() &&
                    llvm::none_of(emitter.effects.loads(value), mayChange));
}

void CheckedBoxes::findKnownLoops() {
  for (const Stmt *node : program.index.below(body)) {
    const auto *loop = dyn_cast<ForStmt>(node);
    if (!loop || ranges.ofLoops.lookup(loop).empty() || !footprint.counters.contains(loop) ||
        isConditional(program, loop, body) ||
        (loop != body && !llvm::is_contained(knownLoops, program.index.enclosing<ForStmt>(loop))))
      continue;
    if (const std::optional<LoopShape> shape = shapeIn(program, nest, loop);
        shape && llvm::all_of(shape->parts(), [&](const Expr *part) { return isFixed(part); }))
      knownLoops.push_back(loop);
  }
}

const ForStmt *CheckedBoxes::loopOf(SymbolId counter) const {
  const auto found = llvm::find_if(
      knownLoops, [&](const ForStmt *loop) { return footprint.counters.at(loop) == counter; });
  return found == knownLoops.end() ? nullptr : *found;
}

bool CheckedBoxes::isBox(const ArrayAccess &access) const {
  const Use &use = *access.use;
  const VarDecl *variable = variableOf(use.name);
  const auto *innermost = program.index.enclosing<ForStmt>(use.name);
  const auto isInBodyOf = [&](const ForStmt *loop) {
    return loop && program.statementRange(loop->getBody()).contains(program.begin(use.name));
  };
  if (!variable || use.subscripts.size() != use.array->rank() || !access.unproved.empty() ||
      use.array->completedBy()->scope.begin >= nest.construct->at() ||
      (!use.array->isArrayObject() && emitter.effects.pointers().mayChange(variable, body)) ||
      !llvm::is_contained(knownLoops, innermost) || !isInBodyOf(innermost) ||
      isConditional(program, use.name, body))
    return false;
  if (const ElementAccess element = accessOf(program, use.subscripts.back());
      !element.reads && !element.writes)
    return false;

  llvm::SmallPtrSet<const ForStmt *, 4> followed;
  for (const auto &[index, subscript] : llvm::zip_equal(access.indices, use.subscripts)) {
    const TokenRange text = program.rangeOf(subscript->getIdx());
    if (subscript->getIdx()->HasSideEffects(program.context) || emitter.edits.touches(text) ||
        !usesIn(program, text).empty())
      return false;
    const size_t followedBefore = followed.size();
    for (const auto &[id, factor] : index.terms) {
      const Symbol &symbol = footprint.symbols[id];
      // An invariant is evaluated even if no iteration runs, so it must not trap.
      if (symbol.kind == Symbol::Kind::Invariant
              ? symbol.text.empty() || symbol.text.find_first_of("/%[") != std::string::npos
              : !isInBodyOf(loopOf(id)) || !followed.insert(loopOf(id)).second ||
                    !llvm::isInt<32>(factor))
        return false;
    }
    if (followed.size() > followedBefore + 1)
      return false;
  }
  return true;
}

// A shadow cell that the nest has written is its own to read, so there the order counts. That of
// the table is right only for a read and a write that are both boxes, and meet in one iteration.
void CheckedBoxes::dropThoseThatNeedOrder(const llvm::DenseSet<const Use *> &ownElements) {
  const Pointers &pointers = emitter.effects.pointers();
  const auto mayTouchShadow = [&](const ArrayAccess &access) {
    return access.array().hasShadow() && !(isByName(access) && ownElements.contains(access.use));
  };
  const auto elementOf = [](const ArrayAccess &access) -> const Expr * {
    return access.use && access.use->subscripts.size() == access.use->array->rank()
               ? access.use->subscripts.back()
               : access.at;
  };
  for (size_t before = 0; std::exchange(before, boxed.size()) != boxed.size();)
    for (const ArrayAccess &read : footprint.accesses) {
      if (!read.reads || read.isThroughPointer || !mayTouchShadow(read))
        continue;
      for (const OtherAccess &other : footprint.others)
        if (other.writes && pointers.mayAlias(other.expression, read.at))
          boxed.erase(read.use);
      for (const ArrayAccess &write : footprint.accesses) {
        if (!write.writes || !mayTouchShadow(write) ||
            (read.use->array == &write.array() && read.indices == write.indices &&
             isByName(write) && boxed.contains(read.use) && boxed.contains(write.use)) ||
            !pointers.mayAlias(elementOf(write), read.at))
          continue;
        boxed.erase(read.use);
        boxed.erase(write.use);
      }
    }
}

std::string CheckedBoxes::declare(const std::string &name,
                                  llvm::function_ref<size_t(const Use &)> numberOfField) const {
  const auto numberOfLoop = [&](const ForStmt *loop) {
    return llvm::find(knownLoops, loop) - knownLoops.begin();
  };
  Strings rows, bases;
  for (const ArrayAccess &access : footprint.accesses) {
    if (!isByName(access) || !contains(*access.use))
      continue;
    Strings indices;
    for (const Affine &index : access.indices) {
      const auto *term =
          llvm::find_if(index.terms, [&](Affine::Term t) { return loopOf(t.first); });
      const bool moves = term != index.terms.end();
      const Affine base = moves ? index.substituted(term->first, {}) : index;
      indices.push_back("{" +
                        formatted("{0}, {1}, {2}", moves ? numberOfLoop(loopOf(term->first)) : 0,
                                  moves ? term->second : 0,
                                  numberIn(bases, footprint.symbols.spell(base))) +
                        "}");
    }
    const Use &use = *access.use;
    numberIn(rows, "{" +
                       formatted("{0}, {1}, {2}, {3}, {4}, ",
                                 emitter.sharedSite(program.begin(use.name)), numberOfField(use),
                                 numberOfLoop(program.index.enclosing<ForStmt>(use.name)),
                                 describeAccess(emitter, use), indices.size()) +
                       "{" + commaSeparated(indices) + "}}");
  }

  std::string code = ranges.declarations + "static const xmprt_box_access " + name +
                     "_table[] = {\n" + llvm::join(rows, ",\n") + "};\n";
  Strings names;
  for (const ForStmt *loop : knownLoops) {
    const std::string runs =
        loop == body ? llvm::join(ranges.tests, " && ")
                     : "!" + call("xmprt_is_empty",
                                  {names[numberOfLoop(program.index.enclosing<ForStmt>(loop))]});
    names.push_back(formatted("{0}_range{1}", name, names.size()));
    code +=
        formatted(runs.empty() ? "const xmprt_range {0} = {2};\n"
                               : "const xmprt_range {0} = {1} ? {2} : xmprt_make_range(0, 0, 1);\n",
                  names.back(), runs, ranges.ofLoops.at(loop));
  }
  return code + "const xmprt_boxes " + name + " = {" +
         formatted("{0}, {1}, {2}, {3}_table, {4}, {5}", rows.size(), names.size(), bases.size(),
                   name, arrayLiteral("xmprt_range", names), arrayLiteral("xmprt_index", bases)) +
         "};\n";
}

} // namespace penumbra
