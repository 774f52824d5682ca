// coarray on, image, post, wait, lock, unlock, the sync calls and the atomic operations: one
// runtime call each.
#include "translator/check/Coarrays.h"
#include "translator/lower/Coarrays.h"
#include "translator/lower/Operands.h"

namespace penumbra {
namespace {

using namespace clang;

void lowerSyncCall(Emitter &emitter, const CallExpr *sync) {
  const Program &program = emitter.program;
  const Stmt *parent = program.index.parent(sync);
  const Construct *construct = parent ? program.constructAt(parent) : nullptr;
  const auto *image = construct ? construct->as<frontend::Image>() : nullptr;
  Strings arguments = {emitter.sharedSite(program.begin(sync)),
                       image ? emitter.descriptor(construct->space(image->nodes)) : "0"};
  for (const Expr *argument : sync->arguments())
    arguments.push_back(emitter.text(argument));
  emitter.need("XMPRT_NEEDS_IMAGES");
  emitter.edits.replace(
      program.rangeOf(sync),
      call("xmprt" + calleeName(sync).drop_front(strlen("xmp")).str(), arguments));
}

void lowerAtomic(Emitter &emitter, const CallExpr *atomic, const AtomicFunction &function) {
  const Program &program = emitter.program;
  const Expr *atom = atomic->getArg(function.atom)->IgnoreParenImpCasts();
  const ImagePlace place = takePlace(emitter, atom);
  const std::string type = emitter.typeName(atom->getType().getUnqualifiedType(), place.lvalue);
  const auto operand = [&](bool isGiven, unsigned position) {
    return isGiven
               ? formatted("(unsigned long)({0}){1}", type, emitter.term(atomic->getArg(position)))
               : "0";
  };
  const bool loads = function.atom > 0;
  std::string code =
      call("xmprt_atomic",
           {emitter.sharedSite(program.begin(atomic)), place.coarray, place.image,
            "&" + place.lvalue, "sizeof(" + type + ")", function.operation.str(),
            operand(!loads, function.arguments - 1), operand(function.arguments > 2, 1)});
  if (loads)
    code = formatted("(void)(*{0} = (int){1})", emitter.term(atomic->getArg(0)), code);
  else if (function.returnsValue)
    code = call("XMPRT_AS", {type, code});
  else
    code = "(void)" + code;
  emitter.edits.replace(program.rangeOf(atomic), "(" + code + ")");
}

std::string signalCode(Emitter &emitter, const Construct &construct,
                       const frontend::Signal &signal) {
  const std::string tag =
      signal.tag ? "(int)" + emitter.term(construct, *signal.tag) : "XMPRT_NONE";
  return call(signal.waits ? "xmprt_wait" : "xmprt_post",
              {emitter.site(construct.at()), referencePointer(emitter, construct, signal.node),
               tag}) +
         ";";
}

/// The results go through `int`s of our own, since the user's may have any integer type.
std::string lockCode(Emitter &emitter, const Construct &construct, const frontend::Lock &lock) {
  const ImagePlace place = takePlace(emitter, construct.operand(lock.lock)->IgnoreParenImpCasts());
  Strings arguments = {emitter.site(construct.at()), place.coarray, place.image,
                       "&" + place.lvalue};
  std::string before, after;
  const auto receive = [&](const std::optional<frontend::Expr> &variable, const char *wanted) {
    const std::string name = emitter.name(wanted);
    arguments.push_back(variable ? "&" + name : "0");
    if (!variable)
      return;
    before += "int " + name + "; ";
    after += formatted(" {0} = {1};", emitter.term(construct, *variable), name);
  };
  if (!lock.releases)
    receive(lock.acquired, "xmp_acquired");
  receive(lock.status, "xmp_status");
  return "{ " + before + call(lock.releases ? "xmprt_unlock" : "xmprt_lock", arguments) + ";" +
         after + " }";
}

void lowerMapping(Emitter &emitter, const Construct &construct,
                  const frontend::CoarrayOn &mapping) {
  for (const frontend::Name &name : mapping.names) {
    const Coarray *coarray = coarrayUnder(emitter.program, construct.operands.at(name.token));
    emitter.runAtStart(construct.at(), call("xmprt_map_coarray",
                                            {emitter.site(construct.at()), descriptorOf(*coarray),
                                             emitter.descriptor(construct.space(mapping.nodes))}) +
                                           ";\n");
  }
}

} // namespace

void lowerImageCall(Emitter &emitter, const CallExpr *call) {
  if (const AtomicFunction *function = atomicFunctionOf(call))
    lowerAtomic(emitter, call, *function);
  else if (isSyncCall(call))
    lowerSyncCall(emitter, call);
}

bool isLocalViewDirective(const Construct &construct) {
  return construct.as<frontend::CoarrayList>() || construct.as<frontend::CoarrayOn>() ||
         construct.as<frontend::Image>() || construct.as<frontend::Signal>() ||
         construct.as<frontend::Lock>();
}

void lowerLocalViewDirective(Emitter &emitter, const Construct &construct) {
  emitter.need("XMPRT_NEEDS_IMAGES");
  std::string code = emitter.comment(construct);
  if (const auto *signal = construct.as<frontend::Signal>())
    code += "\n" + signalCode(emitter, construct, *signal);
  else if (const auto *lock = construct.as<frontend::Lock>())
    code += "\n" + lockCode(emitter, construct, *lock);
  else if (const auto *mapping = construct.as<frontend::CoarrayOn>())
    lowerMapping(emitter, construct, *mapping);
  emitter.edits.replace(construct.at(), code);
}

} // namespace penumbra
