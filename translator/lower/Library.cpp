// The parts of the library that only a compiler can provide.
#include "translator/check/Selections.h"
#include "translator/lower/Coarrays.h"
#include "translator/lower/Lower.h"

namespace penumbra {
namespace {

using namespace clang;

void lowerDescriptorQuery(Emitter &emitter, const DescriptorQuery &query) {
  emitter.edits.replace(emitter.program.rangeOf(query.expression),
                        query.space
                            ? "((void *)" + emitter.descriptor(*query.space) + ")"
                            : call("xmprt_describe", {emitter.descriptor(*query.array),
                                                      emitter.pointer(*query.array, query.name)}));
}

/// Callers pass `int` extents through `...`, so they go into an array instead.
void lowerMalloc(Emitter &emitter, const CallExpr *allocation) {
  const Program &program = emitter.program;
  const TokenRange whole = program.rangeOf(allocation);
  std::string descriptor = emitter.text(allocation->getArg(0));
  // The pointer has no value yet, so it must not be read.
  for (const DescriptorQuery &query : program.descriptorQueries)
    if (query.expression == allocation->getArg(0)->IgnoreParenCasts())
      descriptor = emitter.descriptor(*query.array);
  Strings extents;
  for (const Expr *extent : llvm::drop_begin(allocation->arguments()))
    extents.push_back(emitter.index(extent));
  emitter.edits.replace(whole, "(" +
                                   call("xmprt_malloc", {emitter.site(whole.begin), descriptor,
                                                         std::to_string(extents.size()),
                                                         arrayLiteral("xmprt_index", extents)}) +
                                   ")");
}

/// Those that can end the job, and so must be able to say where.
bool mayFail(StringRef function) {
  static constexpr StringRef families[] = {"transpose",
                                           "matmul",
                                           "gather",
                                           "scatter",
                                           "pack",
                                           "unpack",
                                           "sort_",
                                           "fopen",
                                           "fclose",
                                           "fread",
                                           "fwrite",
                                           "fseek",
                                           "ftell",
                                           "file_",
                                           "set_range",
                                           "nc_",
                                           "free",
                                           "barrier",
                                           "test_async",
                                           "get_mpi_comm",
                                           "get_image_index",
                                           "get_primary_image_index"};
  return function.consume_front("xmp_") &&
         llvm::any_of(families, [&](StringRef prefix) { return function.starts_with(prefix); });
}

} // namespace

void lowerVoidMain(Emitter &emitter, TokenIndex type) {
  const Tokens &tokens = emitter.program.tokens;
  emitter.edits.replace(type, "int");
  TokenIndex token = type;
  while (!tokens[token].isOneOf(tok::l_brace, tok::eof))
    token++;
  for (const TokenIndex end = tokens.endOfGroup(token); token < end; token++)
    if (tokens[token].is(tok::kw_return) && tokens[token + 1].is(tok::semi))
      emitter.edits.replace(token, "return 0");
}

void lowerLibraryCalls(Emitter &emitter) {
  const Program &program = emitter.program;
  for (const DescriptorQuery &query : program.descriptorQueries)
    lowerDescriptorQuery(emitter, query);
  for (const Stmt *node : llvm::reverse(program.index.all())) {
    // In this same walk, since each of these may stand inside the other.
    lowerCoarrayExpression(emitter, node);
    const auto *library = dyn_cast<CallExpr>(node);
    if (library && calleeName(library) == "xmp_malloc")
      lowerMalloc(emitter, library);
    else if (library && mayFail(calleeName(library)))
      emitter.edits.wrap(program.rangeOf(library),
                         "(xmprt_calling_from(" + emitter.site(program.begin(library)) + "), ",
                         ")");
  }
  if (program.syntax.voidMain)
    lowerVoidMain(emitter, *program.syntax.voidMain);
}

} // namespace penumbra
