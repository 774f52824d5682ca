// The checks that plain C does not take this node's part of an array for all of it.
#include "translator/analysis/Stencils.h"
#include "translator/check/Devices.h"
#include "translator/check/LoopShape.h"
#include "translator/print/TokenPrinter.h"
#include "translator/safety/DefaultChecks.h"

namespace penumbra {
namespace {

using namespace clang;
using Positions = llvm::SmallVector<unsigned, 2>;

/// A function that touches, from each of some arguments, as many bytes as the product of others.
struct ByteFunction {
  StringRef name;
  Positions pointers, factors;
};

const ByteFunction *findByteFunction(StringRef name) {
  static const ByteFunction functions[] = {
      {"memset", {0}, {2}},    {"memcpy", {0, 1}, {2}}, {"memmove", {0, 1}, {2}},
      {"memcmp", {0, 1}, {2}}, {"bzero", {0}, {1}},     {"fread", {0}, {1, 2}},
      {"fwrite", {0}, {1, 2}}, {"read", {1}, {2}},      {"write", {1}, {2}},
      {"pread", {1}, {2}},     {"pwrite", {1}, {2}},    {"qsort", {0}, {1, 2}}};
  name.consume_front("__builtin_");
  const auto *found =
      llvm::find_if(functions, [&](const ByteFunction &function) { return function.name == name; });
  return found == std::end(functions) ? nullptr : found;
}

/// False for a plain array or the address of a variable.
bool mayBeLocalSection(const Program &program, const Expr *pointer) {
  pointer = pointer->IgnoreParenCasts();
  if (const auto *address = dyn_cast<UnaryOperator>(pointer);
      address && address->getOpcode() == UO_AddrOf && variableOf(address->getSubExpr()))
    return program.findArray(address->getSubExpr()->IgnoreParens()) != nullptr;
  return !isa<clang::StringLiteral>(pointer) &&
         (program.findArray(pointer) || !variableOf(pointer) || !pointer->getType()->isArrayType());
}

/// The aligned pointer to which the result of `call` is assigned, or null.
const Use *assignedPointer(const Program &program, const CallExpr *call) {
  const Stmt *user = call;
  do
    user = program.index.parent(user);
  while (isa_and_nonnull<ParenExpr, CastExpr>(user));
  const auto *assignment = dyn_cast_or_null<BinaryOperator>(user);
  const Use *use = assignment && assignment->getOpcode() == BO_Assign
                       ? program.useAt(assignment->getLHS()->IgnoreParens())
                       : nullptr;
  return use && use->subscripts.empty() ? use : nullptr;
}

/// Tells `i + 1` and `j * n + i` from `i - first`, which counts from this node's part.
class GlobalIndices {
public:
  GlobalIndices(const Program &program, const Nest &nest) : program(program) {
    for (const Stmt *node : program.index.below(nest.construct->body))
      if (const auto *loop = dyn_cast<ForStmt>(node))
        counters.insert(controlVariable(loop));
    for (const Level &level : nest.levels)
      if (level.axis && nest.on->dimensions[*level.axis].isDistributed())
        divided.insert(level.shape.variable);
  }

  bool includes(const Expr *index) const {
    return isSumOfCounters(index) &&
           program.index.any<DeclRefExpr>(
               index, [&](const DeclRefExpr *name) { return divided.contains(variableOf(name)); });
  }

private:
  bool isSumOfCounters(const Expr *index) const {
    index = index->IgnoreParenImpCasts();
    const auto *binary = dyn_cast<BinaryOperator>(index);
    if (binary && binary->isAdditiveOp())
      return isSumOfCounters(binary->getLHS()) &&
             (binary->getOpcode() == BO_Add ? isSumOfCounters(binary->getRHS())
                                            : program.constant(binary->getRHS()).has_value());
    if (binary && binary->getOpcode() == BO_Mul)
      return llvm::all_of(std::array{binary->getLHS(), binary->getRHS()}, [&](const Expr *factor) {
        return isSumOfCounters(factor) ||
               !program.index.any<DeclRefExpr>(factor, [&](const DeclRefExpr *name) {
                 return counters.contains(variableOf(name));
               });
      });
    return program.constant(index) || (variableOf(index) && counters.contains(variableOf(index)));
  }

