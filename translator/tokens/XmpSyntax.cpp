#include "translator/tokens/XmpSyntax.h"

#include "frontend/Parse.h"
#include "translator/tokens/Operands.h"

#include "clang/Basic/IdentifierTable.h"
#include "llvm/ADT/StringMap.h"

namespace penumbra {
namespace {

namespace tok = clang::tok;

constexpr unsigned maxNesting = 256;

frontend::Directive parse(const Tokens &tokens, const Pragma &pragma) {
  const TokenIndex first = pragma.tokens.begin + 1;
  std::vector<frontend::Token> words;
  for (TokenIndex token = first; token < pragma.tokens.end; token++)
    words.push_back({tokens.spelling(token), tokens[token].getIdentifierInfo() != nullptr});
  auto result = frontend::parseDirective(words);
  if (const auto *error = std::get_if<frontend::Error>(&result))
    throw Mistake{std::min(first + error->token, pragma.tokens.end - 1), error->message,
                  error->replacement};
  return std::get<frontend::Directive>(std::move(result));
}

/// One walk over the stream with a stack of open brackets.
class Scanner {
public:
  Scanner(const Tokens &tokens, XmpSyntax &syntax) : tokens(tokens), syntax(syntax) {}

  void scan(TokenIndex token) {
    if (tokens[token].isOneOf(tok::l_brace, tok::semi))
      unbracedDepth = 0;
    switch (tokens[token].getKind()) {
    case tok::l_paren:
    case tok::l_square:
    case tok::l_brace:
      open.push_back({token, {}, 0, {}});
      break;
    case tok::r_paren:
    case tok::r_square:
    case tok::r_brace:
      close(token);
      break;
    case tok::question:
      open.back().pendingQuestions++;
      break;
    case tok::colon:
      colon(token);
      break;
    case tok::coloncolon:
      colon(token);
      colon(token);
      break;
    case tok::identifier:
      identifier(token);
      break;
    default:
      break;
    }
  }

  void place(ParsedDirective &parsed) {
    const TokenIndex at = parsed.placeholder(), next = tokens.skipPragmas(at);
    const std::string &name = parsed.directive.name;
    const auto *declarations = parsed.as<frontend::Declarations>();
    unbracedDepth = parsed.governsStatement() ? unbracedDepth + 1 : 0;
    if (open.size() + unbracedDepth > maxNesting)
      reject(at, "'{0}' is nested more than {1} deep", name, maxNesting);
    if (isInside(tok::l_paren) || isInside(tok::l_square))
      reject(at, "'{0}' cannot stand inside an expression or a declaration", name);
    const bool namesCoarrays =
        parsed.as<frontend::CoarrayList>() || parsed.as<frontend::CoarrayOn>();
    if (namesCoarrays && (!isAtFileScope() || tokens[next].is(tok::l_brace)))
      reject(at, "'coarray' must stand at file scope, the only scope that has coarrays");
    if (isAtFileScope() && !declarations && !namesCoarrays)
      reject(at, "'{0}' is executable and must be inside a function", name);
    if (parsed.as<frontend::Loop>() && tokens[next].isNot(tok::kw_for))
      reject(at, "'loop' must be followed by a 'for' statement");
    if (parsed.governsStatement() &&
        tokens[parsed.pragma->tokens.end].isOneOf(tok::r_brace, tok::eof))
      reject(at, "'{0}' must be followed by a statement", name);
    if (isAtFileScope() && tokens[next].is(tok::l_brace))
      parsed.functionBody = next;
    parsed.isAtFileScope = isAtFileScope() && !parsed.functionBody;
    if (declarations)
      declare(*declarations);
    for (const OperandSpan &operand : operandsOf(parsed.directive))
      findSelectors(parsed.tokens(operand.span));
  }

private:
  struct Bracket {
    TokenIndex token;
    std::vector<TokenIndex> colons;
    unsigned pendingQuestions;
    llvm::StringMap<bool> isNodesOrTemplate; // for the names that directives declared inside
  };

  bool isAtFileScope() const { return open.size() == 1; }
  bool isInside(tok::TokenKind kind) const {
    return !isAtFileScope() && tokens[open.back().token].is(kind);
  }

  void findSelectors(TokenRange operand) {
    for (TokenIndex token = operand.begin; token < operand.end; token++)
      if (tokens[token].is(tok::colon) && tokens[token + 1].is(tok::l_square))
        addSelector(tokens, token, /*isAtFileScope=*/false, syntax);
  }

  void declare(const frontend::Declarations &declarations) {
    llvm::StringMap<bool> &names = open.back().isNodesOrTemplate;
    for (const auto &item : declarations.items) {
      if (const auto *nodes = std::get_if<frontend::Nodes>(&item))
        names[nodes->name.text] = true;
      else if (const auto *declared = std::get_if<frontend::Template>(&item))
        names[declared->name.text] = true;
      else if (const auto *align = std::get_if<frontend::Align>(&item))
        names[align->array.name.text] = false;
    }
  }

