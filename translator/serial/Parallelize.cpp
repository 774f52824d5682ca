#include "translator/serial/Parallelize.h"

#include "translator/analysis/Calls.h"
#include "translator/lower/Lower.h"
#include "translator/serial/PlainCode.h"

namespace penumbra {

std::string parallelizeProgram(const Program &program, const Effects &effects,
                               const TranslationRequest &request, Diagnostics &diagnostics) {
  Emitter emitter(program, effects, request);
  emitter.need("XMPRT_NEEDS_SERIAL");
  emitter.include("xmprt/serial.h");
  emitter.prologue += "#undef _XCALABLEMP\n"; // the runtime's header defines it
  if (program.syntax.voidMain)
    lowerVoidMain(emitter, *program.syntax.voidMain);

  Slices slices(program, effects);
  const SerialNests nests = findNests(program, effects, request.sums, slices);
  for (const Remark &remark : request.remarks ? nests.remarks : std::set<Remark>())
    diagnostics.remark(remark.token, remark.text);
  SlicePrinter printer(emitter, slices);
  UntestedCopies copies(emitter);
  std::deque<NestText> texts;
  for (const SerialNest &nest : nests.nests)
    texts.emplace_back(emitter, nest, printer, copies);
  for (const clang::FunctionDecl *function : effects.calls().defined())
    if (function->isExternallyVisible() && !function->isInlined() && !function->isWeak() &&
        !function->isMain())
      printer.exportFunction(function);
  lowerPlainCode(emitter, nests, texts);
  return emitter.finish();
}

} // namespace penumbra
