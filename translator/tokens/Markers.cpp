#include "translator/tokens/Markers.h"

#include "translator/tokens/Operands.h"

#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {
namespace {

namespace tok = clang::tok;

/// Clang's words for one of gcc's floating types, and the suffixes of their constants.
struct FloatingType {
  llvm::StringRef name, suffix, clangName, clangSuffix;
};
constexpr FloatingType floatingTypes[] = {{"_Float32", "f32", "float", "f"},
                                          {"_Float64", "f64", "double", ""},
                                          {"_Float32x", "f32x", "double", ""},
                                          {"_Float64x", "f64x", "long double", "l"},
                                          {"_Float128", "f128", "long double", "l"},
                                          {"__float80", "w", "long double", "l"},
                                          {"", "d", "double", ""}};

class MarkerWriter {
public:
  MarkerWriter(const Tokens &tokens, const XmpSyntax &syntax) : tokens(tokens), syntax(syntax) {}

  std::vector<clang::Token> output;

  void copy(TokenRange range) {
    for (TokenIndex token = range.begin; token < range.end;)
      token = copyOne(token);
  }

private:
  /// Returns the next token to copy.
  TokenIndex copyOne(TokenIndex token) {
    if (const Pragma *pragma = tokens.pragmaAt(token)) {
      if (pragma->isXmp)
        directive(syntax.directives.at(token));
      return pragma->tokens.end;
    }
    if (syntax.ignoredQualifiers.count(token))
      return token + 1;
    if (const auto found = syntax.codimensions.find(token); found != syntax.codimensions.end())
      return codimensions(found->second);
    if (const auto found = syntax.selectors.find(token);
        found != syntax.selectors.end() && token != coindexedObject)
      return coindexed(token, found->second);
    if (const auto query = syntax.descriptorQueries.find(token);
        query != syntax.descriptorQueries.end()) {
      word(descriptorMarker, token);
      output.push_back(tokens[token + 1]);
      return token + (query->second ? 3 : 2);
    }
    if (const auto found = syntax.nestedFunctions.find(token);
        found != syntax.nestedFunctions.end())
      return nestedFunction(token, found->second);
    if (tokens[token].is(tok::identifier) && writeComplexPart(token))
      return token + 1;
    output.push_back(tokens[token]);
    if (tokens[token].is(tok::numeric_constant))
      respellSuffix(output.back());
    if (tokens[token].is(tok::l_brace))
      for (const ParsedDirective *waiting : std::exchange(beforeBody, {})) {
        call(*waiting);
        write({tok::semi}, waiting->placeholder());
      }
    if (const auto found = syntax.sections.find(token); found != syntax.sections.end())
      return section(found->second);
    if (syntax.fileScopeExtents.count(token))
      return extent({token + 1, tokens.endOfGroup(token) - 1});
    return token + 1;
  }

  void write(std::initializer_list<tok::TokenKind> kinds, TokenIndex at) {
    for (const tok::TokenKind kind : kinds) {
      clang::Token token;
      token.startToken();
      token.setKind(kind);
      token.setLocation(tokens[at].getLocation());
      output.push_back(token);
    }
  }

  void word(llvm::StringRef text, TokenIndex at) {
    clang::IdentifierInfo *identifier = tokens.preprocessor.getIdentifierInfo(text);
    write({identifier->getTokenID()}, at);
    output.back().setIdentifierInfo(identifier);
  }

  /// Clang reads a literal's digits from its location, so this one has its own.
  void literal(tok::TokenKind kind, llvm::StringRef text, TokenIndex at) {
    write({kind}, at);
    const clang::SourceLocation location = tokens[at].getLocation();
    tokens.preprocessor.CreateString(text, output.back(), location, location);
  }

  void respellSuffix(clang::Token &number) const {
    const std::string text = llvm::StringRef(tokens.preprocessor.getSpelling(number)).lower();
    if (text.find_first_of(llvm::StringRef(text).starts_with("0x") ? "p" : ".e") ==
        std::string::npos)
      return;
    for (const FloatingType &type : floatingTypes)
      if (llvm::StringRef digits = text; digits.consume_back(type.suffix)) {
        const clang::SourceLocation location = number.getLocation();
        tokens.preprocessor.CreateString((digits + type.clangSuffix).str(), number);
        number.setLocation(location);
      }
  }

  /// Elsewhere these types are typedefs, which `_Complex` does not take.
  bool writeComplexPart(TokenIndex token) {
    if (tokens[token + 1].isNot(tok::kw__Complex) &&
        (token == 0 || tokens[token - 1].isNot(tok::kw__Complex)))
      return false;
    for (const FloatingType &type : floatingTypes)
      if (tokens.isWord(token, type.name)) {
        for (const llvm::StringRef keyword : llvm::split(type.clangName, ' '))
          word(keyword, token);
        return true;
      }
    return false;
  }

