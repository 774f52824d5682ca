#include "translator/lower/KernelText.h"

#include "translator/kernels/Outline.h"
#include "translator/kernels/Types.h"
#include "translator/lower/Lower.h"
#include "translator/print/FilePrinter.h"
#include "translator/print/TokenPrinter.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;
using Kind = Capture::Kind;

static std::string nameAt(Emitter &emitter, const char *stem, const Outline &outline) {
  return emitter.uniqueName(
      formatted("{0}{1}", stem, emitter.program.lineOf(outline.tokens.begin)));
}

KernelText::KernelText(Emitter &emitter, const Outline &outline)
    : box(emitter.name("xmp_box")), arguments(emitter.name("xmp_arguments")),
      function(nameAt(emitter, "xmp_kernel", outline)),
      descriptor(nameAt(emitter, "xmp_nest", outline)), emitter(emitter), program(emitter.program),
      outline(outline), enclosing(program.index.function(outline.body)),
      tag(nameAt(emitter, "xmp_arguments", outline)) {
  for (const Expr *load : outline.hoistedLoads) {
    const std::string name = emitter.name(formatted("xmp_loaded{0}", hoisted.size() + 1));
    emitter.edits.replace(program.rangeOf(load),
                          hoisted.try_emplace(emitter.text(load), name, load).first->second.first);
  }
}

void KernelText::takeBody() {
  lowerOpenMPPragmas(emitter, outline.tokens);
  body = printTokensWithLines(program.tokens, emitter.edits, outline.tokens);
  emitter.edits.replace(outline.tokens, "");
  emitter.movedText.push_back(outline.tokens);
  addIdentifiers(body, mentioned);
  for (const Capture &capture : llvm::reverse(outline.captures))
    if (capture.kind == Kind::Constant && mentions(capture.variable->getName()))
      addIdentifiers(emitter.text(capture.variable->getInit()), mentioned);
  for (const EnumConstantDecl *enumerator : outline.enumerators)
    locals += formatted("enum {{ {0} = {1} };\n", enumerator->getName(),
                        enumerator->getInitVal().getExtValue());
  for (const Capture &capture : outline.captures)
    passCapture(capture);
  for (const auto &[text, entry] : hoisted) {
    const auto &[name, load] = entry;
    const std::string type = *spellAbove(program, enclosing, load->getType().getUnqualifiedType());
    addArgument(type + " " + name, text);
    locals += formatted("{0} const {1} XMPRT_UNUSED = {2}->{1};\n", type, name, arguments);
  }
}

void KernelText::addArgument(const std::string &declaration, const std::string &value) {
  members.push_back(declaration + ";");
  values.push_back(value);
}

void KernelText::pass(const std::string &type, const std::string &name) {
  if (!mentioned.erase(name))
    return;
  addArgument(type + " " + name, name);
  locals += formatted("{0} const {1} XMPRT_UNUSED = {2}->{1};\n", type, name, arguments);
}

void KernelText::passDescriptor(const std::string &name) {
  if (!mentioned.erase(name))
    return;
  addArgument("xmprt_array " + name, "*" + name);
  afterValues += formatted("{0}.{1}.object.kind = 0;\n", arguments, name);
  locals += formatted("const xmprt_array *const {0} XMPRT_UNUSED = &{1}->{0};\n", name, arguments);
}

/// In the kernel, the extents of a variable-length array are arguments too.
std::string KernelText::typeOf(const Capture &capture, bool isInKernel) {
  const VarDecl *variable = capture.variable;
  const QualType type = capturedType(program, capture);
  const bool isRenamed =
      program.arraysByDeclaration.contains(variable) && variable->getType()->isArrayType();
  const std::string name = variable->getName().str() + (isRenamed ? "_xmp" : "");
  if (type->isVariablyModifiedType() && !isInKernel)
    return "const volatile void *";
  if (variable->isFileVarDecl())
    return "__typeof__(" + name + ")";
  // A copy of an array is filled after its declaration.
  Qualifiers dropped;
  const bool isFilledLater = type->isArrayType() && capture.kind == Kind::Value;
  return *spellAbove(program, enclosing,
                     isFilledLater ? program.context.getUnqualifiedArrayType(type, dropped) : type,
                     [&](unsigned depth) {
                       std::string lvalue = "(1 ? 0 : " + name + ")";
                       for (unsigned level = 0; level < depth; level++)
                         lvalue += "[0]";
                       const std::string extent = formatted("xmp_{0}_extent{1}", name, depth);
                       addArgument("xmprt_index " + extent, call("XMPRT_EXTENT_OF", {lvalue}));
                       return arguments + "->" + extent;
                     });
}

