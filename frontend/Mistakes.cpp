#include "frontend/Mistakes.h"

#include <llvm/ADT/StringRef.h>

namespace penumbra::frontend {
namespace {

std::string nearest(llvm::StringRef word, const std::vector<std::string_view> &choices) {
  std::string best;
  size_t limit = (word.size() + 2) / 3;
  for (std::string_view choice : choices) {
    const unsigned distance = word.edit_distance_insensitive(choice, true, limit);
    if (distance < limit || (distance == limit && best.empty())) {
      best = choice;
      limit = distance;
    }
  }
  return best;
}

} // namespace

void fail(unsigned token, std::string message, std::string replacement) {
  throw Error{token, std::move(message), std::move(replacement)};
}

void failMisspelt(const Name &word, std::string message,
                  const std::vector<std::string_view> &choices) {
  std::string suggestion = nearest(word.text, choices);
  if (!suggestion.empty())
    message += "; did you mean '" + suggestion + "'?";
  fail(word.token, std::move(message), std::move(suggestion));
}

std::string lowerCase(std::string_view text) { return llvm::StringRef(text).lower(); }

} // namespace penumbra::frontend
