// Feeds Clang's tokens to the generated parser, and words its complaints.
#include "frontend/Parse.h"

#include "frontend/Tree.h"

#include <fmt/core.h>

#include <unordered_map>

namespace penumbra::frontend {
namespace {

constexpr unsigned maxTokens = 20000;
constexpr unsigned maxNesting = 128; // the parser recurses

/// The spelling that the grammar knows: keywords in lower case, and no digraphs.
std::string canonical(const Token &token) {
  static const std::unordered_map<std::string, std::string> digraphs = {
      {"<:", "["}, {":>", "]"}, {"<%", "{"}, {"%>", "}"}};
  if (token.isWord)
    return lowerCase(token.spelling);
  const auto digraph = digraphs.find(token.spelling);
  return digraph == digraphs.end() ? token.spelling : digraph->second;
}

void checkSize(const std::vector<Token> &tokens) {
  if (tokens.size() > maxTokens)
    fail(0, fmt::format("the directive has {} tokens; the limit is {}", tokens.size(), maxTokens));
  std::string open; // brackets, and each '?' that waits for its ':'
  for (unsigned at = 0; at < tokens.size(); ++at) {
    const std::string text = canonical(tokens[at]);
    const char innermost = open.empty() ? '\0' : open.back();
    if (text == "(" || text == "[" || text == "{" || text == "?")
      open += text;
    else if (innermost == '?' ? text == ":"
                              : innermost && (text == ")" || text == "]" || text == "}"))
      open.pop_back();
    if (open.size() > maxNesting)
      fail(at, fmt::format("the directive is nested more than {} deep", maxNesting));
  }
}

std::string unquoted(const std::string &literal) { return literal.substr(1, literal.size() - 2); }

/// The grammar's own literals are the table of keywords and punctuation.
std::unordered_map<std::string, size_t> literalTypes() {
  const Grammar parser(nullptr);
  const antlr4::dfa::Vocabulary &vocabulary = parser.getVocabulary();
  std::unordered_map<std::string, size_t> types;
  for (size_t type = 1; type <= vocabulary.getMaxTokenType(); ++type)
    if (const std::string literal(vocabulary.getLiteralName(type)); !literal.empty())
      types.emplace(unquoted(literal), type);
  return types;
}

std::vector<std::unique_ptr<antlr4::Token>> classify(const std::vector<Token> &tokens) {
  static const std::unordered_map<std::string, size_t> literals = literalTypes();
  std::vector<std::unique_ptr<antlr4::Token>> classified;
  for (const Token &token : tokens) {
    size_t type = token.isWord ? Grammar::Word : Grammar::Other;
    if (const auto literal = literals.find(canonical(token)); literal != literals.end())
      type = literal->second;
    if (token.spelling == ":" && &token != &tokens.back() && canonical((&token)[1]) == "[")
      type = Grammar::Selector;
    classified.push_back(std::make_unique<antlr4::CommonToken>(type, token.spelling));
  }
  classified.push_back(std::make_unique<antlr4::CommonToken>(antlr4::Token::EOF, "end"));
  return classified;
}

/// What a rule wants, where it has a choice of first tokens and finds none of them.
std::string_view phraseFor(size_t rule) {
  switch (rule) {
  case Grammar::RuleDirective:
  case Grammar::RuleName:
    return "a name";
  case Grammar::RuleAttribute:
    return "'nodes', 'template', 'distribute', 'align' or 'shadow'";
  case Grammar::RuleSource:
    return "'*' or a node array";
  case Grammar::RuleOperation:
    return "a reduction kind";
  case Grammar::RuleFormat:
    return "'block', 'cyclic', 'gblock' or '*'";
  case Grammar::RuleFormats:
  case Grammar::RuleSubscripts:
  case Grammar::RuleShadowWidths:
    return "'[' or '('";
  default:
    return "an expression";
  }
}

/// Stops at the first token that does not fit, and says what was expected there.
class FailInEnglish : public antlr4::DefaultErrorStrategy {
public:
  FailInEnglish(const std::vector<Token> &tokens, const DirectiveRule &rule)
      : tokens(tokens), rule(rule) {}

  void sync(antlr4::Parser * /*parser*/) override {}

  void reportError(antlr4::Parser *parser, const antlr4::RecognitionException &error) override {
    checkEarlierClauses(*parser);
    const unsigned at = error.getOffendingToken()->getTokenIndex();
    fail(at, expected(phraseFor(parser->getContext()->getRuleIndex()), at));
  }

  antlr4::Token *recoverInline(antlr4::Parser *parser) override {
    checkEarlierClauses(*parser);
    const unsigned at = parser->getCurrentToken()->getTokenIndex();
    const size_t current = parser->getContext()->getRuleIndex();
    if (current == Grammar::RuleDirective)
      failAtLeftover(at);
    if (current == Grammar::RuleSeparator)
      fail(at, expected("'::'", at));
    const antlr4::misc::IntervalSet wanted = parser->getExpectedTokens();
    if (wanted.size() != 1)
      fail(at, expected(phraseFor(current), at));
    const std::string literal(parser->getVocabulary().getLiteralName(wanted.getMinElement()));
    if (at < tokens.size() && tokens[at].isWord && literal.size() > std::strlen("'('"))
      failMisspelt({tokens[at].spelling, at}, expected(literal, at), {unquoted(literal)});
    fail(at, expected(literal, at));
  }

private:
  std::string expected(std::string_view what, unsigned at) const {
    return fmt::format("expected {} after '{}'", what, tokens[at - 1].spelling);
  }

  [[noreturn]] void failAtLeftover(unsigned at) const {
    if (tokens[at].isWord)
      checkAllowed(rule, {tokens[at].spelling, at});
    fail(at,
         fmt::format("unexpected '{}' after '{}'", tokens[at].spelling, tokens[at - 1].spelling));
  }

  /// In `barrier in p` the mistake is `in`, although the parser stops at `p`.
  void checkEarlierClauses(antlr4::Parser &parser) const {
    antlr4::tree::ParseTree *root = parser.getContext();
    while (root->parent)
      root = root->parent;
    for (const Tree *clause : dynamic_cast<Grammar::DirectiveContext &>(*root).clause())
      checkAllowed(rule, firstWord(clause));
  }

  const std::vector<Token> &tokens;
  const DirectiveRule &rule;
};

Directive parse(const std::vector<Token> &tokens) {
  if (tokens.empty() || !tokens.front().isWord)
    fail(0, "expected the name of a directive after 'xmp'");
  const Name keyword{tokens.front().spelling, 0};
  const DirectiveRule &rule = ruleFor(keyword);
  checkSize(tokens);

  antlr4::ListTokenSource source(classify(tokens));
  antlr4::CommonTokenStream stream(&source);
  Grammar parser(&stream);
  parser.setErrorHandler(std::make_shared<FailInEnglish>(tokens, rule));
  Grammar::DirectiveContext *tree = parser.directive();

  if (tree->construct())
    return readConstruct(tree, rule);
  return {std::string(rule.name), false,
          tree->declaration() ? readDeclaration(tree->declaration(), tokens)
                              : readCombination(tree->combination(), tokens)};
}

} // namespace

std::variant<Directive, Error> parseDirective(const std::vector<Token> &tokens) {
  try {
    return parse(tokens);
  } catch (const Error &error) {
    return error;
  }
}

} // namespace penumbra::frontend
