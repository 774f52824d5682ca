// Gives the variables of a nest's loops their serial values on nodes that skipped some iterations.
#include "translator/analysis/Pointers.h"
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
  return llvm::any_of(shape.parts(), [&](const Expr *part) {
    return program.index.any<DeclRefExpr>(
        part, [&](const DeclRefExpr *name) { return variableOf(name) == variable; });
  });
}

/// Whether evaluating it may trap on a node whose variables are not set up for the nest.
static bool mayTrap(const Program &program, const Expr *expression) {
  return program.index.any<BinaryOperator>(expression, [&](const BinaryOperator *op) {
    return (op->getOpcode() == BO_Div || op->getOpcode() == BO_Rem) &&
           op->getType()->isIntegerType() && !program.constant(op->getRHS());
  });
}

static bool declaresTypes(const Program &program, const Stmt *root) {
  return program.index.any<DeclStmt>(root, [](const DeclStmt *statement) {
    return llvm::any_of(statement->decls(), llvm::IsaPred<TypeDecl>);
  });
}

void NestLowering::noteSerialRange(const ForStmt *loop) {
  const Effects &effects = emitter.effects;
  const std::optional<LoopShape> shape = shapeIn(program, nest, loop);
  const Loops path = pathTo(program, loop, construct.marker);
  if (!shape || shape->setsOtherVariables || path.empty() || declaresTypes(program, construct.body))
    return;
  const auto isOuterVariable = [&](const Decl *declaration) {
    return llvm::any_of(ArrayRef(path).drop_back(), [&](const ForStmt *outer) {
      return controlVariable(outer) == declaration;
    });
  };
  const auto isLocalToNest = [&](const DeclRefExpr *name) {
    return !isOuterVariable(name->getDecl()) &&
           construct.tokens.contains(program.tokens.indexOf(name->getDecl()->getLocation()));
  };
  const auto isKnown = [&](const Expr *load) {
    const VarDecl *variable = variableOf(load);
    return variable && (isOuterVariable(variable) || !findStore(program, construct.body, variable));
  };
  // Only a divided loop is bound to have the same range on all nodes.
  const auto canRepeat = [&](const Expr *part) {
    return !part || (!part->HasSideEffects(program.context) && !effects.hasOpaqueCall(part) &&
                     (levelOf(loop) || !mayTrap(program, part)) &&
                     !program.index.any<DeclRefExpr>(part, isLocalToNest) &&
                     llvm::all_of(effects.loads(part), isKnown));
  };
  if (llvm::all_of(shape->parts(), canRepeat))
    serialRanges[loop] = {*shape, serialRange(*shape, /*mayFail=*/false)};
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
      opening + formatted("{0} = ({1})xmprt_after({2})", shape.variable->getName(),
                          variableType(shape), range);
  if (closing.empty())
    return assignment + ";";
  return "{ int " + found + " = 0; " + assignment + ", " + found + " = 1;" + closing + " }";
}

bool NestLowering::hasKnownEnd(const ForStmt *loop) const {
  const Loops path = pathTo(program, loop, construct.marker);
  return !path.empty() && !isCutShort(program, path) &&
         llvm::all_of(path, [&](const ForStmt *outer) { return serialRanges.contains(outer); });
}

/// Whether something later in the nest stores to the variable, other than a loop with a known end.
bool NestLowering::isOverwritten(const LoopShape &shape) const {
  const auto isLater = [&](const Stmt *node) {
    return program.begin(node) > program.begin(shape.loop) &&
           construct.tokens.contains(program.begin(node));
  };
  const auto leavesUnknown = [&](const Stmt *store) {
    const auto *loop = program.index.enclosing<ForStmt>(store);
    return isLater(store) &&
           !(loop && controlVariable(loop) == shape.variable && hasKnownEnd(loop));
  };
  return llvm::any_of(emitter.effects.storesTo(shape.variable), leavesUnknown);
}

/// Whether a call or a store through a pointer may change the loop's variable, or a bound of it.
bool NestLowering::mayChangeUnseen(const LoopShape &shape) const {
  const Pointers &pointers = emitter.effects.pointers();
  const auto mayChange = [&](const Expr *load) {
    return !findStore(program, construct.body, variableOf(load)) &&
           pointers.mayChange(variableOf(load), construct.body);
  };
  for (const ForStmt *loop : pathTo(program, shape.loop, construct.marker)) {
    const LoopShape &range = serialRanges.find(loop)->second.first;
    for (const Expr *part : range.parts())
      if (llvm::any_of(emitter.effects.loads(part), mayChange))
        return true;
  }
  return program.index.any<CallExpr>(construct.body, [&](const CallExpr *call) {
    return pointers.mayChange(shape.variable, call);
  });
}

// A value that is not proved is set before the nest, so only nodes with no iterations keep it.
std::pair<std::string, std::string> NestLowering::finalValuesCode() const {
  std::string before, after;
  for (const Stmt *node : program.index.below(construct.body)) {
    const auto found = serialRanges.find(node);
    if (found == serialRanges.end())
      continue;
    const LoopShape &shape = found->second.first;
    if (shape.declaresVariable || !emitter.effects.isReadOutsideItsLoops(shape.variable) ||
        program.tokens.indexOf(shape.variable->getLocation()) > construct.at() ||
        !hasKnownEnd(shape.loop) || isOverwritten(shape))
      continue;
    const auto mayReadFirst = [&](const Expr *use) {
      return program.begin(use) < program.begin(shape.loop) &&
             (variableOf(use) == shape.variable ||
              (isa<CallExpr>(use) && !emitter.effects.isPrivate(shape.variable)));
    };
    const std::string code = finalValueCode(pathTo(program, shape.loop, construct.marker));
    if (!mayChangeUnseen(shape))
      after += "\n" + code;
    else if (node != construct.body && !program.index.any<Expr>(construct.body, mayReadFirst))
      before += code + "\n";
  }
  return {before, after};
}

} // namespace penumbra
