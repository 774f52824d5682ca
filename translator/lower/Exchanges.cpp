#include "translator/lower/Exchanges.h"

#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/lower/Operands.h"
#include "translator/lower/Rims.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;

// The name's own tokens may already be an element's address, so it is spelt anew.
std::string fieldValue(Emitter &emitter, const Field &field) {
  const auto *member = dyn_cast<MemberExpr>(field.name->IgnoreParenImpCasts());
  return "{" + emitter.descriptor(*field.array) + ", " +
         (member ? emitter.program.spell(member->getBase()) + (member->isArrow() ? "->" : ".")
                 : "") +
         emitter.pointerName(*field.array) + "}";
}

std::string haloValue(const Halo &halo) {
  return "{" + widthsPointer(halo) + (halo.hasCorners ? ", XMPRT_EXACT}" : ", XMPRT_ORTHOGONAL}");
}

static std::string fieldLiteral(Emitter &emitter, const Field &field) {
  return "(xmprt_field)" + fieldValue(emitter, field);
}

Exchanges::Exchanges(Emitter &emitter, const Decisions &decisions)
    : emitter(emitter), program(emitter.program), decisions(decisions) {
  for (const auto &[at, exchange] : decisions.exchanges)
    for (const HaloUpdate &update : exchange.updates)
      if (update.onceIn && flagsByLoop[update.onceIn].count(at) == 0)
        flagsByLoop[update.onceIn][at] = emitter.newFlag("xmp_is_fresh");
}

// The written subscript stays, so that its variables are still used and its effects still happen.
void Exchanges::lowerSubscripts() {
  for (const auto &[subscript, wrapped] : decisions.wrappedSubscripts) {
    const TokenRange inside = subscriptOf(program, subscript).inside;
    if (!wrapped.image.empty()) {
      emitter.edits.wrap(inside, "((void)(", "), " + wrapped.image + ")");
      continue;
    }
    const GlobalArray &array = *wrapped.array;
    emitter.edits.wrap(inside, "xmprt_stored_image((",
                       formatted("), {0}, {1}, {2}, {3}, {4}, {5})", emitter.descriptor(array),
                                 wrapped.dimension, emitter.descriptor(*array.with),
                                 *array.dimensions[wrapped.dimension].axis, wrapped.below,
                                 wrapped.above));
  }
  for (const auto &[use, dimension, writes, isShared, margin] : decisions.watchedSubscripts) {
    const GlobalArray &array = *use->array;
    emitter.edits.wrap(
        subscriptOf(program, use->subscripts[dimension]).inside, "xmprt_watched_index((",
        "), " +
            commaSeparated({emitter.sharedSite(program.begin(use->name)),
                            fieldLiteral(emitter, {&array, use->name}), std::to_string(dimension),
                            emitter.descriptor(*array.with),
                            std::to_string(*array.dimensions[dimension].axis),
                            std::to_string(margin),
                            writes     ? "XMPRT_WRITES_EDGE"
                            : isShared ? "XMPRT_READS_SHARED_SHADOW"
                                       : "XMPRT_READS_PRIVATE_SHADOW"}) +
            ")");
  }
}

std::string Exchanges::clausesValue(const HaloUpdate &update) const {
  if (!update.halo) {
    const frontend::Reflect &reflect = *update.directive->as<frontend::Reflect>();
    return "{" + widthsPointer(emitter, *update.directive, reflect.widths) +
           (reflect.orthogonal ? ", XMPRT_ORTHOGONAL}" : ", 0}");
  }
  return haloValue(*update.halo);
}

std::string Exchanges::exchangeCall(const Construct &construct,
                                    ArrayRef<const HaloUpdate *> updates,
                                    const std::string &isDone) {
  emitter.need("XMPRT_NEEDS_HALOS");
  Strings fields, halos;
  for (const HaloUpdate *update : updates) {
    fields.push_back(fieldValue(emitter, update->field));
    halos.push_back(clausesValue(*update));
  }
  const auto *reflect = construct.as<frontend::Reflect>();
  Strings arguments = {emitter.newSite(construct.at()), std::to_string(updates.size()),
                       arrayLiteral("xmprt_field", fields), arrayLiteral("xmprt_halo", halos),
                       isDone};
  if (decisions.queuesExchanges && !(reflect && reflect->async))
    return call("xmprt_queue_exchange", arguments) + ";\n";
  arguments.push_back(
      emitter.term(construct, reflect ? reflect->async : std::nullopt, "XMPRT_NONE"));
  return call(emitter.directiveCall("exchange"), arguments) + ";\n";
}

std::string Exchanges::exchangeCode(const Construct &construct, const PlannedExchange &exchange) {
  llvm::MapVector<const Stmt *, std::vector<const HaloUpdate *>> byLoop;
  std::string code;
  for (const HaloUpdate &update : exchange.updates) {
    const std::string field = fieldLiteral(emitter, update.field);
    if (update.mayHoldSums)
      code += call("xmprt_require_collected", {emitter.site(construct.at()), field}) + ";\n";
    if (update.mayBeUnset && !update.field.array->isArrayObject())
      code += "if ((" + field + ").data)\n" + exchangeCall(construct, &update, "0");
    else
      byLoop[update.onceIn].push_back(&update);
  }
  for (const auto &[loop, updates] : byLoop)
    code += exchangeCall(construct, updates,
                         loop ? "&" + flagsByLoop.at(loop).at(construct.at()) : "0");
  Strings tests;
  for (const auto &[on, axis, low, high] : exchange.onlyIfSplit)
    if (const std::string test =
            call("xmprt_is_split", {emitter.descriptor(*on), std::to_string(axis), low, high});
        !llvm::is_contained(tests, test))
      tests.push_back(test);
  return tests.empty() || code.empty()
             ? code
             : "if (" + llvm::join(tests, " || ") + ") {\n" + code + "}\n";
}