  const Program &program;
  llvm::DenseSet<const VarDecl *> counters, divided;
};

/// The pointer and the index of `p[i]` or `p + i`.
std::pair<const Expr *, const Expr *> asOffsetPointer(const Stmt *node) {
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(node))
    return {subscript->getBase(), subscript->getIdx()};
  const auto *sum = dyn_cast<BinaryOperator>(node);
  if (sum && sum->getOpcode() == BO_Add && sum->getLHS()->getType()->isPointerType())
    return {sum->getLHS(), sum->getRHS()};
  return {};
}

} // namespace

void DefaultChecks::lowerCall(const CallExpr *call) {
  const TokenRange whole = program.rangeOf(call);
  const auto canRepeat = [&](unsigned position) {
    return position < call->getNumArgs() &&
           !call->getArg(position)->HasSideEffects(program.context);
  };
  if (program.arrays.empty() || effects.definitionOf(call) || deviceRegionAround(program, call) ||
      program.hasDeviceDirectives)
    return;
  const StringRef name = calleeName(call);
  if (const Use *use = llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc"}, name)
                           ? assignedPointer(program, call)
                           : nullptr;
      use && use->array->completedBy()->scope.begin < whole.begin &&
      (name != "calloc" || canRepeat(0)))
    return emitter.edits.wrap(program.rangeOf(call->getArg(call->getNumArgs() - 1)),
                              formatted("xmprt_require_room({0}, {1}, {2}, ",
                                        emitter.sharedSite(whole.begin),
                                        emitter.descriptor(*use->array),
                                        name == "calloc" ? emitter.text(call->getArg(0)) : "1"),
                              ")");

  const ByteFunction *function = findByteFunction(name);
  if (!function || !llvm::all_of(function->factors, canRepeat) || !program.index.function(call) ||
      program.index.enclosing<UnaryExprOrTypeTraitExpr>(call))
    return;
  std::string bytes, checks;
  for (const unsigned factor : function->factors)
    bytes += (bytes.empty() ? "(__SIZE_TYPE__)" : " * (__SIZE_TYPE__)") +
             emitter.term(call->getArg(factor));
  // A small copy is left for the compiler to turn into moves.
  constexpr int64_t mostUncheckedBytes = 16;
  const Constant size = function->factors.size() == 1
                            ? program.constant(call->getArg(function->factors[0]))
                            : Constant();
  for (const unsigned position : function->pointers)
    if (canRepeat(position) && call->getArg(position)->getType()->isPointerType() &&
        mayBeLocalSection(program, call->getArg(position)) &&
        !(size && *size <= mostUncheckedBytes))
      checks += penumbra::call("xmprt_require_bytes",
                               {emitter.sharedSite(whole.begin), stringLiteral(function->name),
                                emitter.text(call->getArg(position)), bytes}) +
                ", ";
  if (!checks.empty())
    emitter.edits.wrap(whole, "(" + checks, ")");
}

