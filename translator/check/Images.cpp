// What images do to each other besides puts and gets: coarray on, image, post, wait, lock, unlock,
// the sync calls and the atomic operations.
#include "translator/check/Check.h"
#include "translator/check/Coarrays.h"
#include "translator/check/Selections.h"

#include "llvm/ADT/StringSwitch.h"

namespace penumbra {
namespace {

using namespace clang;

constexpr AtomicFunction atomicFunctions[] = {
    {"xmp_atomic_define", "XMPRT_ATOMIC_SWAP", 2, 0, false},
    {"xmp_atomic_ref", "XMPRT_ATOMIC_LOAD", 2, 1, false},
    {"xmp_atomic_fetch_add", "XMPRT_ATOMIC_ADD"},
    {"xmp_atomic_fetch_and", "XMPRT_ATOMIC_AND"},
    {"xmp_atomic_fetch_or", "XMPRT_ATOMIC_OR"},
    {"xmp_atomic_fetch_xor", "XMPRT_ATOMIC_XOR"},
    {"xmp_atomic_swap", "XMPRT_ATOMIC_SWAP"},
    {"xmp_atomic_cas", "XMPRT_ATOMIC_COMPARE_SWAP", 3},
};

/// Zero if the function is no sync call.
unsigned syncArguments(StringRef function) {
  return llvm::StringSwitch<unsigned>(function)
      .Cases("xmp_sync_memory", "xmp_sync_all", "xmp_sync_images_all", 1)
      .Case("xmp_sync_image", 2)
      .Case("xmp_sync_images", 3)
      .Default(0);
}

/// Without xmp.h, nobody else would count them.
void requireArguments(const Program &program, const CallExpr *call, unsigned count) {
  if (call->getNumArgs() != count)
    reject(program.begin(call), "{0} takes {1}, but is given {2}", calleeName(call),
           counted(count, "argument"), call->getNumArgs());
}

/// Whether `operand` is one element of a coarray. If so, it stands for that and not for its value.
bool takeElement(Program &program, const Expr *operand) {
  if (!coarrayUnder(program, operand) || hasSection(program, operand) ||
      operand->refersToBitField() || operand->getType().isConstQualified())
    return false;
  if (const auto found = program.coindexed.find(operand); found != program.coindexed.end())
    found->second.isValue = false;
  return true;
}

void checkAtomic(Program &program, const CallExpr *call, const AtomicFunction &function) {
  requireArguments(program, call, function.arguments);
  const Expr *atom = call->getArg(function.atom)->IgnoreParenImpCasts();
  const auto *type = atom->getType()->getAs<BuiltinType>();
  const bool isSuited =
      type && (type->getKind() == BuiltinType::Int ||
               (function.returnsValue &&
                llvm::is_contained({BuiltinType::UInt, BuiltinType::Long, BuiltinType::ULong,
                                    BuiltinType::LongLong, BuiltinType::ULongLong},
                                   type->getKind())));
  if (!isSuited || !takeElement(program, atom))
    reject(program.begin(atom), "the atom of {0} must be one {1} of a coarray, which '{2}' is not",
           function.name, function.returnsValue ? "'int', 'long' or 'long long'" : "'int'",
           program.spell(atom));
  if (function.atom > 0 && !call->getArg(0)->IgnoreImpCasts()->getType()->isPointerType() &&
      !call->getArg(0)->IgnoreImpCasts()->getType()->isArrayType())
    reject(program.begin(call->getArg(0)), "{0} needs the address of its result", function.name);
}

/// Whether the reference is known to take more than one node along `axis`, or takes all that there
/// are. Any other count is left to the runtime.
bool selectsSeveral(const Program &program, const Construct &construct,
                    const frontend::Reference &reference, unsigned axis, Constant size) {
  if (!reference.subscripts)
    return size != 1;
  const frontend::Subscript &subscript = reference.subscripts->items[axis];
  if (subscript.kind != frontend::Subscript::Kind::Triplet)
    return false;
  if (!subscript.bound)
    return !subscript.first && !subscript.step && size != 1;
  const Constant bound = program.constant(construct.operand(*subscript.bound));
  if (reference.subscripts->notation == frontend::Notation::Square)
    return bound > 1;
  const Constant first =
      subscript.first ? program.constant(construct.operand(*subscript.first)) : 1;
  return first && !subscript.step && bound > first;
}

void requireResult(const Program &program, const Expr *variable) {
  if (variable->isModifiableLvalue(program.context) != Expr::MLV_Valid ||
      !variable->getType()->isIntegerType() || coindexedAt(program, variable))
    reject(program.begin(variable), "expected an integer variable of this image, not '{0}'",
           program.spell(variable));
}

} // namespace

bool isSyncCall(const CallExpr *call) { return syncArguments(calleeName(call)) > 0; }

const AtomicFunction *atomicFunctionOf(const CallExpr *call) {
  const AtomicFunction *found = llvm::find_if(
      atomicFunctions, [&](const AtomicFunction &each) { return each.name == calleeName(call); });
  return found == std::end(atomicFunctions) ? nullptr : found;
}

void checkImageCalls(Program &program, Diagnostics &diagnostics) {
  for (const Stmt *node : program.index.all())
    if (const auto *call = dyn_cast<CallExpr>(node))
      diagnostics.attempt([&] {
        if (const AtomicFunction *function = atomicFunctionOf(call))
          checkAtomic(program, call, *function);
        else if (isSyncCall(call))
          requireArguments(program, call, syncArguments(calleeName(call)));
      });
}

void DirectiveChecker::check(const frontend::CoarrayOn &mapping) {
  requireNodes(mapping.nodes);
  for (const frontend::Name &name : mapping.names) {
    const auto found = program.coarrays.find(variableOf(construct.operands.at(name.token)));
    if (found == program.coarrays.end())
      reject(at(name), "'{0}' is not a coarray", name.text);
    if (const Construct *earlier = std::exchange(found->second.mappedBy, &construct))
      throw Mistake{at(name), formatted("'{0}' is mapped to a node array already", name.text), "",
                    std::pair(earlier->at(), "by this directive")};
  }
}

void DirectiveChecker::check(const frontend::Image &image) {
  requireNodes(image.nodes);
  const auto *call = dyn_cast<CallExpr>(construct.body);
  if (!call || !isSyncCall(call))
    reject(construct.at(), "'image' must be followed by a call of an xmp_sync_* function");
}

void DirectiveChecker::check(const frontend::Signal &signal) {
  if (!signal.node)
    return;
  const IndexSpace &nodes = requireNodes(signal.node->name);
  reference(*signal.node);
  for (const auto &[axis, dimension] : llvm::enumerate(nodes.dimensions))
    if (selectsSeveral(program, construct, *signal.node, axis, dimension.size))
      reject(at(signal.node->name), "'{0}' must name exactly one node",
             construct.parsed->directive.name);
  integer(signal.tag);
  const Expr *tag = signal.tag ? construct.operand(*signal.tag) : nullptr;
  if (tag && program.context.getTypeSize(tag->getType()) >
                 program.context.getTypeSize(program.context.IntTy))
    reject(at(*signal.tag), "a tag must be an 'int', but '{0}' has type '{1}'", program.spell(tag),
           program.spell(tag->getType()));
}

void DirectiveChecker::check(const frontend::Lock &lock) {
  const Expr *operand = construct.operand(lock.lock)->IgnoreParenImpCasts();
  const RecordDecl *type = operand->getType()->getAsRecordDecl();
  if (!type || type->getName() != "xmp_lock" || !takeElement(program, operand))
    reject(at(lock.lock), "'{0}' needs one 'xmp_lock_t' of a coarray, which '{1}' is not",
           construct.parsed->directive.name, program.spell(operand));
  for (const std::optional<frontend::Expr> &result : {lock.acquired, lock.status}) {
    if (!result)
      continue;
    const Expr *variable = construct.operand(*result);
    requireResult(program, variable);
    if (variableOf(variable))
      program.objectNames.insert(variable->IgnoreParens());
  }
}

} // namespace penumbra
