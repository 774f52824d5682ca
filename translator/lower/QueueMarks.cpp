// The C for each QueueMark.
#include "translator/lower/Lower.h"

namespace penumbra {

using namespace clang;
using Kind = QueueMark::Kind;

static void lowerAccessTest(Emitter &emitter, const Expr *lvalue, StringRef test, bool writes) {
  emitter.edits.wrap(emitter.program.rangeOf(lvalue),
                     formatted("(*XMPRT_TOUCHED({0}, {1}, {2}, &", test,
                               emitter.uniqueName("xmp_at"), writes ? 1 : 0),
                     "))");
}

void lowerQueueMark(Emitter &emitter, const QueueMark &mark) {
  const Program &program = emitter.program;
  const auto &[kind, node, variable] = mark;
  if (kind == Kind::Load || kind == Kind::Store)
    return lowerAccessTest(emitter, cast<Expr>(node), "xmprt_before_access", kind == Kind::Store);

  const std::string name = emitter.uniqueName("xmp_guard");
  if (kind == Kind::PauseCall)
    return emitter.edits.wrap(program.rangeOf(cast<Expr>(node)), "XMPRT_PAUSED(" + name + ", ",
                              ")");
  if (kind == Kind::PauseUnlessKept) {
    const std::string isKept =
        emitter.testOfPromise("keeps_queue", calleeName(cast<CallExpr>(node)));
    return emitter.edits.wrap(program.rangeOf(cast<Expr>(node)),
                              formatted("XMPRT_PAUSED_UNLESS_KEPT({0}, {1}, ", name, isKept), ")");
  }
  const std::string declaration =
      kind == Kind::Open             ? call("XMPRT_OPEN_QUEUE", {name})
      : kind == Kind::PauseStatement ? call("XMPRT_PAUSE_QUEUE", {name})
      : kind == Kind::GuardArrays    ? call("XMPRT_GUARD_ARRAYS", {name})
                                  : call("XMPRT_GUARD_VARIABLE", {name, variable->getName().str()});
  if (!program.index.parent(node))
    emitter.declareAtTop(cast<CompoundStmt>(node), declaration);
  else if (kind == Kind::GuardArrays || kind == Kind::GuardVariable)
    emitter.edits.append(program.lastPrintedToken(program.statementRange(node)), " " + declaration);
  else
    emitter.edits.wrap(withPragmas(program, node), "{ " + declaration + "\n", " }");
}

} // namespace penumbra
