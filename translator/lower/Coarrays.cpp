#include "translator/lower/Coarrays.h"

#include "translator/check/Coarrays.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/Selections.h"
#include "translator/print/TokenPrinter.h"

#include "clang/AST/Attr.h"

namespace penumbra {
namespace {

using namespace clang;

/// It has the coarray's linkage, so other files must be able to spell it. One that would number the
/// images otherwise fails to link.
std::string descriptorName(const Coarray &coarray) {
  std::string name = coarray.declaration->getName().str() + "_xmp_coarray";
  for (const int64_t coextent : coarray.coextents)
    name += formatted("_{0}", coextent);
  return name;
}

/// The `=`, `,` or `;` after the declarator.
TokenIndex endOfDeclarator(const Tokens &tokens, const VarDecl *variable) {
  TokenIndex token = tokens.indexOf(variable->getLocation());
  while (!tokens[token].isOneOf(tok::equal, tok::comma, tok::semi, tok::eof))
    token = tokens.endOfGroup(token);
  return token;
}

/// Moves the definition to the pages that the runtime shares. Returns whether it is one.
bool placeDefinition(Emitter &emitter, const Coarray &coarray) {
  const Program &program = emitter.program;
  const VarDecl *latest = coarray.declaration->getMostRecentDecl();
  const bool staysPut =
      latest->getType().isConstant(program.context) || latest->hasAttr<SectionAttr>();
  // The threshold of x86-64's medium code model, by which other files too will address it.
  const bool isLarge = program.context.getTypeSizeInCharsIfKnown(latest->getType())
                           .value_or(CharUnits())
                           .getQuantity() > 65536;
  const std::string attribute = call(
      " XMPRT_PLACE_COARRAY",
      {formatted("XMPRT_{0}{1}", isLarge ? "LARGE_" : "",
                 program.isAllZeros(latest->getAnyInitializer()) ? "BSS" : "DATA"),
       std::to_string(std::max<int64_t>(64, program.context.getDeclAlign(latest).getQuantity()))});
  bool isDefined = false;
  for (const VarDecl *each : latest->redecls()) {
    if (each->isThisDeclarationADefinition() == VarDecl::DeclarationOnly)
      continue;
    isDefined = true;
    if (!staysPut)
      emitter.edits.prepend(endOfDeclarator(program.tokens, each), attribute + " ");
  }
  return isDefined;
}

/// The first codimension varies fastest.
std::string imageOf(Emitter &emitter, const Coindexed &reference) {
  const std::vector<int64_t> &coextents = reference.coarray->coextents;
  std::string image = "(xmprt_index)" + emitter.term(reference.cosubscripts.back());
  for (size_t i = coextents.size(); i-- > 0;)
    image = call("xmprt_cosubscript",
                 {emitter.sharedSite(reference.selector.begin), descriptorOf(*reference.coarray),
                  "(xmprt_index)" + emitter.term(reference.cosubscripts[i]),
                  std::to_string(coextents[i]), image});
  return image;
}

bool isUnevaluated(const Program &program, const Expr *expression) {
  const auto *size = program.index.enclosing<UnaryExprOrTypeTraitExpr>(expression);
  return (size && !size->getTypeOfArgument()->isVariablyModifiedType()) ||
         !program.index.function(expression);
}

/// Whether `lvalue`, less its image selector, may be evaluated a second time.
bool isRepeatable(const Program &program, const Expr *lvalue) {
  for (; postfixBase(lvalue); lvalue = postfixBase(lvalue))
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue);
        subscript && subscript->getIdx()->HasSideEffects(program.context))
      return false;
  return !lvalue->HasSideEffects(program.context);
}

void lowerLoad(Emitter &emitter, const Coindexed &reference) {
  const Program &program = emitter.program;
  if (isUnevaluated(program, reference.lvalue))
    return emitter.edits.replace(reference.selector, "");
  const Stmt *user = program.index.user(reference.lvalue);
  if (user && storeTarget(user) == reference.lvalue)
    return;
  const ImagePlace place = takePlace(emitter, reference.lvalue);
  emitter.edits.replace(program.rangeOf(reference.lvalue),
                        loadCode(emitter.sharedSite(reference.selector.begin), place));
}

void lowerStore(Emitter &emitter, const Expr *store, const Coindexed &reference) {
  if (isUnevaluated(emitter.program, store))
    return;
  const std::string site = emitter.sharedSite(reference.selector.begin);
  const ImagePlace place = takePlace(emitter, reference.lvalue);
  std::string code;
  if (const auto *binary = dyn_cast<BinaryOperator>(store)) {
    code = storeCode(site, place, binary->getOpcodeStr(), emitter.term(binary->getRHS()));
  } else {
    const auto *unary = cast<UnaryOperator>(store);
    const std::string operation = UnaryOperator::getOpcodeStr(unary->getOpcode()).str();
    code = call("XMPRT_UPDATE",
                {site, place.coarray, place.image, place.lvalue,
                 unary->isPrefix() ? operation + "xmp_value" : "xmp_value" + operation});
  }
  emitter.edits.replace(emitter.program.rangeOf(store), code);
}

} // namespace