  /// A call through the pointer may do anything, as far as analysis can tell.
  TokenIndex nestedFunction(TokenIndex name, TokenRange body) {
    write({tok::l_paren, tok::star}, name);
    output.push_back(tokens[name]);
    write({tok::r_paren}, name);
    copy({name + 1, body.begin});
    write({tok::semi}, body.end - 1);
    return body.end;
  }

  void parenthesised(TokenRange range) {
    write({tok::l_paren}, range.begin);
    copy(range);
    write({tok::r_paren}, range.end - 1);
  }

  void directive(const ParsedDirective &parsed) {
    const TokenIndex at = parsed.placeholder();
    if (parsed.functionBody) {
      beforeBody.push_back(&parsed);
    } else if (parsed.isAtFileScope) {
      word("_Static_assert", at);
      write({tok::l_paren}, at);
      word("sizeof", at);
      call(parsed);
      write({tok::comma}, at);
      literal(tok::string_literal, "\"\"", at);
      write({tok::r_paren, tok::semi}, at);
    } else if (parsed.governsStatement()) {
      word("if", at);
      write({tok::l_paren}, at);
      if (const auto *loop = parsed.as<frontend::Loop>())
        loopCall(parsed, *loop);
      else
        call(parsed);
      write({tok::r_paren, tok::semi}, at);
      word("else", at);
    } else {
      call(parsed);
      write({tok::semi}, at);
    }
  }

  void call(const ParsedDirective &parsed) {
    const TokenIndex at = parsed.placeholder();
    word(directiveMarker, at);
    write({tok::l_paren}, at);
    for (const OperandSpan &operand : operandsOf(parsed.directive)) {
      if (output.back().isNot(tok::l_paren))
        write({tok::comma}, at);
      if (operand.kind == OperandSpan::Kind::MemberOfTag)
        memberOfTag(parsed.token(operand.span));
      else
        parenthesised(parsed.tokens(operand.span));
    }
    write({tok::r_paren}, at);
  }

  /// `tag.m` becomes `(((struct tag *)0)->m)`.
  void memberOfTag(TokenIndex tag) {
    write({tok::l_paren, tok::l_paren, tok::l_paren}, tag);
    word("struct", tag);
    output.push_back(tokens[tag]);
    write({tok::star, tok::r_paren}, tag);
    literal(tok::numeric_constant, "0", tag);
    write({tok::r_paren, tok::arrow}, tag);
    output.push_back(tokens[tag + 2]);
    write({tok::r_paren}, tag + 2);
  }

  void loopCall(const ParsedDirective &parsed, const frontend::Loop &loop) {
    const TokenIndex at = parsed.placeholder();
    write({tok::l_paren, tok::l_brace}, at);
    for (const auto &name : nestVariablesIn(parsed, loop)) {
      word("long", at);
      word(name, at);
      write({tok::semi}, at);
    }
    call(parsed);
    // The condition keeps its type even if the call is in error.
    write({tok::semi}, at);
    literal(tok::numeric_constant, "0", at);
    write({tok::semi, tok::r_brace, tok::r_paren}, at);
  }

  /// The name before the operator at `token`. Macros write `(i) = 0`.
  const clang::IdentifierInfo *nameBeside(TokenIndex token, int direction) const {
    do
      token += direction;
    while (tokens[token].is(direction < 0 ? tok::r_paren : tok::l_paren));
    return tokens[token].is(tok::identifier) ? tokens[token].getIdentifierInfo() : nullptr;
  }

  /// As controlVariable will find it, for the loop header that opens at `open`.
  const clang::IdentifierInfo *loopVariable(TokenIndex open) const {
    llvm::SmallVector<const clang::IdentifierInfo *> set, stepped;
    bool isFirstClause = true;
    for (TokenIndex token = open, end = tokens.endOfGroup(open); token < end; token++) {
      isFirstClause &= tokens[token].isNot(tok::semi);
      const bool isIncrement = tokens[token].isOneOf(tok::plusplus, tok::minusminus);
      const bool isChained = tokens[token - 2].is(tok::equal); // `i = j = 0` sets `i`
      if (isIncrement ||
          (!isChained && tokens[token].isOneOf(tok::equal, tok::plusequal, tok::minusequal)))
        (isFirstClause ? set : stepped).push_back(nameBeside(token, -1));
      if (isIncrement && !isFirstClause)
        stepped.push_back(nameBeside(token, 1));
    }
    for (const clang::IdentifierInfo *name : set)
      if (name && llvm::is_contained(stepped, name))
        return name;
    return set.empty() ? nullptr : set.front();
  }

