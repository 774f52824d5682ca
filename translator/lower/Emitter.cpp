#include "translator/lower/Emitter.h"

#include "translator/check/Selections.h"
#include "translator/print/FilePrinter.h"
#include "translator/print/TokenPrinter.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;

std::string commaSeparated(const Strings &items) { return llvm::join(items, ", "); }

std::string arrayLiteral(StringRef type, const Strings &items) {
  return items.empty() ? "0" : "(" + type.str() + "[]){" + commaSeparated(items) + "}";
}

std::string call(StringRef function, const Strings &arguments) {
  return function.str() + "(" + commaSeparated(arguments) + ")";
}

std::string serialOrdinal(const LoopShape &shape) {
  return (shape.countsDown ? "-(xmprt_index)" : "(xmprt_index)") + shape.variable->getName().str();
}

std::string Emitter::text(TokenRange range) const {
  return printTokens(program.tokens, edits, range);
}

std::string Emitter::text(const Expr *expression) const {
  return text(program.rangeOf(expression));
}

std::string Emitter::term(TokenRange range) const {
  const bool isOneGroup =
      range.end == range.begin + 1 || (program.tokens[range.begin].is(tok::l_paren) &&
                                       program.tokens.endOfGroup(range.begin) == range.end);
  return isOneGroup ? text(range) : "(" + text(range) + ")";
}

std::string Emitter::term(const Expr *expression) const {
  return term(program.rangeOf(expression));
}

std::string Emitter::index(const Expr *expression) const {
  return asIndex(term(expression), expression->IgnoreImpCasts()->getType());
}

std::string Emitter::asIndex(const std::string &term, QualType type) const {
  const ASTContext &context = program.context;
  const bool fits = !type->isIntegerType() ||
                    context.getIntWidth(type) + type->isUnsignedIntegerOrEnumerationType() <=
                        context.getIntWidth(context.LongTy);
  return fits ? term : "(xmprt_index)" + term;
}

std::string Emitter::term(const Construct &construct, frontend::Span span) const {
  const std::string text = term(construct.parsed->tokens(span));
  const auto operand = construct.operands.find(span.begin);
  if (operand == construct.operands.end())
    return text;
  // Clang has typed the variables of a nest by their stand-ins, so their own types may be any.
  const bool hasStandIn =
      program.index.any<DeclRefExpr>(operand->second, [&](const DeclRefExpr *name) {
        return name->getDecl()->getLocation() == program.tokens[construct.at()].getLocation();
      });
  return hasStandIn ? "(xmprt_index)" + text : asIndex(text, operand->second->getType());
}

std::string Emitter::term(const Construct &construct, const std::optional<frontend::Span> &span,
                          StringRef absent) const {
  return span ? term(construct, *span) : absent.str();
}

std::string Emitter::comment(const Construct &construct) const {
  std::string words;
  for (const char c : construct.parsed->pragma->text) {
    // `/*`, `*/` and trigraphs must not form.
    if (!words.empty() && llvm::is_contained({"/*", "*/", "??"}, std::string{words.back(), c}))
      words += ' ';
    words += c;
  }
  return "/* " + words + " */";
}

std::string Emitter::name(std::string wanted) const {
  while (program.context.Idents.find(wanted) != program.context.Idents.end())
    wanted += "_";
  return wanted;
}

std::string Emitter::uniqueName(const std::string &wanted) {
  const unsigned count = ++timesUsed[wanted];
  return name(count == 1 ? wanted : formatted("{0}_{1}", wanted, count));
}

std::string Emitter::site(TokenIndex token) {
  std::string &site = siteAt[token];
  return site.empty() ? site = newSite(token) : site;
}

std::string Emitter::newSite(TokenIndex token) {
  return "&" +
         sites.emplace(token, uniqueName(formatted("xmp_line{0}", program.lineOf(token))))->second;
}

std::string Emitter::newFlag(const std::string &wanted) {
  return flags.emplace_back(uniqueName(wanted));
}

std::string Emitter::sharedSite(TokenIndex token) {
  const PresumedLoc place =
      program.context.getSourceManager().getPresumedLoc(program.tokens[token].getLocation());
  return site(firstOnLine.try_emplace({place.getFilename(), place.getLine()}, token).first->second);
}

std::string Emitter::stem(const void *object, const std::string &name,
                          const Construct &declaration) {
  std::string &stem = stems[object];
  const FunctionDecl *function =
      declaration.block ? program.index.function(declaration.block) : nullptr;
  for (unsigned count = 1; stem.empty(); count++) {
    const std::string next = count == 1 ? name : formatted("{0}_{1}", name, count);
    auto &users = stemUsers[next];
    if (users.empty() || (function && !users.contains(nullptr) && !users.contains(function))) {
      users.insert(function);
      stem = next;
    }
  }
  return stem;
}

std::string Emitter::pointerName(const GlobalArray &array) const {
  return array.name() + (array.isArrayObject() ? "_xmp" : "");
}

std::string Emitter::pointer(const GlobalArray &array, const Expr *named) const {
  const auto *member = dyn_cast<MemberExpr>(named->IgnoreParenImpCasts());
  if (!member)
    return pointerName(array);
  return text(member->getBase()) + (member->isArrow() ? "->" : ".") + pointerName(array);
}

std::string Emitter::prototype(const GlobalArray &array) const {
  std::string lvalue = pointerName(array);
  if (array.storage == GlobalArray::Storage::Member)
    lvalue = formatted("((struct {0} *)0)->{1}", array.align->array.name.text, lvalue);
  // `sizeof` evaluates a variable-length array, and this one's pointer may have no value yet.
  if (array.declaration->getType()->isVariablyModifiedType())
    lvalue = "(1 ? 0 : " + lvalue + ")";
  return array.isArrayObject() ? "(*" + lvalue + ")" : lvalue;
}