  bool namesNodesOrTemplate(TokenIndex token) const {
    const std::string name = tokens.spelling(token);
    for (const Bracket &bracket : llvm::reverse(open))
      if (const auto found = bracket.isNodesOrTemplate.find(name);
          found != bracket.isNodesOrTemplate.end())
        return found->second;
    return false;
  }

  void close(TokenIndex token) {
    if (isAtFileScope())
      return;
    const Bracket bracket = std::move(open.back());
    open.pop_back();
    const std::vector<TokenIndex> &colons = bracket.colons;
    if (colons.empty() || tokens[token].isNot(tok::r_square))
      return;
    if (colons.size() > 2)
      reject(colons[2], "an array section has at most three parts: [base:length:step]");
    const bool hasStep = colons.size() == 2;
    const TokenIndex lengthEnd = hasStep ? colons[1] : token;
    syntax.sections[bracket.token] = {bracket.token,
                                      token,
                                      {bracket.token + 1, colons[0]},
                                      {std::min(colons[0] + 1, lengthEnd), lengthEnd},
                                      {hasStep ? colons[1] + 1 : token, token}};
  }

  void colon(TokenIndex token) {
    Bracket &bracket = open.back();
    if (tokens[token + 1].is(tok::l_square) && !startsAttribute(token + 1) && !isInsideAsm())
      addSelector(tokens, token, isAtFileScope(), syntax);
    else if (bracket.pendingQuestions > 0)
      bracket.pendingQuestions--;
    else if (isInside(tok::l_square) && !startsAttribute(bracket.token - 1))
      bracket.colons.push_back(token);
  }

  bool startsAttribute(TokenIndex token) const {
    return token < tokens.size() && tokens[token].is(tok::l_square) &&
           tokens[token + 1].is(tok::l_square);
  }

  bool isInsideAsm() const {
    TokenIndex token = open.back().token;
    while (token > 0 && tokens[token - 1].isOneOf(tok::kw_volatile, tok::kw_inline, tok::kw_goto))
      token--;
    return token > 0 && tokens[token - 1].is(tok::kw_asm);
  }

  void identifier(TokenIndex token) {
    const llvm::StringRef name = tokens[token].getIdentifierInfo()->getName();
    const bool isCall = tokens[token + 1].is(tok::l_paren);
    if (isCall && name == "xmp_desc_of" && !tokens.isInSystemHeader(token))
      syntax.descriptorQueries[token] = tokens[token + 2].is(tok::identifier) &&
                                        tokens[token + 3].is(tok::r_paren) &&
                                        namesNodesOrTemplate(token + 2);
    if (isCall && name.starts_with("xmp_") && !isAtFileScope() && !tokens.isInSystemHeader(token))
      syntax.callsLibrary = true;
    if (isCall && name.starts_with("MPI_") && !isAtFileScope())
      syntax.calledMpiFunctions.insert(name);
    if (isCall && name == "main" && token > 0 && tokens[token - 1].is(tok::kw_void) &&
        tokens[tokens.skipPragmas(tokens.endOfGroup(token + 1))].isNot(tok::semi))
      syntax.voidMain = token - 1;
    if (syntax.alignedNames.contains(name))
      findExtents(token + 1);
    if (isAtFileScope() && syntax.coarrayNames.contains(name))
      ignoreQualifiers(tokens, token + 1, syntax);
  }

  /// Takes the brackets after `a` or `(*a)`.
  void findExtents(TokenIndex token) {
    const bool isParenthesised = open.size() == 2 && tokens[token].is(tok::r_paren);
    if (!isAtFileScope() && !isParenthesised)
      return;
    for (token += isParenthesised; tokens[token].is(tok::l_square);
         token = tokens.endOfGroup(token))
      if (tokens[token + 1].isNot(tok::r_square))
        syntax.fileScopeExtents.insert(token);
  }