  /// The names in the `on` reference that are listed, or that some `for (... name =` of the nest
  /// sets.
  std::set<llvm::StringRef> nestVariablesIn(const ParsedDirective &parsed,
                                            const frontend::Loop &loop) const {
    std::set<llvm::StringRef> controlled, mentioned;
    if (!loop.on.subscripts)
      return mentioned;
    for (const frontend::Name &index : loop.indices)
      controlled.insert(index.text);
    const TokenIndex end = tokens.endOfStatement(parsed.placeholder());
    for (TokenIndex token = parsed.pragma->tokens.end; token < end; token++) {
      if (tokens[token].isNot(tok::kw_for))
        continue;
      if (const clang::IdentifierInfo *variable = loopVariable(token + 1))
        controlled.insert(variable->getName());
    }
    const TokenRange reference = parsed.tokens(loop.on.subscripts->span);
    for (TokenIndex token = reference.begin; token < reference.end; token++)
      if (tokens[token].is(tok::identifier) &&
          controlled.count(tokens[token].getIdentifierInfo()->getName()))
        mentioned.insert(tokens[token].getIdentifierInfo()->getName());
    return mentioned;
  }

  TokenIndex section(const SectionSyntax &section) {
    word(sectionMarker, section.open);
    write({tok::l_paren}, section.open);
    for (const TokenRange part : {section.base, section.length, section.step}) {
      if (part.empty())
        continue;
      if (output.back().isNot(tok::l_paren))
        write({tok::comma}, section.open);
      parenthesised(part);
    }
    write({tok::r_paren}, section.close);
    return section.close;
  }

  /// To an analysis that knows nothing of coarrays, this is unknown memory and an unknown call.
  TokenIndex coindexed(TokenIndex object, const SelectorSyntax &selector) {
    write({tok::l_paren, tok::star, tok::l_paren}, object);
    word(imageMarker, selector.tokens.begin);
    write({tok::l_paren}, selector.tokens.begin);
    for (const TokenRange item : selector.items) {
      if (output.back().isNot(tok::l_paren))
        write({tok::comma}, item.begin);
      parenthesised(item);
    }
    write({tok::r_paren}, selector.tokens.end - 1);
    write({tok::comma, tok::amp}, object);
    const llvm::SaveAndRestore inside(coindexedObject, std::optional(object));
    copy({object, selector.tokens.begin});
    write({tok::r_paren, tok::r_paren}, selector.tokens.end - 1);
    return selector.tokens.end;
  }

  TokenIndex codimensions(const SelectorSyntax &declared) {
    const TokenIndex at = declared.tokens.begin;
    word("__attribute__", at);
    write({tok::l_paren, tok::l_paren}, at);
    word("annotate", at);
    write({tok::l_paren}, at);
    literal(tok::string_literal, '"' + coarrayMarker.str() + '"', at);
    for (const TokenRange item : declared.items) {
      write({tok::comma}, at);
      extent(item, "0");
    }
    write({tok::r_paren, tok::r_paren, tok::r_paren}, declared.tokens.end - 1);
    return declared.tokens.end;
  }

  /// `E` becomes `__builtin_choose_expr(__builtin_constant_p(E), (E), otherwise)`.
  TokenIndex extent(TokenRange range, llvm::StringRef otherwise = "1") {
    const TokenIndex at = range.begin;
    word("__builtin_choose_expr", at);
    write({tok::l_paren}, at);
    word("__builtin_constant_p", at);
    parenthesised(range);
    write({tok::comma}, at);
    parenthesised(range);
    write({tok::comma}, at);
    literal(tok::numeric_constant, otherwise, at);
    write({tok::r_paren}, range.end - 1);
    return std::max(range.begin, range.end);
  }

  const Tokens &tokens;
  const XmpSyntax &syntax;
  std::vector<const ParsedDirective *> beforeBody;
  std::optional<TokenIndex> coindexedObject; // the one being copied, which has its marker
};

} // namespace

std::vector<clang::Token> withMarkers(const Tokens &tokens, const XmpSyntax &syntax) {
  MarkerWriter writer(tokens, syntax);
  writer.copy({0, tokens.size()});
  // The parser looks ahead, and must never reach the drained preprocessor.
  writer.output.insert(writer.output.end(), 8, tokens.stream.back());
  return std::move(writer.output);
}

} // namespace penumbra