std::string Emitter::typeName(QualType type, const std::string &example) const {
  // To gcc, _Float64 and its kin are types of their own.
  for (QualType sugar = type; const auto *alias = sugar->getAs<TypedefType>();
       sugar = alias->desugar())
    if (alias->getDecl()->getName().starts_with("_Float"))
      return (type.isConstQualified() ? "const " : "") + alias->getDecl()->getName().str();
  type = type.getCanonicalType();
  if (!type->isBuiltinType() && !type->isAnyComplexType())
    return "__typeof__(" + example + ")";
  PrintingPolicy policy = program.context.getPrintingPolicy();
  policy.Bool = false;
  return type.getAsString(policy);
}

static std::string firstElement(std::string lvalue, unsigned dimensions) {
  for (; dimensions > 0; dimensions--)
    lvalue += "[0]";
  return lvalue;
}

std::string Emitter::elementType(const GlobalArray &array) const {
  return typeName(array.element, firstElement(prototype(array), array.rank()));
}

std::string Emitter::declaredExtent(const Expr *base, const std::string &lvalue,
                                    unsigned dimension) {
  QualType type = writtenType(base);
  for (unsigned i = 0; i < dimension; i++)
    type = elementOf(type);
  if (const Constant extent = constantExtent(program, type); extent.value_or(0) > 0)
    return std::to_string(*extent);
  const VariableArrayType *variableLength = program.context.getAsVariableArrayType(type);
  if (!variableLength)
    return "XMPRT_NONE";

  // `sizeof` gives the extent as it was at the declaration, but a parameter has lost its first.
  const auto *parameter = dyn_cast_or_null<ParmVarDecl>(variableOf(base));
  if (!parameter || dimension > 0)
    return call("XMPRT_EXTENT_OF", {firstElement(lvalue, dimension)});
  std::string &extent = parameterExtents[parameter];
  if (extent.empty()) {
    extent = name(parameter->getName().str() + "_extent");
    declareAtTop(
        cast<CompoundStmt>(program.index.function(base)->getBody()),
        formatted("const xmprt_index {0} = {1};", extent, index(variableLength->getSizeExpr())));
  }
  return extent;
}

void Emitter::declareAtTop(const CompoundStmt *block, const std::string &declaration) {
  blockTops[block] += "\n" + declaration;
}

void Emitter::runAtStart(TokenIndex token, const std::string &statements) {
  startStatements[token] += statements;
}

std::string Emitter::prelude() const {
  // A macro from the command line, such as -Dsize=100, must not reach into our header.
  std::string hide, restore;
  for (const auto &[i, flag] : llvm::enumerate(request.flags)) {
    StringRef macro = flag;
    if (!macro.consume_front("-D"))
      continue;
    if (macro.empty() && i + 1 < request.flags.size())
      macro = request.flags[i + 1];
    macro = macro.take_until([](char c) { return c == '=' || c == '('; });
    if (macro.empty() || !llvm::isLower(macro.front()))
      continue;
    hide += formatted("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro);
    restore += formatted("#pragma pop_macro(\"{0}\")\n", macro);
  }
  const LangOptions &language = program.context.getLangOpts();
  if (language.PackStruct || language.ShortEnums)
    hide += "#define XMPRT_OTHER_LAYOUT 1\n";
  std::string text =
      "/* Translated from XcalableMP/C by xmpcc. */\n" + hide + "#include <xmprt/generated.h>\n";
  for (const std::string &header : headers)
    text += "#include <xmprt/layout_begin.h>\n#include <" + header +
            ">\n#include <xmprt/layout_end.h>\n";
  text += restore;
  for (const auto &[token, site] : sites) {
    const PresumedLoc place =
        program.context.getSourceManager().getPresumedLoc(program.tokens[token].getLocation());
    text += "static XMPRT_SITE " + site + " = {" +
            formatted("{0}, {1}, 0", stringLiteral(place.getFilename()), place.getLine()) + "};\n";
  }
  for (const std::string &flag : flags)
    text += "static int " + flag + ";\n";
  return text;
}

std::string Emitter::startUp() const {
  std::string text;
  if (!startStatements.empty()) {
    text = "static void xmp_declare(void) {\n";
    for (const auto &[token, statements] : startStatements)
      for (const StringRef statement : llvm::split(StringRef(statements).trim(), '\n'))
        text += lineDirective(program.tokens, token) + "  " + statement.str() + "\n";
    text += "}\n";
  }
  return text + formatted("XMPRT_REGISTER({0}, {1})\n",
                          startStatements.empty() ? "0" : "xmp_declare",
                          needs.empty() ? "0" : llvm::join(needs, " | "));
}

void Emitter::promise(StringRef what, StringRef function) {
  // The program may have gone on to use the name for a macro.
  epilogue += formatted("#undef {1}\nXMPRT_PROMISES({0}, {1})\n", what, function);
}

std::string Emitter::testOfPromise(StringRef what, StringRef function) {
  if (const std::string weak = formatted("XMPRT_MAY_PROMISE({0}, {1})\n", what, function);
      !StringRef(prologue).contains(weak))
    prologue += weak;
  return formatted("XMPRT_HAS_PROMISED({0}, {1})", what, function);
}

std::string Emitter::finish() {
  for (const auto &[block, declarations] : blockTops)
    edits.appendInnermost(program.begin(block), declarations);
  for (const auto &[token, code] : fileScopeCode)
    edits.prepend(token, code);
  return prelude() + prologue + printMainFile(program.tokens, edits) + epilogue + startUp();
}

} // namespace penumbra
