// A nest in a chain asks the runtime which piece of its iterations to run, if any:
//
//   xmprt_range xmp_box[2]; xmp_box[0] = part of i; xmp_box[1] = part of j;
//   if (xmprt_runs_whole() || (xmprt_is_noting() ? xmprt_note_nest(...) :
//   xmprt_take_piece(xmp_box)))
//     for (int i = xmp_box[0].xmp_first; ...) ...
#include "translator/check/OpenMP.h"
#include "translator/lower/Exchanges.h"
#include "translator/lower/Loops.h"
#include "translator/lower/Lower.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;

std::string NestLowering::pieceOf(const ForStmt *loop) const {
  for (size_t i = 0; chained && i < chained->loops.size(); i++)
    if (chained->loops[i].shape.loop == loop)
      return formatted("{0}[{1}]", local("xmp_box"), i);
  return "";
}

void NestLowering::planPieces() {
  for (size_t i = 0; chained && i < chained->loops.size(); i++) {
    const auto &[shape, level, axis, mayTrap] = chained->loops[i];
    const std::string all = serialRange(shape);
    wholeRanges.push_back(level && isDivided(*level) ? blockPart(*level, all) : all);
  }
}

void NestLowering::lowerUndividedPiece(const ForStmt *loop) {
  for (const auto &[shape, level, axis, mayTrap] :
       chained ? chained->loops : std::vector<ChainedNest::Loop>())
    if (shape.loop == loop && !(level && isDivided(*level)))
      replaceBounds(shape, pieceOf(loop) + ".xmp_first", pieceOf(loop) + ".xmp_end", "");
}

std::string NestLowering::openPiece() {
  Strings axes, accesses, flags;
  for (const ChainedNest::Loop &loop : chained->loops)
    axes.push_back(std::to_string(loop.axis));
  for (const auto &[field, writes, spans] : chained->accesses) {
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
  if (chained->leadsWithFirstAxis)
    flags.emplace_back("XMPRT_LEADS_WITH_FIRST_AXIS");
  if (chained->accumulates)
    flags.emplace_back("XMPRT_ACCUMULATES");
  if (chained->isThreaded)
    flags.emplace_back("XMPRT_THREADED");

  const std::string box = axes.empty() ? "0" : local("xmp_box");
  const std::string note =
      call("xmprt_note_nest",
           {std::to_string(axes.size()), arrayLiteral("int", axes), box,
            std::to_string(accesses.size()), arrayLiteral("xmprt_nest_access", accesses),
            flags.empty() ? "0" : llvm::join(flags, " | ")});
  std::string declaration =
      axes.empty() ? "" : formatted("xmprt_range {0}[{1}];\n", box, axes.size());
  for (const auto &[i, range] : llvm::enumerate(wholeRanges)) {
    declaration += formatted("{0}[{1}] = ", box, i);
    for (size_t outer = 0; chained->loops[i].mayTrap && outer < i; outer++)
      declaration += formatted("xmprt_is_empty({0}[{1}]) ? {0}[{1}] : ", box, outer);
    declaration += range + ";\n";
  }
  return "{ " + declaration +
         formatted("if (xmprt_runs_whole() || (xmprt_is_noting() ? {0} : xmprt_take_piece({1}))) ",
                   note, box) +
         "{\n";
}

void lowerChain(Emitter &emitter, const Chain &chain, const std::string &before,
                const std::string &after) {
  const Program &program = emitter.program;
  const TokenIndex first = program.begin(chain.statements.front());
  const Construct *construct = program.constructAt(chain.statements.front());
  const auto *loop =
      dyn_cast_or_null<ForStmt>(construct ? construct->body : chain.statements.front());
  const std::string name = emitter.uniqueName("xmp_chain");
  Strings flags;
  if (chain.isCollective)
    flags.emplace_back("XMPRT_COLLECTIVE");
  if (chain.hasSeveralNests)
    flags.emplace_back("XMPRT_SEVERAL_NESTS");
  emitter.edits.wrap(
      {loop ? std::min(first, startOfLoopPragmas(program, loop)) : first,
       program.lastPrintedToken(program.statementRange(chain.statements.back())) + 1},
      "{ " + before +
          formatted("xmprt_chain *const {0} = xmprt_begin_chain({1}, {2});\n", name,
                    emitter.newSite(first), llvm::join(flags, " | ")) +
          "do { ",
      "\n" + formatted("} while (xmprt_repeat_chain({0}));", name) + after + " }");
}

} // namespace penumbra
