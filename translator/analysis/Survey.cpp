#include "translator/analysis/Survey.h"

#include "translator/check/LoopShape.h"

namespace penumbra {

using namespace clang;

constexpr unsigned deepestCall = 8;

static bool isStencil(const Program &program, const Construct &construct) {
  if (construct.as<frontend::Loop>())
    return program.nests.at(construct.at()).on->isTemplate;
  const auto *task = construct.as<frontend::Task>();
  if (!task)
    return construct.as<frontend::Array>() != nullptr;
  const auto next = program.constructs.upper_bound(construct.at());
  return construct.space(task->on.name).isTemplate && !task->nocomm &&
         (next == program.constructs.end() || !construct.tokens.contains(next->first));
}

Survey::Survey(const Program &program, const Effects &effects)
    : program(program), effects(effects), calls(program, effects),
      pointers(program, calls, effects) {
  for (const auto &[at, construct] : program.constructs)
    if (isStencil(program, construct) && !footprintAround(at))
      footprints.emplace(at, footprintOf(program, effects, construct));
}

const Footprint *Survey::footprintAround(TokenIndex token) const {
  const auto after = footprints.upper_bound(token);
  const Footprint *last = after == footprints.begin() ? nullptr : &std::prev(after)->second;
  return last && last->construct->tokens.contains(token) ? last : nullptr;
}

const GlobalArray *Survey::identityOf(const GlobalArray &array) const {
  return identityOf(array, 0);
}

const GlobalArray *Survey::identityOf(const GlobalArray &array, unsigned depth) const {
  if (pointers.mayChangeUnseen(array))
    return nullptr;
  const auto *parameter = dyn_cast<ParmVarDecl>(array.declaration);
  if (!parameter || !effects.isImmutable(parameter) || depth > deepestCall)
    return &array;
  const auto *function = cast<FunctionDecl>(parameter->getDeclContext());
  const GlobalArray *common = nullptr;
  for (const CallExpr *call : calls.callsOf(function)) {
    const unsigned position = parameter->getFunctionScopeIndex();
    const Use *given = position < call->getNumArgs()
                           ? program.useAt(call->getArg(position)->IgnoreParenCasts())
                           : nullptr;
    if (!given || !given->subscripts.empty() || given->array->rank() != array.rank())
      return &array;
    // The callee could assign a pointer that is not the caller's own.
    const auto *variable = dyn_cast<VarDecl>(given->array->declaration);
    const bool staysTheSame =
        variable && (given->array->isArrayObject() || effects.isPrivate(variable) ||
                     llvm::none_of(calls.calledFrom(call), [&](const FunctionDecl *callee) {
                       return findStore(program, callee->getBody(), variable) != nullptr;
                     }));
    const GlobalArray *identity = staysTheSame ? identityOf(*given->array, depth + 1) : nullptr;
    if (!identity || (common && common != identity))
      return &array;
    common = identity;
  }
  return common && !calls.hasUnknownCallers(function) ? common : &array;
}

} // namespace penumbra