/// A function that was left as serial C may be given a local section, and run over all rows of it.
std::string DefaultChecks::rowChecks(const ForStmt *loop, const std::string &range) {
  const FunctionDecl *function = program.index.function(loop);
  const auto isPlainGrid = [&](const ParmVarDecl *parameter) {
    return parameter->getType()->isPointerType() &&
           parameter->getType()->getPointeeType()->isArrayType() &&
           !program.arraysByDeclaration.contains(parameter);
  };
  if (!function || !function->isExternallyVisible() ||
      llvm::none_of(function->parameters(), isPlainGrid) || program.hasDeviceDirectives ||
      program.nestAround(loop) || !program.index.contains<ForStmt>(loop->getBody()))
    return "";
  const LoopShape *shape = effects.countedShape(loop);
  const auto isFixed = [&](const Expr *part) {
    return part->getType()->isSignedIntegerType() && effects.isInvariant(part, loop);
  };
  if (!shape || constantStep(program, *shape).value_or(0) <= 0 || !isFixed(shape->first) ||
      !isFixed(shape->bound) || effects.hasOpaqueCall(loop) ||
      !program.index.jumpsBelow(loop).empty() || mayBeCollapsed(program, loop))
    return "";
  std::map<std::string, int64_t> reachByName;
  for (const Stmt *node : program.index.below(loop->getBody())) {
    const auto *row = dyn_cast<ArraySubscriptExpr>(node);
    const auto *parameter =
        row ? dyn_cast_or_null<ParmVarDecl>(variableOf(row->getBase())) : nullptr;
    if (!parameter || !isPlainGrid(parameter) || !effects.isInvariant(parameter, loop) ||
        isConditional(program, row, loop->getBody()) ||
        program.index.enclosing<UnaryExprOrTypeTraitExpr>(row))
      continue;
    const auto index = asIndexPlusOffset(program, row->getIdx(), [&](const DeclRefExpr *name) {
      return variableOf(name) == shape->variable;
    });
    if (index && index->offset) {
      int64_t &reach =
          reachByName.try_emplace(parameter->getName().str(), *index->offset).first->second;
      reach = std::max(reach, *index->offset);
    }
  }
  std::string code;
  for (const auto &[name, reach] : reachByName)
    code +=
        formatted("if (!xmprt_is_empty({0})) xmprt_require_row({1}, {2}, {3}, xmprt_last({0}) + "
                  "{4}, sizeof *{3});\n",
                  range, emitter.sharedSite(program.begin(loop)), stringLiteral(name), name, reach);
  return code;
}

std::string DefaultChecks::plainPointerChecks(const Construct &loop) {
  const GlobalIndices globalIndices(program, program.nests.at(loop.at()));
  std::vector<std::pair<const Expr *, bool>> roots; // and whether it may be a row
  llvm::DenseSet<const VarDecl *> seen;
  for (const Stmt *node : program.index.below(loop.body)) {
    auto [root, index] = asOffsetPointer(node);
    if (!root || !root->getType()->isPointerType() || !globalIndices.includes(index))
      continue;
    const auto *subscript = dyn_cast<ArraySubscriptExpr>(node);
    const bool mayBeRow = !root->getType()->getPointeeType()->isArrayType() &&
                          !isa<ArraySubscriptExpr>(root->IgnoreParenImpCasts()) &&
                          !program.index.any<BinaryOperator>(index, [](const BinaryOperator *op) {
                            return op->getOpcode() == BO_Mul;
                          });
    while (isa<ArraySubscriptExpr>(root = root->IgnoreParenImpCasts()) &&
           root->getType()->isArrayType())
      root = cast<ArraySubscriptExpr>(root)->getBase();
    const VarDecl *variable = variableOf(root);
    const Use *use =
        variable && program.findArray(root) ? &program.uses.at(program.begin(root)) : nullptr;
    const bool isPlain =
        use ? use->subscripts.empty() && !subscript && isNameableAbove(program, *use, loop) &&
                  (variable->getType()->isArrayType() || effects.isInvariant(variable, loop.body))
            : variable && variable->getType()->isPointerType() &&
                  effects.isInvariant(variable, loop.body);
    if (isPlain && seen.insert(variable).second)
      roots.emplace_back(root, mayBeRow);
  }
  std::string code;
  for (const auto &[root, mayBeRow] : roots) {
    const GlobalArray *array = program.findArray(root);
    const std::string name = variableOf(root)->getName().str();
    code += call("xmprt_require_whole",
                 {emitter.sharedSite(program.begin(root)), stringLiteral(name),
                  array ? emitter.pointerName(*array) : name, mayBeRow ? "1" : "0"}) +
            ";\n";
  }
  return code;
}

} // namespace penumbra
