#include "translator/analysis/FileAnalysis.h"

#include "translator/analysis/Definitions.h"
#include "translator/analysis/Dependences.h"

namespace penumbra {

using namespace clang;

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

FileAnalysis::FileAnalysis(const Program &program, const Effects &effects)
    : program(program), effects(effects), calls(effects.calls()), pointers(effects.pointers()) {
  for (const auto &[at, construct] : program.constructs)
    if (isStencil(program, construct) && !footprintAround(at))
      footprints.emplace(at, footprintOf(program, effects, construct));
  for (const FunctionDecl *function : calls.defined()) {
    if (program.index.contains<LabelStmt>(function->getBody()))
      withLabels.insert(function);
    for (const DeclRefExpr *read : readsBelow(program, function->getBody()))
      if (const Footprint *around = footprintAround(program.begin(read));
          effects.isPrivate(variableOf(read)) &&
          !(around && isSetBefore(program, read, around->construct->tokens)))
        openReads[variableOf(read)].push_back(read);
  }
}

bool FileAnalysis::isLiveAfter(const Construct &stencil, const VarDecl *variable) const {
  const auto found = openReads.find(variable);
  const bool hasLabels = withLabels.contains(program.index.function(stencil.marker));
  return found != openReads.end() && llvm::any_of(found->second, [&](const Expr *read) {
           return !stencil.tokens.contains(program.begin(read)) &&
                  (hasLabels ||
                   !isSetBefore(program, read, {0, program.tokens.size()}, stencil.tokens));
         });
}

bool FileAnalysis::isScratch(const Construct &stencil, const VarDecl *variable) const {
  const auto isReadFirst = [&](const Expr *read) {
    return variableOf(read) == variable && !isSetBefore(program, read, stencil.tokens);
  };
  return !(stencil.as<frontend::Loop>() &&
           carriesScalar(program, cast<ForStmt>(stencil.body), variable)) &&
         !isLiveAfter(stencil, variable) &&
         llvm::none_of(readsBelow(program, stencil.body), isReadFirst);
}

const Footprint *FileAnalysis::footprintAround(TokenIndex token) const {
  const auto after = footprints.upper_bound(token);
  const Footprint *last = after == footprints.begin() ? nullptr : &std::prev(after)->second;
  return last && last->construct->tokens.contains(token) ? last : nullptr;
}

} // namespace penumbra
