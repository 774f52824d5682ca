#include "translator/serial/Parallelize.h"

#include "translator/lower/Lower.h"

namespace penumbra {

std::string parallelizeProgram(const Program &program, const Effects &effects,
                               const TranslationRequest &request, Diagnostics & /*diagnostics*/) {
  Emitter emitter(program, effects, request);
  emitter.need("XMPRT_NEEDS_SERIAL");
  emitter.prologue += "#undef _XCALABLEMP\n"; // the runtime's header defines it
  if (program.syntax.voidMain)
    lowerVoidMain(emitter, *program.syntax.voidMain);
  return emitter.finish();
}

} // namespace penumbra
