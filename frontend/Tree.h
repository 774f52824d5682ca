// From ANTLR's parse tree to typed directives. Private to the front end.
//
// Each reader takes one rule of Xmp.g4 and fails (Mistakes.h) on what the grammar let through but
// the language does not.
#pragma once

#include "frontend/Mistakes.h"
#include "frontend/Rules.h"

#include <XmpParser.h>

namespace penumbra::frontend {

using Tree = antlr4::ParserRuleContext;
using Grammar = grammar::XmpParser;

Declarations readDeclaration(Grammar::DeclarationContext *tree, const std::vector<Token> &tokens);
Declarations readCombination(Grammar::CombinationContext *tree, const std::vector<Token> &tokens);
Directive readConstruct(Grammar::DirectiveContext *tree, const DirectiveRule &rule);

unsigned tokenOf(const Tree *tree);
Span spanOf(const Tree *tree);
Name firstWord(const Tree *tree);
std::string keywordOf(const Tree *tree);

ArrayName readArrayName(Grammar::ArrayNameContext *tree);
std::string spelling(const ArrayName &name);
Subscript readSubscript(Grammar::SubscriptContext *tree);
Dimensions<Subscript> readSubscripts(Grammar::SubscriptsContext *tree);
Reference readReference(Grammar::ReferenceContext *tree);
Dimensions<TemplateExtent> readExtents(Grammar::SubscriptsContext *tree);
Dimensions<Format> readFormats(Grammar::FormatsContext *tree);

/// Where a list of widths stands, which decides what else than numbers it may hold.
enum class WidthsOf { Shadow, Reflect, Loop };
/// In the order written.
std::vector<Width> readWidths(const std::vector<Grammar::WidthContext *> &trees, WidthsOf place);

} // namespace penumbra::frontend
