// -Wxmp-global-size: plain C is given a global array and the size of all of it, as in
// `memset(u, 0, sizeof u)` or `mean(u, N)`. The pointer is to this node's part alone.
#include "translator/check/FunctionBodies.h"
#include "translator/warnings/Rules.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {
namespace {

using namespace clang;

bool takesBytes(const CallExpr *call) {
  return llvm::is_contained(
      {"memset", "memcpy", "memmove", "memcmp", "bzero", "fread", "fwrite", "read", "write"},
      calleeName(call));
}

bool isGivenSizeof(const Program &program, const CallExpr *call, const GlobalArray &array) {
  return array.isArrayObject() && llvm::any_of(call->arguments(), [&](const Expr *argument) {
           const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(argument->IgnoreParenCasts());
           return size && !size->isArgumentType() &&
                  program.findArray(size->getArgumentExpr()) == &array;
         });
}

/// The parameter, if the file shows that it gets no `align`, in this function or a further one.
const ParmVarDecl *plainParameter(const Program &program, const CallExpr *call, unsigned position) {
  const FunctionDecl *callee = call->getDirectCallee();
  if (!callee || !callee->isDefined(callee) || position >= callee->getNumParams())
    return nullptr;
  const ParmVarDecl *parameter = callee->getParamDecl(position);
  const TokenRange body = bodyTokens(program, callee);
  bool isSubscripted = false;
  for (const TokenIndex token : llvm::seq(body.begin, body.end))
    if (program.tokens.isWord(token, parameter->getName())) {
      if (program.tokens[token + 1].isNot(tok::l_square))
        return nullptr;
      isSubscripted = true;
    }
  // One that asks about its node may work out which part it has.
  return isSubscripted && !program.arraysByDeclaration.contains(parameter) &&
                 llvm::none_of(llvm::seq(body.begin, body.end),
                               [&](TokenIndex token) {
                                 const StringRef word =
                                     program.tokens[token].is(tok::identifier)
                                         ? program.tokens[token].getIdentifierInfo()->getName()
                                         : "";
                                 return word.starts_with("xmp") || word.starts_with("MPI_");
                               })
             ? parameter
             : nullptr;
}

/// Whether the call's integers are the array's extents or its count of elements, and nothing else;
/// or there are none, and the parameter is declared with the extents.
bool isGivenExtents(const Program &program, const CallExpr *call, const ParmVarDecl &parameter,
                    const GlobalArray &array) {
  Constant count = 1;
  for (const GlobalArray::Dimension &dimension : array.dimensions)
    count = count && dimension.extent ? llvm::checkedMul(*count, *dimension.extent) : std::nullopt;
  const auto isExtent = [&](const Expr *size) {
    if (const Constant value = program.constant(size))
      return llvm::any_of(array.dimensions, [&](const GlobalArray::Dimension &dimension) {
        return dimension.extent == value;
      });
    return variableOf(size) && sizesTemplate(program, *array.with, variableOf(size)->getName());
  };
  unsigned extents = 0;
  for (const Expr *argument : call->arguments())
    if (argument->getType()->isIntegerType()) {
      const bool isCount = count && program.constant(argument) == count;
      if (!isCount && !isExtent(argument))
        return false;
      extents += isCount ? array.rank() : 1;
    }
  const ConstantArrayType *written =
      program.context.getAsConstantArrayType(parameter.getOriginalType());
  return extents >= array.rank() ||
         (extents == 0 && written && array.dimensions.front().extent == written->getSExtSize());
}

bool isDivided(const GlobalArray &array) {
  return array.with->onto &&
         llvm::any_of(array.with->onto->dimensions,
                      [](const IndexSpace::Dimension &nodes) { return nodes.size != 1; }) &&
         llvm::any_of(llvm::seq(array.rank()), [&](unsigned dimension) {
           return array.isDistributed(dimension) && !array.dimensions[dimension].hasFullShadow;
         });
}

void judge(Review &review, const CallExpr *call) {
  const Program &program = review.program;
  for (const auto &[position, argument] : llvm::enumerate(call->arguments())) {
    const GlobalArray *array = program.findArray(argument->IgnoreParenCasts());
    if (!array)
      continue;
    if (takesBytes(call) && isGivenSizeof(program, call, *array))
      return review.diagnostics.warn(
          "xmp-global-size",
          {program.begin(argument),
           formatted("'{0}' points at this node's part of the array, but 'sizeof {0}' is the size "
                     "of all of it; use a 'loop' or 'array'",
                     array->name())});
    if (const ParmVarDecl *parameter = plainParameter(program, call, position);
        parameter && isDivided(*array) && isGivenExtents(program, call, *parameter, *array) &&
        review.isFirst(nullptr, call->getDirectCallee()))
      return review.diagnostics.warn(
          "xmp-global-size",
          {program.begin(argument),
           formatted("'{0}' gets only this node's part of '{1}', but the size of all of it",
                     calleeName(call), array->name()),
           "",
           std::pair(program.tokens.indexOf(parameter->getLocation()),
                     formatted("align '{0}' with '{1}' and use a 'loop', or pass a copy made by "
                               "'gmove'",
                               parameter->getName(), array->with->name))});
  }
}

} // namespace

void warnAboutGlobalSizes(Review &review) {
  for (const Stmt *node : review.program.index.all())
    if (const auto *call = dyn_cast<CallExpr>(node))
      judge(review, call);
}

} // namespace penumbra
