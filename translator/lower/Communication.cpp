// reflect, reduce_shadow, reduction, bcast, barrier, gmove and wait_async: one runtime call each.
#include "translator/lower/Devices.h"
#include "translator/lower/Lower.h"
#include "translator/lower/Operands.h"

namespace penumbra {
namespace {

class CallWriter {
public:
  CallWriter(Emitter &emitter, const Construct &construct)
      : emitter(emitter), construct(construct), site(emitter.site(construct.at())) {}

  std::string operator()(const frontend::Reflect &reflect) const {
    emitter.need("XMPRT_NEEDS_HALOS");
    Strings fields;
    for (const frontend::ArrayName &name : reflect.arrays) {
      const GlobalArray &array = construct.array(name);
      fields.push_back("{" + emitter.descriptor(array) + ", " +
                       emitter.pointer(array, construct.operand(name)) + "}");
    }
    using Phase = frontend::Reflect::Phase;
    const char *flags = reflect.phase == Phase::Do ? "XMPRT_AS_RECORDED"
                        : reflect.orthogonal       ? "XMPRT_ORTHOGONAL"
                                                   : "0";
    Strings arguments = {site, std::to_string(fields.size()), arrayLiteral("xmprt_field", fields),
                         widthsPointer(emitter, construct, reflect.widths), flags};
    if (reflect.phase == Phase::Init) {
      arguments.push_back(deviceIf(reflect.acc));
      return statement("xmprt_reflect_init", arguments);
    }
    arguments.push_back(async(reflect.async));
    return directive(reflect.reduces ? "reduce_shadow" : "reflect", reflect.acc, arguments);
  }

  std::string operator()(const frontend::Reduction &reduction) const {
    const ReducedVariables variables(emitter, construct, reduction.items,
                                     !reduction.async && !reduction.acc);
    Strings rest = {on(reduction.on), async(reduction.async)};
    const std::string function = hostOrDeviceCall(emitter, "reduction", reduction.acc, rest);
    return "{ " + variables.declarations() + variables.callWith(function, rest) + " }";
  }

  std::string operator()(const frontend::Bcast &bcast) const {
    Strings variables;
    for (const frontend::Variable &variable : bcast.variables)
      variables.push_back(operandValue(emitter, construct.selection(variable)));
    return directive("bcast", bcast.acc,
                     {site, std::to_string(variables.size()),
                      arrayLiteral("xmprt_operand", variables), on(bcast.from), on(bcast.on),
                      async(bcast.async)});
  }

  std::string operator()(const frontend::Barrier &barrier) const {
    const std::string meeting = statement(emitter.directiveCall("barrier"), {site, on(barrier.on)});
    return barrier.acc
               ? "{ " + statement("xmprt_wait_for_device", {deviceIf(true)}) + " " + meeting + " }"
               : meeting;
  }

  std::string operator()(const frontend::WaitAsync &wait) const {
    Strings ids;
    for (const frontend::Expr id : wait.ids)
      ids.push_back(emitter.term(construct, id));
    return statement("xmprt_wait_async", {site, std::to_string(ids.size()),
                                          arrayLiteral("xmprt_index", ids), on(wait.on)});
  }

  std::string operator()(const frontend::Gmove &gmove) const {
    using Mode = frontend::Gmove::Mode;
    emitter.need(gmove.mode == Mode::Collective ? "XMPRT_NEEDS_MOVES" : "XMPRT_NEEDS_REMOTE");
    const Gmove &sides = emitter.program.gmoves.at(construct.at());
    Strings arguments = {site, "&(xmprt_operand)" + operandValue(emitter, sides.left),
                         "&(xmprt_operand)" + operandValue(emitter, sides.right),
                         gmove.mode == Mode::In    ? "XMPRT_GMOVE_IN"
                         : gmove.mode == Mode::Out ? "XMPRT_GMOVE_OUT"
                                                   : "XMPRT_GMOVE_COLLECTIVE",
                         async(gmove.async)};
    if (!gmove.acc)
      return statement(emitter.directiveCall("gmove"), arguments);
    if (gmove.mode == Mode::In ? sides.isRightOnDevice && sides.right.array
                               : gmove.mode == Mode::Out && sides.isLeftOnDevice)
      emitter.runAtStart(construct.at(), statement("xmprt_serve_device", {deviceIf(true)}) + "\n");
    arguments.insert(arguments.end(),
                     {deviceIf(sides.isLeftOnDevice), deviceIf(sides.isRightOnDevice)});
    return statement("xmprt_device_gmove", arguments);
  }

  template <typename Form>
  std::string operator()(const Form &) const {
    llvm_unreachable("not a communication directive");
  }

private:
  static std::string statement(llvm::StringRef function, const Strings &arguments) {
    return call(function, arguments) + ";";
  }
  std::string directive(llvm::StringRef name, bool acc, Strings arguments) const {
    const std::string function = hostOrDeviceCall(emitter, name, acc, arguments);
    return statement(function, arguments);
  }
  std::string deviceIf(bool acc) const {
    return acc ? deviceTable(emitter, emitter.request.accelerator) : "0";
  }
  std::string on(const std::optional<frontend::Reference> &reference) const {
    return referencePointer(emitter, construct, reference);
  }
  std::string async(const std::optional<frontend::Expr> &id) const {
    return emitter.term(construct, id, "XMPRT_NONE");
  }

  Emitter &emitter;
  const Construct &construct;
  std::string site;
};

} // namespace

std::string communicationCode(Emitter &emitter, const Construct &construct) {
  return std::visit(CallWriter(emitter, construct), construct.parsed->directive.form);
}

} // namespace penumbra