void KernelText::passCapture(const Capture &capture) {
  const VarDecl *variable = capture.variable;
  const QualType captured = capturedType(program, capture);
  const bool isGlobalArray = program.arraysByDeclaration.contains(variable);
  const std::string name = variable->getName().str() +
                           (isGlobalArray && variable->getType()->isArrayType() ? "_xmp" : "");
  if (!isGlobalArray &&
      (!mentions(name) || capture.kind == Kind::Constant || capture.kind == Kind::Scratch))
    afterValues += formatted("(void)sizeof(__typeof__({0}) *);\n", name);
  if (!mentions(name))
    return;
  const std::string type = typeOf(capture, /*isInKernel=*/true), given = arguments + "->" + name;
  const auto declare = [&](const std::string &value) {
    const std::string declaration = formatted("{0} {1} XMPRT_UNUSED{2}", type, name, value);
    locals +=
        (variable->isFileVarDecl() ? call("XMPRT_HIDING", {declaration}) : declaration + ";") +
        "\n";
  };
  if (capture.kind == Kind::Scratch) {
    declare("");
  } else if (capture.kind == Kind::Constant) {
    locals += variable->isStaticLocal() ? "static " : "";
    declare(" = " + emitter.text(variable->getInit()));
  } else if (capture.kind == Kind::Result) {
    addArgument(type + " *" + name, "&" + name);
    declare(" = *" + given);
    copiesOut += formatted("*{0} = {1};\n", given, name);
  } else if (captured->isArrayType()) {
    addArgument(formatted("unsigned char {0}[sizeof({1})]", name, type), "{0}");
    afterValues += formatted("__builtin_memcpy({0}.{1}, {1}, sizeof {1});\n", arguments, name);
    declare("");
    locals += formatted("__builtin_memcpy(XMPRT_ADDRESS({0}), {1}, sizeof {0});\n", name, given);
  } else {
    addArgument(typeOf(capture, /*isInKernel=*/false) + " " + name, name);
    declare(" = " + (captured->isVariablyModifiedType() ? call("XMPRT_ADDRESS", {given}) : given));
  }
}

void KernelText::print(const std::vector<unsigned> &axes, const std::string &flags) {
  if (members.empty())
    addArgument("int xmp_nothing", "0");
  const std::string given = emitter.name("xmp_given"), ranges = emitter.name("xmp_ranges");
  Strings copiedRanges, axisNumbers;
  for (const unsigned axis : axes) {
    copiedRanges.push_back(formatted("{0}[{1}]", ranges, copiedRanges.size()));
    axisNumbers.push_back(std::to_string(axis));
  }
  const TokenIndex first = outline.tokens.begin, start = startOf(program, enclosing);
  const PresumedLoc place =
      program.context.getSourceManager().getPresumedLoc(program.tokens[first].getLocation());
  std::string text = "\n" + lineDirective(program.tokens, first);
  text += "struct " + tag + " { " + llvm::join(members, " ") + " };\n";
  text +=
      formatted(
          "static XMPRT_KERNEL {0}void {1}(const void *{2}, const xmprt_range *{3} XMPRT_UNUSED) ",
          outline.inlinesCalls ? "XMPRT_INLINES_CALLS " : "", function, given, ranges) +
      "{\n";
  text += formatted("const struct {0} *const {1} XMPRT_UNUSED = (const struct {0} *){2};\n", tag,
                    arguments, given);
  if (!axes.empty())
    text += formatted("const xmprt_range {0}[] XMPRT_UNUSED = ", box) + "{" +
            commaSeparated(copiedRanges) + "};\n";
  text += locals + beforeBody + body + "\n" + afterBody + copiesOut + "}\n" +
          lineDirective(program.tokens, first);
  text +=
      "static XMPRT_UNUSED xmprt_kernel " + descriptor + " = {" +
      commaSeparated(
          {"{" + formatted("{0}, {1}, 0", stringLiteral(place.getFilename()), place.getLine()) +
               "}",
           std::to_string(program.lineOf(outline.tokens.end - 1)), function,
           "sizeof(struct " + tag + ")", flags.empty() ? "0" : flags, std::to_string(axes.size()),
           "{" + (axes.empty() ? "0" : commaSeparated(axisNumbers)) + "}"}) +
      "};\n";
  emitter.putAbove(start, text + lineDirective(program.tokens, start));
}

std::string KernelText::argumentsCode() const {
  return "struct " + tag + " " + arguments + " = {" + commaSeparated(values) + "};\n" + afterValues;
}

Strings KernelText::followedPointers() const {
  Strings pointers;
  for (const Expr *load : outline.hoistedLoads)
    for (const Stmt *node : program.index.below(load))
      if (const VarDecl *variable = isa<DeclRefExpr>(node) ? variableOf(cast<Expr>(node)) : nullptr;
          variable && variable->getType()->isPointerType() && mentions(variable->getName()))
        pointers.push_back(variable->getName().str());
  return pointers;
}

} // namespace penumbra
