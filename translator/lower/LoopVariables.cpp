// Gives the variables of a nest's loops their serial values on nodes that skipped some iterations.
#include "translator/check/LoopShape.h"
#include "translator/lower/Loops.h"

namespace penumbra {

using namespace clang;

using Loops = llvm::SmallVector<const ForStmt *, 4>;

/// `loop` and the loops around it, outermost first; none if a condition may pass it by.
static Loops pathTo(const Program &program, const ForStmt *loop, const Stmt *marker) {
  Loops path;
  for (const Stmt *node = loop; node != marker; node = program.index.parent(node)) {
    if (!isa<CompoundStmt, ForStmt>(node))
      return {};
    if (const auto *outer = dyn_cast<ForStmt>(node))
      path.insert(path.begin(), outer);
  }
  return path;
}

static bool isCutShort(const Program &program, ArrayRef<const ForStmt *> path) {
  const auto skipsTheLast = [&](const ContinueStmt *jump) {
    return program.begin(jump) < program.begin(path.back()) &&
           llvm::is_contained(path, program.index.enclosing<ForStmt>(jump));
  };
  return program.index.contains<GotoStmt>(path.front()) ||
         program.index.any<ContinueStmt>(path.front(), skipsTheLast) ||
         llvm::any_of(path, [&](const ForStmt *loop) { return hasOwnBreak(program, loop); });
}

static bool rangeNames(const Program &program, const LoopShape &shape, const VarDecl *variable) {
  return llvm::any_of(std::array{shape.first, shape.bound, shape.step}, [&](const Expr *part) {
    return program.index.any<DeclRefExpr>(
        part, [&](const DeclRefExpr *name) { return variableOf(name) == variable; });
  });
}

// A bound that changed out of sight would differ from node to node, so there is no serial value to
// lose by trusting it.
void NestLowering::noteSerialRange(const ForStmt *loop) {
  const Effects &effects = emitter.effects;
  const LoopShape *shape = effects.countedShape(loop);
  const Loops path = pathTo(program, loop, construct.marker);
  if (!shape || path.empty())
    return;
  const auto isKnown = [&](const Expr *load) {
    const VarDecl *variable = variableOf(load);
    const auto controls = [&](const ForStmt *outer) { return controlVariable(outer) == variable; };
    return variable && (llvm::any_of(ArrayRef(path).drop_back(), controls) ||
                        (program.tokens.indexOf(variable->getLocation()) < construct.at() &&
                         !effects.isSeenToChange(variable, construct.body)));
  };
  if (llvm::all_of(std::array{shape->first, shape->bound, shape->step}, [&](const Expr *part) {
        return !part || (!part->HasSideEffects(program.context) &&
                         llvm::all_of(effects.loads(part), isKnown));
      }))
    serialRanges[loop] = {*shape, serialRange(*shape)};
}

/// For the last loop of `path`. In a triangular nest it searches backwards for the latest iteration
/// that reaches that loop.
std::string NestLowering::finalValueCode(ArrayRef<const ForStmt *> path) const {
  const auto &[shape, range] = serialRanges.at(path.back());
  const std::string found = local("xmp_found");
  std::string opening, closing;
  for (size_t depth = 0; depth + 1 < path.size(); depth++) {
    const LoopShape &outer = serialRanges.at(path[depth]).first;
    const std::string &outerRange = serialRanges.at(path[depth]).second;
    if (llvm::none_of(path.drop_front(depth + 1), [&](const ForStmt *inner) {
          return rangeNames(program, serialRanges.at(inner).first, outer.variable);
        })) {
      opening += formatted("if (!xmprt_is_empty({0})) ", outerRange);
      continue;
    }
    const std::string left = local(formatted("xmp_left{0}", depth));
    opening += formatted("for (xmprt_index {0} = xmprt_length({1}); !{2} && {0}-- > 0;) ", left,
                         outerRange, found) +
               "{ " +
               formatted("XMPRT_HIDING(const {0} {1} = ({0})xmprt_nth({2}, {3})) ",
                         variableType(outer), outer.variable->getName(), outerRange, left);
    closing += " }";
  }
  const std::string assignment =
      opening + formatted("{0} = xmprt_after({1})", shape.variable->getName(), range);
  if (closing.empty())
    return assignment + ";";
  return "{ int " + found + " = 0; " + assignment + ", " + found + " = 1;" + closing + " }";
}

std::string NestLowering::finalValuesCode() const {
  std::string code;
  for (const Stmt *node : program.index.below(construct.body)) {
    const auto found = serialRanges.find(node);
    if (found == serialRanges.end())
      continue;
    const LoopShape &shape = found->second.first;
    if (shape.declaresVariable || !emitter.effects.isReadOutsideItsLoops(shape.variable) ||
        program.tokens.indexOf(shape.variable->getLocation()) >= construct.at())
      continue;
    const Loops path = pathTo(program, shape.loop, construct.marker);
    if (llvm::all_of(path, [&](const ForStmt *loop) { return serialRanges.contains(loop); }) &&
        !isCutShort(program, path))
      code += "\n" + finalValueCode(path);
  }
  return code;
}

} // namespace penumbra
