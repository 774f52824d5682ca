// Everything in the token stream that is XMP and not C, found before Clang parses anything.
#pragma once

#include "frontend/Directive.h"
#include "translator/Diagnostics.h"
#include "translator/tokens/Tokens.h"

#include "llvm/ADT/StringSet.h"

#include <set>

namespace penumbra {

struct ParsedDirective {
  const Pragma *pragma = nullptr;
  frontend::Directive directive;
  bool isAtFileScope = false;
  /// Set if the directive stands between a function's declarator and this `{` of its body.
  std::optional<TokenIndex> functionBody;

  TokenIndex placeholder() const { return pragma->tokens.begin; }
  /// Where the front end's token numbers lie in the stream.
  TokenIndex token(unsigned number) const { return placeholder() + 1 + number; }
  TokenIndex token(const frontend::Name &name) const { return token(name.token); }
  TokenIndex token(frontend::Span span) const { return token(span.begin); }
  TokenRange tokens(frontend::Span span) const { return {token(span.begin), token(span.end)}; }

  template <typename Form>
  const Form *as() const {
    return std::get_if<Form>(&directive.form);
  }
  /// Whether it forms one statement with the statement after it.
  bool governsStatement() const;
};

/// `[base:length:step]`; a part that is left out is empty.
struct SectionSyntax {
  TokenIndex open = 0, close = 0;
  TokenRange base, length, step;
};

/// The `:[i][j]` after a reference, or the `:[2][*]` after a declarator.
struct SelectorSyntax {
  TokenRange tokens;
  std::vector<TokenRange> items; // without the `*`
};

struct XmpSyntax {
  std::map<TokenIndex, ParsedDirective> directives;  // by placeholder
  std::map<TokenIndex, SectionSyntax> sections;      // by `[`
  std::map<TokenIndex, SelectorSyntax> selectors;    // by the first token of what they follow
  std::map<TokenIndex, SelectorSyntax> codimensions; // by `:`
  /// Each `restrict` in the brackets of a coarray's declarator, where C does not allow it.
  std::set<TokenIndex> ignoredQualifiers;
  llvm::StringSet<> coarrayNames;
  /// Each `xmp_desc_of`, and whether it names a node array or template, which C has never heard of.
  std::map<TokenIndex, bool> descriptorQueries;
  /// Each `[` of a file-scope declarator of an aligned name. Its extent need not be constant.
  std::set<TokenIndex> fileScopeExtents;
  /// The body of each function of gcc's that is defined inside one that needs translating, by its
  /// name, and all the names in them. Clang parses no such body.
  std::map<TokenIndex, TokenRange> nestedFunctions;
  llvm::StringSet<> namesInNestedFunctions;
  std::optional<TokenIndex> voidMain; // the `void`
  llvm::StringSet<> alignedNames;     // of variables and members
  llvm::StringSet<> calledMpiFunctions;
  bool alignsMembers = false;
  bool callsLibrary = false;
  /// Under -fxmp-parallelize, where every function of the user's needs translating.
  bool isSerialC = false;

  bool empty() const {
    return directives.empty() && sections.empty() && selectors.empty() && codimensions.empty() &&
           descriptorQueries.empty() && !voidMain && !callsLibrary && !isSerialC;
  }
};

XmpSyntax findXmpSyntax(const Tokens &tokens, Diagnostics &diagnostics, bool isSerialC);

/// Selectors.cpp: records the selector or the codimensions that start at `colon`.
void addSelector(const Tokens &tokens, TokenIndex colon, bool isAtFileScope, XmpSyntax &syntax);
/// Records the qualifiers in the brackets that start at `token`.
void ignoreQualifiers(const Tokens &tokens, TokenIndex token, XmpSyntax &syntax);

/// Whether the tokens hold anything that may need translating.
bool mentionsXmp(const Tokens &tokens, const XmpSyntax &syntax, TokenRange range);
/// For each token, whether the file-scope declaration around it holds nothing of that kind.
std::vector<bool> findPlainDeclarations(const Tokens &tokens, const XmpSyntax &syntax);

} // namespace penumbra
