// A nest that is a pipeline runs once for each block of the loop that is cut:
//
//   xmprt_pipeline *const xmp_pipeline = xmprt_begin_pipeline(&site, range of j, the swept arrays);
//   while (xmprt_next_block(xmp_pipeline)) {
//     const xmprt_range xmp_block = xmprt_current_block(xmp_pipeline);
//     for (i ...) for (int j = xmp_block.xmp_first; j < xmp_block.xmp_end; j++) ... }
#include "translator/lower/Exchanges.h"
#include "translator/lower/Loops.h"

namespace penumbra {

using namespace clang;

void NestLowering::planBlocks() {
  if (!pipeline)
    return;
  for (const LoopShape &guard : pipeline->guards)
    cutRange += call("xmprt_is_empty", {serialRange(guard)}) + " ? xmprt_make_range(0, 0, 1) : ";
  cutRange += serialRange(pipeline->cut);
}

std::string NestLowering::blockOf(const ForStmt *loop) const {
  return pipeline && pipeline->cut.loop == loop ? local("xmp_block") : "";
}

std::string NestLowering::pipelineCode() const {
  emitter.need("XMPRT_NEEDS_HALOS");
  Strings arrays;
  for (const auto &[field, halo, dimension, written] : pipeline->arrays)
    arrays.push_back(
        "\n{" +
        commaSeparated({fieldValue(emitter, field), haloValue(halo), std::to_string(dimension),
                        std::to_string(written.low), std::to_string(written.high)}) +
        "}");
  const std::string running = local("xmp_pipeline");
  const std::string begin =
      call("xmprt_begin_pipeline",
           {site, cutRange, std::to_string(arrays.size()),
            arrayLiteral("xmprt_swept_array", arrays), pipeline->roundsByOrder ? "0" : "1"});
  return formatted("xmprt_pipeline *const {0} = {1};\nwhile (xmprt_next_block({0})) ", running,
                   begin) +
         "{\n" +
         formatted("const xmprt_range {0} = xmprt_current_block({1});\n",
                   blockOf(pipeline->cut.loop), running);
}

} // namespace penumbra
