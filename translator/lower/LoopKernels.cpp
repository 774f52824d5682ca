// A `loop` or a `task` that is a kernel leaves a call behind:
//
//   xmprt_range xmp_box[2]; xmp_box[0] = part of i; xmp_box[1] = part of j;
//   if (!xmprt_is_empty(xmp_box[0]) && ...) {
//     struct xmp_arguments21 xmp_arguments = {...};
//     if (xmprt_takes_kernels()) xmprt_submit(&xmp_nest21, &xmp_arguments, xmp_box, its footprint);
//     else xmp_kernel21(&xmp_arguments, xmp_box); }
#include "translator/analysis/Stencils.h"
#include "translator/kernels/Types.h"
#include "translator/lower/Exchanges.h"
#include "translator/lower/Loops.h"
#include "translator/lower/Lower.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;

static std::string footprintArguments(Emitter &emitter, const Kernel &kernel,
                                      const KernelText &text) {
  Strings accesses, reads;
  for (const auto &[field, writes, spans] : kernel.accesses) {
    Strings values;
    for (const auto &[axis, low, high] : spans)
      values.push_back(
          "{" +
          commaSeparated({axis ? std::to_string(*axis) : "XMPRT_NO_AXIS",
                          low.empty() ? "XMPRT_NONE" : low, high.empty() ? "XMPRT_NONE" : high}) +
          "}");
    accesses.push_back("\n{" +
                       commaSeparated({fieldValue(emitter, field), writes ? "1" : "0",
                                       arrayLiteral("xmprt_offsets", values)}) +
                       "}");
  }
  for (const VarDecl *variable : kernel.variablesRead)
    reads.push_back("{" + formatted("&{0}, sizeof {0}", variable->getName()) + "}");
  std::set<std::string> pointers = kernel.pointersRead;
  for (const std::string &pointer : text.followedPointers())
    pointers.insert(pointer);
  for (const std::string &pointer : pointers)
    reads.push_back("{" + pointer + ", 0}");
  return commaSeparated({std::to_string(accesses.size()),
                         arrayLiteral("xmprt_nest_access", accesses), std::to_string(reads.size()),
                         arrayLiteral("xmprt_plain_read", reads)});
}

static std::string flagsOf(const Kernel &kernel) {
  Strings flags;
  for (const auto &[isSet, name] :
       {std::pair(kernel.leadsWithFirstAxis, "XMPRT_LEADS_WITH_FIRST_AXIS"),
        std::pair(kernel.accumulates, "XMPRT_ACCUMULATES"),
        std::pair(kernel.isThreaded, "XMPRT_THREADED"),
        std::pair(kernel.runsAtOnce, "XMPRT_RUNS_AT_ONCE")})
    if (isSet)
      flags.emplace_back(name);
  return llvm::join(flags, " | ");
}

std::string kernelCall(Emitter &emitter, const Accesses &accesses, const Kernel &kernel,
                       KernelText &text, const Strings &ranges) {
  const Program &program = emitter.program;
  const FunctionDecl *function = program.index.function(kernel.outline.body);
  for (const auto &[name, array] : accesses.localNamesOf(kernel.outline.body))
    text.pass(array ? *spellAbove(program, function, array->element) + " *" : "xmprt_index", name);
  for (const Use &use : usesIn(program, kernel.outline.tokens))
    if (use.array->alignedBy->block)
      text.passDescriptor(emitter.descriptor(*use.array));
  // The queue is run before a template's block ends.
  for (const IndexSpace &space : program.spaces)
    if (space.declaredBy->block && space.declaredBy->scope.contains(kernel.outline.tokens.begin))
      text.pass(space.isTemplate ? "xmprt_template *" : "xmprt_nodes *", emitter.descriptor(space));
  std::vector<unsigned> axes;
  for (const Kernel::Loop &loop : kernel.loops)
    axes.push_back(loop.axis);
  text.print(axes, flagsOf(kernel));

  const std::string box = axes.empty() ? "0" : text.box;
  std::string code = "{\n";
  for (const std::string &pointer : kernel.pointersReadAbove)
    code += call("xmprt_before_access", {pointer, "1", "0"}) + ";\n";
  if (!axes.empty())
    code += formatted("xmprt_range {0}[{1}];\n", box, axes.size());
  Strings tests;
  for (const auto &[i, range] : llvm::enumerate(ranges)) {
    code += formatted("{0}[{1}] = ", box, i);
    for (size_t outer = 0; kernel.loops[i].mayTrap && outer < i; outer++)
      code += formatted("xmprt_is_empty({0}[{1}]) ? {0}[{1}] : ", box, outer);
    code += range + ";\n";
    tests.push_back(formatted("!xmprt_is_empty({0}[{1}])", box, i));
  }
  if (!tests.empty())
    code += "if (" + llvm::join(tests, " && ") + ") ";
  return code + "{\n" + text.argumentsCode() + "if (xmprt_takes_kernels())\n" +
         call("xmprt_submit", {"&" + text.descriptor, "&" + text.arguments, box,
                               footprintArguments(emitter, kernel, text)}) +
         ";\nelse\n" + call(text.function, {"&" + text.arguments, box}) + "; } }";
}

std::string NestLowering::pieceOf(const ForStmt *loop) const {
  for (size_t i = 0; kernel && i < kernel->loops.size(); i++)
    if (kernel->loops[i].shape.loop == loop)
      return formatted("{0}[{1}]", kernelText->box, i);
  return "";
}

void NestLowering::planPieces() {
  for (size_t i = 0; kernel && i < kernel->loops.size(); i++) {
    const auto &[shape, level, axis, mayTrap] = kernel->loops[i];
    const std::string all = serialRange(shape);
    wholeRanges.push_back(level && isDivided(*level) ? blockPart(*level, all) : all);
  }
}

void NestLowering::lowerUndividedPiece(const ForStmt *loop) {
  for (const auto &[shape, level, axis, mayTrap] :
       kernel ? kernel->loops : std::vector<Kernel::Loop>())
    if (shape.loop == loop && !(level && isDivided(*level)))
      replaceBounds(shape, pieceOf(loop) + ".xmp_first", pieceOf(loop) + ".xmp_end", "");
}

void NestLowering::lowerKernel() {
  kernelText->takeBody();
  for (unsigned axis = 0; axis < nest.axes.size(); axis++)
    kernelText->pass("xmprt_owner", owner(axis));
  emitter.edits.replace(construct.at(),
                        kernelCall(emitter, accesses, *kernel, *kernelText, wholeRanges));
}

} // namespace penumbra
