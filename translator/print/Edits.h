// What lowering wants changed, token by token. Nothing is printed until all of it is known.
//
// A newline in an edit starts a new line of generated code, which keeps the user's line number.
#pragma once

#include "translator/tokens/Tokens.h"

namespace penumbra {

struct Edit {
  std::string before, after;
  std::optional<std::string> replacement;
};

class Edits {
public:
  void replace(TokenIndex token, std::string text) { edits[token].replacement = std::move(text); }

  /// Drops the range, with the edits inside it.
  void replace(TokenRange range, std::string text) {
    for (TokenIndex token = range.begin; token < range.end; token++)
      edits[token] = {{}, {}, std::string()};
    replace(range.begin, std::move(text));
  }

  /// Later calls go further out, so lower inner constructs first.
  void prepend(TokenIndex token, const std::string &text) { edits[token].before.insert(0, text); }
  void append(TokenIndex token, const std::string &text) { edits[token].after += text; }
  void appendInnermost(TokenIndex token, const std::string &text) {
    edits[token].after.insert(0, text);
  }
  void wrap(TokenRange range, const std::string &before, const std::string &after) {
    prepend(range.begin, before);
    append(range.end - 1, after);
  }

  const Edit *find(TokenIndex token) const {
    const auto found = edits.find(token);
    return found == edits.end() ? nullptr : &found->second;
  }

  bool touches(TokenRange range) const {
    const auto found = edits.lower_bound(range.begin);
    return found != edits.end() && found->first < range.end;
  }

  const std::map<TokenIndex, Edit> &all() const { return edits; }

private:
  std::map<TokenIndex, Edit> edits;
};

} // namespace penumbra