std::string descriptorOf(const Coarray &coarray) { return "&" + descriptorName(coarray); }

ImagePlace takePlace(Emitter &emitter, const Expr *lvalue) {
  ImagePlace place;
  if (const Coarray *coarray = coarrayUnder(emitter.program, lvalue))
    place.coarray = descriptorOf(*coarray);
  if (const Coindexed *reference = coindexedAt(emitter.program, lvalue)) {
    place.image = imageOf(emitter, *reference);
    emitter.edits.replace(reference->selector, "");
  }
  place.lvalue = "(" + emitter.text(lvalue) + ")";
  return place;
}

std::string loadCode(const std::string &site, const ImagePlace &place) {
  return call("XMPRT_GET", {site, place.coarray, place.image, place.lvalue});
}

std::string storeCode(const std::string &site, const ImagePlace &place, StringRef operation,
                      const std::string &value) {
  if (operation == "=")
    return call("XMPRT_PUT", {site, place.coarray, place.image, place.lvalue, value});
  return call("XMPRT_COMPOUND",
              {site, place.coarray, place.image, place.lvalue, operation.str(), value});
}

std::string sideValue(Emitter &emitter, const Expr *operand, const ImagePlace &place,
                      const SectionRanges &ranges) {
  const Program &program = emitter.program;
  const Expr *whole = operand; // the array or pointer of the first triplet
  Strings sweeps;
  for (const Expr *part = operand; hasSection(program, part); part = postfixBase(part)) {
    if (!ranges.contains(part))
      continue;
    const auto [root, dimension] = rootOf(cast<ArraySubscriptExpr>(part));
    whole = root;
    sweeps.insert(sweeps.begin(),
                  call("XMPRT_SWEEP", {ranges.lookup(part),
                                       std::string(dimension + 1, '*') + emitter.term(root)}));
  }
  const bool hasBounds = whole != operand && whole->getType()->isArrayType() &&
                         extentOf(program, whole, 0).isKnown && isRepeatable(program, whole);
  const Coarray *coarray = coindexedAt(program, operand) ? coarrayUnder(program, operand) : nullptr;
  const std::string name = coarray ? coarray->declaration->getName().str() : program.spell(whole);
  return "&(xmprt_side){" +
         commaSeparated({stringLiteral(name), coarray ? place.coarray : "0", place.image,
                         "&" + place.lvalue, runtimeTypeName(program.context, operand->getType()),
                         "sizeof" + place.lvalue, std::to_string(sweeps.size()),
                         arrayLiteral("xmprt_sweep", sweeps),
                         hasBounds ? formatted("{0}, sizeof {0}", emitter.term(whole)) : "0, 0"}) +
         "}";
}

std::string transferCode(const std::string &site, const std::string &target,
                         const std::string &source) {
  return call("xmprt_transfer", {site, target, source}) + ";";
}

void lowerCoarrayExpression(Emitter &emitter, const Stmt *node) {
  const Program &program = emitter.program;
  const Expr *target = storeTarget(node);
  const auto found = program.coindexed.find(target ? target : node);
  if (const auto *library = dyn_cast<CallExpr>(node))
    lowerImageCall(emitter, library);
  else if (found != program.coindexed.end() && found->second.isValue && target)
    lowerStore(emitter, cast<Expr>(node), found->second);
  else if (found != program.coindexed.end() && found->second.isValue)
    lowerLoad(emitter, found->second);
}

void lowerCoarrayDeclarations(Emitter &emitter) {
  const Program &program = emitter.program;
  for (const SelectorSyntax &declared : llvm::make_second_range(program.syntax.codimensions))
    emitter.edits.replace(declared.tokens, "");
  for (const TokenIndex qualifier : program.syntax.ignoredQualifiers)
    emitter.edits.replace(qualifier, "");

  Strings defined;
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields()) {
    const auto found = program.coarrays.find(declaration);
    if (found == program.coarrays.end())
      continue;
    const Coarray &coarray = found->second;
    const bool isStatic = !coarray.declaration->isExternallyVisible();
    const std::string descriptor = "xmprt_coarray " + descriptorName(coarray);
    emitter.need("XMPRT_NEEDS_IMAGES");
    emitter.prologue += (isStatic ? "static " : "extern ") + descriptor + ";\n";
    if (!placeDefinition(emitter, coarray))
      continue;
    const bool isConstant = coarray.declaration->getType().isConstant(program.context);
    emitter.epilogue +=
        (isStatic ? "static " : "") + descriptor + " = " +
        call("XMPRT_COARRAY", {declaration->getName().str(), isConstant ? "1" : "0"}) + ";\n";
    defined.push_back(descriptorOf(coarray));
  }
  if (!defined.empty())
    emitter.epilogue += call("XMPRT_REGISTER_COARRAYS", defined) + "\n";
}

} // namespace penumbra
