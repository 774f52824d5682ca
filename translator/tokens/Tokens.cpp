#include "translator/tokens/Tokens.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"

namespace penumbra {

namespace tok = clang::tok;

std::string Tokens::spelling(TokenIndex token) const {
  return preprocessor.getSpelling(stream[token]);
}

bool Tokens::isWord(TokenIndex token, llvm::StringRef word) const {
  return stream[token].is(tok::identifier) && stream[token].getIdentifierInfo()->getName() == word;
}

bool Tokens::isInSystemHeader(TokenIndex token) const {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  return sources.isInSystemHeader(sources.getExpansionLoc(stream[token].getLocation()));
}

std::string Tokens::headerName(clang::FileEntryRef file) const {
  llvm::SmallString<256> path = file.getName();
  preprocessor.getFileManager().makeAbsolutePath(path);
  return (path.str().contains('"') ? "<" + path + ">" : "\"" + path + "\"").str();
}

TokenIndex Tokens::indexOf(clang::SourceLocation location) const {
  return indexByLocation.lookup(location);
}

TokenRange Tokens::rangeOf(clang::SourceRange range) const {
  return {indexOf(range.getBegin()), indexOf(range.getEnd()) + 1};
}

const Pragma *Tokens::pragmaAt(TokenIndex token) const {
  if (stream[token].isNot(tok::unknown))
    return nullptr;
  const auto found = pragmas.find(token);
  return found == pragmas.end() ? nullptr : &found->second;
}

TokenIndex Tokens::skipPragmas(TokenIndex token) const {
  const Pragma *pragma = pragmaAt(token);
  return pragma ? pragma->next : token;
}

std::vector<const Pragma *> Tokens::pragmasAbove(TokenIndex token) const {
  std::vector<const Pragma *> above;
  for (auto it = std::make_reverse_iterator(pragmas.lower_bound(token));
       it != pragmas.rend() && it->second.tokens.end == token; ++it) {
    above.push_back(&it->second);
    token = it->first;
  }
  std::reverse(above.begin(), above.end());
  return above;
}

TokenIndex Tokens::endOfGroup(TokenIndex open) const {
  int depth = 0;
  TokenIndex token = open;
  do {
    if (stream[token].is(tok::eof))
      break;
    depth += stream[token].isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
    depth -= stream[token].isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
    token++;
  } while (depth > 0);
  return token;
}

/// One past the next `last` outside brackets. A stray closing bracket ends the search.
static TokenIndex endAt(const Tokens &tokens, TokenIndex token, tok::TokenKind last) {
  while (!tokens[token].isOneOf(last, tok::eof, tok::r_brace, tok::r_paren, tok::r_square))
    token = tokens.endOfGroup(token);
  return token + tokens[token].is(last);
}

TokenIndex Tokens::endOfStatement(TokenIndex token) const {
  std::vector<tok::TokenKind> open; // `if` and `do`, which may go on after their body
  while (true) {
    token = skipPragmas(token);
    const clang::Token &first = stream[token];
    if (first.isOneOf(tok::kw_if, tok::kw_do))
      open.push_back(first.getKind());
    if (first.isOneOf(tok::kw_if, tok::kw_for, tok::kw_while, tok::kw_switch)) {
      token = endOfGroup(token + 1);
    } else if (first.is(tok::kw_do)) {
      token++;
    } else if (first.isOneOf(tok::kw_case, tok::kw_default) ||
               (first.is(tok::identifier) && stream[token + 1].is(tok::colon))) {
      token = endAt(*this, token, tok::colon);
    } else {
      token = first.is(tok::l_brace) ? endOfGroup(token) : endAt(*this, token, tok::semi);
      for (; !open.empty() && !(open.back() == tok::kw_if && stream[token].is(tok::kw_else));
           open.pop_back())
        if (open.back() == tok::kw_do)
          token = endAt(*this, token, tok::semi);
      if (open.empty())
        return token;
      open.pop_back();
      token++;
    }
  }
}

} // namespace penumbra
