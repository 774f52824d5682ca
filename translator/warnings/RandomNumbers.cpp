// -Wxmp-same-random: a divided loop draws from a generator that starts alike on
// every node. The blocks of an array then repeat one another.
#include "translator/check/FunctionBodies.h"
#include "translator/warnings/Rules.h"

#include "llvm/ADT/Sequence.h"

namespace penumbra {

using namespace clang;

static bool isOneOf(const Tokens &tokens, TokenIndex token,
                    std::initializer_list<StringRef> names) {
  return tokens[token].is(tok::identifier) && tokens[token + 1].is(tok::l_paren) &&
         llvm::is_contained(names, tokens[token].getIdentifierInfo()->getName()) &&
         !tokens.isInSystemHeader(token);
}

/// Whether a seed is known to be one for all nodes. It reads tokens, since functions of plain C are
/// not parsed.
static bool isSeededAlike(const Review &review) {
  const Program &program = review.program;
  std::map<TokenIndex, const CallExpr *> calls;
  for (const Stmt *node : program.index.all())
    if (const auto *call = dyn_cast<CallExpr>(node))
      calls[program.begin(call)] = call;
  bool isSeen = false;
  for (TokenIndex token = 1; token + 1 < program.tokens.size(); token++) {
    isSeen |= isOneOf(program.tokens, token, {"main"}); // or another file may hold the seed
    if (!isOneOf(program.tokens, token, {"srand", "srandom", "srand48", "seed48"}) ||
        program.tokens[token - 1].is(tok::kw_void))
      continue;
    isSeen = true;
    const auto call = calls.find(token);
    if (call == calls.end()
            ? !program.tokens.isWord(token + 2, "time") &&
                  !(program.tokens[token + 2].isLiteral() &&
                    program.tokens[token + 3].is(tok::r_paren))
            : program.nestAround(call->second) || review.flow.dependsOnNode(call->second))
      return false;
  }
  return isSeen;
}

/// Whether it calls the generator, or a function that does.
static bool draws(const Program &program, const CallExpr *call) {
  TokenRange range = bodyTokens(program, call->getDirectCallee());
  if (range.empty())
    range = {program.begin(call), program.begin(call) + 1};
  for (TokenIndex token = range.begin; token < range.end; token++)
    if (isOneOf(program.tokens, token, {"rand", "random", "drand48", "lrand48", "mrand48"}))
      return true;
  return false;
}

/// `rand_r(&seed)`, where the nodes set the seed alike, above the nest.
static bool drawsFromCommonState(const Review &review, const Nest &nest, const CallExpr *call) {
  if (!llvm::is_contained({"rand_r", "erand48"}, calleeName(call)) || call->getNumArgs() != 1)
    return false;
  const Expr *argument = call->getArg(0)->IgnoreParenImpCasts();
  const auto *address = dyn_cast<UnaryOperator>(argument);
  const VarDecl *state = variableOf(address ? address->getSubExpr() : argument);
  return review.isDeclaredOutside(state, nest.construct->body) && state->getInit() &&
         !state->getType()->isPointerType() && !review.flow.dependsOnNode(state) &&
         storesBelow(review.program, review.program.index.function(call)->getBody(), {state})
             .empty();
}

/// Whether the callee is a generator of the program's own, with `state = state * ...` or
/// `state ^= state << ...`, whose static state nothing else can seed.
static bool isUnseededGenerator(const Program &program, const CallExpr *call) {
  const Tokens &tokens = program.tokens;
  const TokenRange body = bodyTokens(program, call->getDirectCallee());
  for (TokenIndex step = body.begin; step + 4 < body.end && call->getNumArgs() == 0; step++) {
    const TokenIndex operand = step + (tokens[step + 2].is(tok::l_paren) ? 3 : 2);
    const auto isState = [&](TokenIndex token) {
      return tokens[token].is(tok::identifier) && !tokens.isInSystemHeader(token) &&
             tokens[token].getIdentifierInfo() == tokens[step].getIdentifierInfo();
    };
    if (!isState(step) || !tokens[step + 1].isOneOf(tok::equal, tok::caretequal) ||
        !((isState(operand) && tokens[operand + 1].isOneOf(tok::star, tok::lessless)) ||
          (tokens[operand + 1].is(tok::star) && isState(operand + 2))))
      continue;
    const auto all = llvm::seq<TokenIndex>(0, tokens.size());
    const TokenIndex declared = *llvm::find_if(all, isState);
    TokenIndex start = declared;
    while (start > 0 &&
           !tokens[start].isOneOf(tok::kw_static, tok::semi, tok::l_brace, tok::l_paren))
      start--;
    return tokens[start].is(tok::kw_static) &&
           llvm::none_of(all,
                         [&](TokenIndex token) {
                           return token != declared && !body.contains(token) && isState(token);
                         }) &&
           llvm::none_of(llvm::seq(body.begin, body.end), [&](TokenIndex token) {
             return tokens[token].isOneOf(tok::kw_if, tok::question); // a first call may seed it
           });
  }
  return false;
}

void warnAboutRandomNumbers(Review &review) {
  const Program &program = review.program;
  for (const auto &[at, nest] : program.nests)
    for (const Stmt *node : program.index.below(nest.construct->body))
      if (const auto *call = dyn_cast<CallExpr>(node);
          call &&
          (draws(program, call) || drawsFromCommonState(review, nest, call) ||
           isUnseededGenerator(program, call)) &&
          review.splitLevelAround(call)) {
        if (!draws(program, call) || isSeededAlike(review))
          review.diagnostics.warn(
              "xmp-same-random",
              {program.begin(call), "every node draws the same random numbers in this loop", "",
               std::pair(at, "compute each number from the loop's index, or give each node its own "
                             "seed, as in 'srand(seed + xmpc_node_num())'")});
        return; // one seed mends them all
      }
}

} // namespace penumbra
