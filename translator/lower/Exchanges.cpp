#include "translator/lower/Exchanges.h"

#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/lower/Operands.h"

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

static std::string fieldLiteral(Emitter &emitter, const Field &field) {
  return "(xmprt_field)" + fieldValue(emitter, field);
}

Exchanges::Exchanges(Emitter &emitter, const Decisions &decisions)
    : emitter(emitter), program(emitter.program), decisions(decisions) {
  for (const auto &[at, exchange] : decisions.exchanges)
    for (const Transfer &transfer : exchange.transfers)
      if (transfer.onceIn && flagsByLoop[transfer.onceIn].count(at) == 0)
        flagsByLoop[transfer.onceIn][at] = emitter.newFlag("xmp_is_fresh");
}

// The written subscript stays, so that its variables are still used and its effects still happen.
void Exchanges::lowerWrappedSubscripts() {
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
}

std::string Exchanges::haloValue(const Transfer &transfer) const {
  if (!transfer.halo) {
    const frontend::Reflect &reflect = *transfer.directive->as<frontend::Reflect>();
    return "{" + widthsPointer(emitter, *transfer.directive, reflect.widths) +
           (reflect.orthogonal ? ", XMPRT_ORTHOGONAL}" : ", 0}");
  }
  return "{" + widthsPointer(*transfer.halo) +
         (transfer.halo->hasCorners ? ", XMPRT_EXACT}" : ", XMPRT_ORTHOGONAL}");
}

std::string Exchanges::transferCall(const Construct &construct,
                                    ArrayRef<const Transfer *> transfers,
                                    const std::string &isDone) {
  emitter.need("XMPRT_NEEDS_HALOS");
  Strings fields, halos;
  for (const Transfer *transfer : transfers) {
    fields.push_back(fieldValue(emitter, transfer->field));
    halos.push_back(haloValue(*transfer));
  }
  const auto *reflect = construct.as<frontend::Reflect>();
  return call(emitter.directiveCall("exchange"),
              {emitter.newSite(construct.at()), std::to_string(transfers.size()),
               arrayLiteral("xmprt_field", fields), arrayLiteral("xmprt_halo", halos), isDone,
               emitter.term(construct, reflect ? reflect->async : std::nullopt, "XMPRT_NONE")}) +
         ";\n";
}

std::string Exchanges::exchangeCode(const Construct &construct, const Exchange &exchange) {
  llvm::MapVector<const Stmt *, std::vector<const Transfer *>> byLoop;
  for (const Transfer &transfer : exchange.transfers)
    byLoop[transfer.onceIn].push_back(&transfer);
  std::string code;
  for (const auto &[loop, transfers] : byLoop)
    code += transferCall(construct, transfers,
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
  if (found->second.transfers.size() < reflect.as<frontend::Reflect>()->arrays.size())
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
  return code;
}

void Exchanges::surround(const Construct &construct, TokenRange whole) {
  const TokenIndex at = construct.at();
  if (const auto *reflect = construct.as<frontend::Reflect>()) {
    std::string after;
    for (const frontend::ArrayName &name : reflect->arrays)
      if (reflect->reduces && emitter.request.infersHalos)
        after += "\n" +
                 call("xmprt_end_scatter",
                      {fieldLiteral(emitter, {&construct.array(name), construct.operand(name)})}) +
                 ";";
    if (!after.empty())
      emitter.edits.wrap(whole, "{ ", after + " }");
    return;
  }
  std::string before;
  if (const auto found = decisions.assumptions.find(at); found != decisions.assumptions.end())
    before += assumptionsCode(construct, found->second);
  if (const auto found = decisions.exchanges.find(at); found != decisions.exchanges.end())
    before += exchangeCode(construct, found->second);
  if (const auto found = decisions.scatters.find(at); found != decisions.scatters.end())
    for (const Field &field : found->second)
      before +=
          call("xmprt_begin_scatter", {emitter.site(at), fieldLiteral(emitter, field)}) + ";\n";
  if (before.empty())
    return;
  if (runsOnEveryThread(program, construct))
    before = "_Pragma(\"omp barrier\") _Pragma(\"omp master\") {\n" + before +
             "} _Pragma(\"omp barrier\")\n";
  emitter.edits.wrap(whole, "{ " + before, " }");
}

void Exchanges::lowerQuietLoop(const Stmt *statement) {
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

} // namespace penumbra
