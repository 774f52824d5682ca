#include "translator/lower/Rims.h"

#include "translator/check/OpenMP.h"
#include "translator/lower/Exchanges.h"

namespace penumbra {

using namespace clang;

static std::string rimName(Emitter &emitter) {
  emitter.include("xmprt/rims.h");
  return emitter.name("xmp_rim");
}

static std::string mostDepth(Emitter &emitter, const IndexSpace &space, const RimRoom &room) {
  emitter.include("xmprt/rims.h");
  return call("xmprt_most_halo_depth",
              {emitter.descriptor(space), std::to_string(room.cellElements)});
}

std::string rimPointer(Emitter &emitter) { return "&" + rimName(emitter); }

std::string widthsWithRoom(Emitter &emitter, const GlobalArray &array, const RimRoom &room) {
  Strings widths;
  for (const auto &[d, dimension] : llvm::enumerate(array.dimensions)) {
    const Strings own = {std::to_string(*dimension.below), std::to_string(*dimension.above)};
    widths.push_back(
        array.isDistributed(d)
            ? call("xmprt_width_with_room", {own[0], own[1], mostDepth(emitter, *array.with, room),
                                             std::to_string(room.layers)})
            : "{" + commaSeparated({own[0], own[1], "0"}) + "}");
  }
  return arrayLiteral("xmprt_width", widths);
}

void lowerDeepLoop(Emitter &emitter, const DeepLoop &deep, const RimRoom &room) {
  const Program &program = emitter.program;
  Strings fields, scalars;
  for (const Field &field : deep.fields)
    fields.push_back(fieldValue(emitter, field));
  // A copy, so that the variable may stay in a register.
  for (const std::string &scalar : deep.scalars)
    scalars.push_back("{&(__typeof__(" + scalar + ")){" + scalar + "}, sizeof(" + scalar + ")}");
  const std::string site = emitter.newSite(program.begin(deep.loop)), rim = rimPointer(emitter),
                    layers = std::to_string(deep.layers);
  const std::string refill =
      formatted("if (!{0}.is_off && {1})\n{2};\n", rimName(emitter),
                call("xmprt_wants_rim", {site, rim, emitter.descriptor(*deep.on),
                                         mostDepth(emitter, *deep.on, room), layers}),
                call("xmprt_fill_rim",
                     {site, rim, std::to_string(fields.size()), arrayLiteral("xmprt_field", fields),
                      std::to_string(scalars.size()), arrayLiteral("xmprt_plain_read", scalars)}));
  const auto toLastToken = [&](TokenIndex first) {
    return TokenRange{first, program.lastPrintedToken(program.statementRange(deep.loop)) + 1};
  };
  emitter.edits.wrap(toLastToken(program.begin(deep.loop->getBody())), "{ " + refill, " }");
  emitter.edits.wrap(toLastToken(startOfLoopPragmas(program, deep.loop)),
                     "{ xmprt_rim " + rimName(emitter) + " = {0, 0, 0, 0};\n", " }");
}

} // namespace penumbra
