// `:[...]` in the token stream. A last `[*]` makes it part of a declarator.
#include "translator/tokens/XmpSyntax.h"

#include "clang/Basic/IdentifierTable.h"

namespace penumbra {
namespace {

namespace tok = clang::tok;

constexpr const char *starRule = "the last codimension, and no other, must be '*'";

/// The bracket that the one at `close` closes.
TokenIndex startOfGroup(const Tokens &tokens, TokenIndex close) {
  int depth = 0;
  for (TokenIndex token = close;; token--) {
    depth += tokens[token].isOneOf(tok::r_paren, tok::r_square);
    depth -= tokens[token].isOneOf(tok::l_paren, tok::l_square);
    if (depth == 0 || token == 0)
      return token;
  }
}

/// The first token of the `a[i].m` or `(a)[i]` that ends before `colon`.
TokenIndex startOfObject(const Tokens &tokens, TokenIndex colon) {
  for (TokenIndex token = colon; token > 0;) {
    const clang::Token &last = tokens[--token];
    if (last.isOneOf(tok::r_square, tok::r_paren))
      token = startOfGroup(tokens, token);
    const tok::TokenKind before = token > 0 ? tokens[token - 1].getKind() : tok::eof;
    if (last.is(tok::r_square))
      continue;
    if (last.is(tok::identifier) && (before == tok::period || before == tok::arrow))
      token--;
    else if (last.is(tok::identifier) || (last.is(tok::r_paren) && before != tok::identifier))
      return token;
    else
      break;
  }
  reject(colon, "an image selector must follow a coarray, or an element or section of one");
}

bool isStar(const Tokens &tokens, TokenRange item) {
  while (tokens[item.begin].is(tok::kw_restrict))
    item.begin++;
  return item.end == item.begin + 1 && tokens[item.begin].is(tok::star);
}

bool isTriplet(const Tokens &tokens, TokenRange item) {
  int questions = 0;
  for (TokenIndex token = item.begin; token < item.end; token = tokens.endOfGroup(token)) {
    questions += tokens[token].is(tok::question);
    questions -= tokens[token].isOneOf(tok::colon, tok::coloncolon) &&
                 tokens[token + 1].isNot(tok::l_square);
    if (questions < 0)
      return true;
  }
  return false;
}

SelectorSyntax readSelector(const Tokens &tokens, TokenIndex colon) {
  SelectorSyntax selector{{colon, colon + 1}, {}};
  for (TokenIndex &end = selector.tokens.end; tokens[end].is(tok::l_square);) {
    const TokenIndex open = std::exchange(end, tokens.endOfGroup(end));
    if (end <= open + 2 || tokens[end - 1].isNot(tok::r_square))
      reject(open, "expected an expression between '[' and ']'");
    if (isTriplet(tokens, selector.items.emplace_back(TokenRange{open + 1, end - 1})))
      reject(open + 1, "a cosubscript names one image, and cannot be a section");
  }
  return selector;
}

void addCodimensions(const Tokens &tokens, SelectorSyntax declared, XmpSyntax &syntax) {
  const TokenIndex colon = declared.tokens.begin;
  TokenIndex name = colon;
  while (name > 0 && tokens[name].isNot(tok::identifier))
    name = (tokens[name].is(tok::r_square) ? std::max(startOfGroup(tokens, name), 1U) : name) - 1;
  syntax.coarrayNames.insert(tokens.spelling(name));
  ignoreQualifiers(tokens, name + 1, syntax);
  ignoreQualifiers(tokens, colon + 1, syntax);
  declared.items.pop_back();
  syntax.codimensions[colon] = std::move(declared);
}

} // namespace

void ignoreQualifiers(const Tokens &tokens, TokenIndex token, XmpSyntax &syntax) {
  for (; tokens[token].is(tok::l_square); token = tokens.endOfGroup(token))
    if (tokens[token + 1].is(tok::kw_restrict))
      syntax.ignoredQualifiers.insert(token + 1);
}

void addSelector(const Tokens &tokens, TokenIndex colon, bool isAtFileScope, XmpSyntax &syntax) {
  SelectorSyntax selector = readSelector(tokens, colon);
  for (const TokenRange item : llvm::drop_end(selector.items))
    if (isStar(tokens, item))
      reject(item.begin, starRule);
  if (isStar(tokens, selector.items.back())) {
    if (!isAtFileScope)
      reject(colon, "a coarray must be declared at file scope, and not in a block, a parameter "
                    "list or a struct");
    return addCodimensions(tokens, std::move(selector), syntax);
  }
  const TokenIndex object = startOfObject(tokens, colon);
  if (isAtFileScope && object > 0 && tokens[object - 1].is(tok::equal))
    reject(colon, "a coindexed reference is not a constant");
  if (isAtFileScope)
    reject(selector.items.back().begin, starRule);
  syntax.selectors[object] = std::move(selector);
}

} // namespace penumbra