std::optional<std::string> Exchanges::codeFor(const Construct &reflect) {
  const auto found = decisions.exchanges.find(reflect.at());
  if (found == decisions.exchanges.end())
    return std::nullopt;
  // A variable may have no use but in a clause that is gone.
  std::string uses;
  if (found->second.updates.size() < reflect.as<frontend::Reflect>()->arrays.size())
    for (const auto &[token, operand] : reflect.operands)
      if (!program.objectNames.contains(operand) && !program.constant(operand))
        uses += "(void)sizeof(" + emitter.text(operand) + "); ";
  return "{ " + uses + StringRef(exchangeCode(reflect, found->second)).rtrim().str() + " }";
}

std::string Exchanges::assumptionsCode(const Construct &construct, const Assumptions &assumptions) {
  const std::string site = emitter.site(construct.at());
  std::string code;
  for (const auto &[field, dimension, period, needsWholeTemplate] : assumptions.periods)
    code +=
        call("xmprt_require_period", {site, fieldLiteral(emitter, field), std::to_string(dimension),
                                      period, needsWholeTemplate ? "1" : "0"}) +
        ";\n";
  for (const auto &[written, read, subscripts] : assumptions.separations) {
    Strings meet;
    for (const auto &[a, b] : subscripts)
      meet.push_back(formatted("({0}) == ({1})", a, b));
    code += call("xmprt_require_apart",
                 {site, fieldLiteral(emitter, written), fieldLiteral(emitter, read),
                  meet.empty() ? "1" : llvm::join(meet, " && ")}) +
            ";\n";
  }
  for (const auto &[field, violation, message] : assumptions.tests)
    code += "if (" +
            formatted(violation.c_str(), emitter.descriptor(*field.array),
                      emitter.descriptor(*field.array->with), fieldLiteral(emitter, field)) +
            ")\n" + call("xmprt_fail_assumption", {site, stringLiteral(message)}) + ";\n";
  return code;
}

void Exchanges::surround(const Construct &construct, TokenRange whole) {
  const TokenIndex at = construct.at();
  const auto *reflect = construct.as<frontend::Reflect>();
  std::string before;
  if (const auto found = decisions.assumptions.find(at); found != decisions.assumptions.end())
    before += assumptionsCode(construct, found->second);
  const auto planned = decisions.exchanges.find(at);
  const std::string exchange = planned != decisions.exchanges.end() && !reflect
                                   ? exchangeCode(construct, planned->second)
                                   : "";
  const auto used = decisions.rimLayersUsed.find(at);
  before += used == decisions.rimLayersUsed.end()
                ? exchange
                : "if (!" +
                      call("xmprt_use_rim", {rimPointer(emitter), std::to_string(used->second)}) +
                      ") {\n" + exchange + "}\n";
  if (const auto found = decisions.scatters.find(at); found != decisions.scatters.end())
    for (const auto &[field, halo, clears] : found->second)
      before +=
          call(reflect ? "xmprt_collect_sums" : "xmprt_begin_sums",
               {emitter.site(at), fieldLiteral(emitter, field),
                reflect ? widthsPointer(emitter, construct, reflect->widths) : widthsPointer(halo),
                clears ? "1" : "0"}) +
          ";\n";
  if (const auto found = decisions.watches.find(at); found != decisions.watches.end()) {
    std::string watches = formatted(
        "const int {0} XMPRT_SCOPED(xmprt_end_watch) = {1};\n", emitter.uniqueName("xmp_watch"),
        call("xmprt_begin_watch",
             {emitter.site(at), decisions.incompleteWatches.count(at) != 0 ? "0" : "1"}));
    for (const auto &[field, isWritten] : found->second)
      watches += call("xmprt_watch", {fieldLiteral(emitter, field), isWritten ? "1" : "0"}) + ";\n";
    emitter.edits.wrap(whole, "{ " + watches, " }");
  }
  if (before.empty())
    return;
  if (runsOnEveryThread(program, construct))
    before = "_Pragma(\"omp barrier\") _Pragma(\"omp master\") {\n" + before +
             "} _Pragma(\"omp barrier\")\n";
  emitter.edits.wrap(whole, "{ " + before, " }");
}

void Exchanges::resetExchangeFlags(const Stmt *statement) {
  const auto found = flagsByLoop.find(statement);
  if (found == flagsByLoop.end())
    return;
  std::string resets;
  for (const auto &[at, flag] : found->second)
    resets += flag + " = 0; ";
  const auto *loop = dyn_cast<ForStmt>(statement);
  emitter.edits.wrap({loop ? startOfLoopPragmas(program, loop) : program.begin(statement),
                      program.lastPrintedToken(program.statementRange(statement)) + 1},
                     "{ " + resets, " }");
}

std::string waitForExchange(Emitter &emitter, const Construct &loop) {
  const std::string id = emitter.term(loop, *loop.as<frontend::Loop>()->reshape->async);
  return call("xmprt_wait_async",
              {emitter.site(loop.at()), "1", arrayLiteral("xmprt_index", {id}), "0"}) +
         ";";
}

} // namespace penumbra