  const Tokens &tokens;
  XmpSyntax &syntax;
  std::vector<Bracket> open = {{0, {}, 0, {}}}; // the first stands for the file
  unsigned unbracedDepth = 0;                   // constructs begun since the last `{` or `;`
};

void noteAlignedNames(const frontend::Directive &directive, XmpSyntax &syntax) {
  const auto *declarations = std::get_if<frontend::Declarations>(&directive.form);
  if (!declarations)
    return;
  for (const auto &item : declarations->items)
    if (const auto *align = std::get_if<frontend::Align>(&item)) {
      syntax.alignedNames.insert(align->array.member.value_or(align->array.name).text);
      syntax.alignsMembers |= align->array.member.has_value();
    }
}

/// What such a region calls must be checked, even if it names nothing of XMP itself.
bool startsDeviceRegion(llvm::StringRef word) { return word == "acc" || word == "target"; }

/// What follows the file-scope directive, declaration or function that starts at `token`.
TokenIndex endOfDeclaration(const Tokens &tokens, TokenIndex token) {
  if (const Pragma *pragma = tokens.pragmaAt(token))
    return pragma->tokens.end;
  while (!tokens[token].isOneOf(tok::semi, tok::eof)) {
    const bool followsParameters = tokens[token].is(tok::l_paren);
    token = tokens.skipPragmas(tokens.endOfGroup(token));
    if (followsParameters && tokens[token].is(tok::l_brace))
      return tokens.endOfGroup(token);
  }
  return token + 1;
}

/// Nothing else in a function has the form `type name(...) {`.
void findNestedFunctions(const Tokens &tokens, XmpSyntax &syntax) {
  const std::vector<bool> isPlainC = findPlainDeclarations(tokens, syntax);
  int depth = 0;
  for (TokenIndex token = 1; token + 1 < tokens.size(); token++) {
    depth += tokens[token].is(tok::l_brace) - tokens[token].is(tok::r_brace);
    if (const Pragma *pragma = tokens.pragmaAt(token))
      token = pragma->tokens.end - 1;
    if (depth == 0 || isPlainC[token] || tokens[token].isNot(tok::identifier) ||
        tokens[token + 1].isNot(tok::l_paren) || tokens[token - 1].is(tok::kw_else) ||
        tokens[token - 1].isOneOf(tok::semi, tok::l_brace, tok::unknown))
      continue;
    const TokenIndex open = tokens.endOfGroup(token + 1);
    if (tokens[open].isNot(tok::l_brace))
      continue;
    const TokenRange body{open, tokens.endOfGroup(open)};
    if (mentionsXmp(tokens, syntax, {token, body.end}))
      reject(token, "a nested function {0} is not implemented; define '{1}' at file scope",
             syntax.isSerialC ? "under -fxmp-parallelize" : "that uses XMP",
             tokens.spelling(token));
    syntax.nestedFunctions[token] = body;
    for (token = body.begin; token + 1 < body.end; token++)
      if (tokens[token].is(tok::identifier))
        syntax.namesInNestedFunctions.insert(tokens[token].getIdentifierInfo()->getName());
  }
}

} // namespace

bool ParsedDirective::governsStatement() const {
  return as<frontend::Task>() || as<frontend::Tasks>() || as<frontend::Loop>() ||
         as<frontend::Array>() || as<frontend::Gmove>() || as<frontend::Image>();
}

XmpSyntax findXmpSyntax(const Tokens &tokens, Diagnostics &diagnostics, bool isSerialC) {
  XmpSyntax syntax;
  syntax.isSerialC = isSerialC;
  for (const auto &entry : tokens.pragmas)
    if (entry.second.isXmp)
      diagnostics.attempt([&] {
        ParsedDirective parsed{&entry.second, parse(tokens, entry.second), false, {}};
        noteAlignedNames(parsed.directive, syntax);
        if (const auto *list = parsed.as<frontend::CoarrayList>())
          for (const frontend::Name &name : list->names)
            syntax.coarrayNames.insert(name.text);
        syntax.directives[entry.first] = std::move(parsed);
      });
  if (diagnostics.hasErrors())
    return syntax;

  Scanner scanner(tokens, syntax);
  for (TokenIndex token = 0; token < tokens.size(); token++)
    diagnostics.attempt([&] {
      const Pragma *pragma = tokens.pragmaAt(token);
      if (!pragma || !pragma->isXmp)
        return scanner.scan(token);
      ParsedDirective &parsed = syntax.directives.at(token);
      token = pragma->tokens.end - 1;
      scanner.place(parsed);
    });
  if (!syntax.empty())
    diagnostics.attempt([&] { findNestedFunctions(tokens, syntax); });
  return syntax;
}

bool mentionsXmp(const Tokens &tokens, const XmpSyntax &syntax, TokenRange range) {
  if (syntax.isSerialC)
    return !tokens.isInSystemHeader(std::min(range.end, tokens.size()) - 1);
  const auto hasKeyInRange = [&](const auto &map) {
    const auto found = map.lower_bound(range.begin);
    return found != map.end() && found->first < range.end;
  };
  if (syntax.alignsMembers || hasKeyInRange(syntax.directives) || hasKeyInRange(syntax.sections) ||
      hasKeyInRange(syntax.selectors))
    return true;
  for (TokenIndex token = range.begin; token < range.end; token++)
    if (tokens[token].is(tok::identifier)) {
      const llvm::StringRef name = tokens[token].getIdentifierInfo()->getName();
      if (name.starts_with("xmp_") || syntax.alignedNames.contains(name) ||
          syntax.coarrayNames.contains(name))
        return true;
    } else if (const Pragma *pragma = tokens.pragmaAt(token)) {
      for (const std::string &word : pragma->words)
        if (syntax.alignedNames.contains(word) || startsDeviceRegion(word))
          return true;
    }
  return false;
}

std::vector<bool> findPlainDeclarations(const Tokens &tokens, const XmpSyntax &syntax) {
  std::vector<bool> isPlain;
  for (TokenIndex begin = 0; begin < tokens.size(); begin = isPlain.size()) {
    const TokenIndex end = endOfDeclaration(tokens, begin);
    isPlain.resize(end, !mentionsXmp(tokens, syntax, {begin, end}));
  }
  return isPlain;
}

} // namespace penumbra
