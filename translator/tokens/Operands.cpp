#include "translator/tokens/Operands.h"

#include <map>

namespace penumbra {
namespace {

using namespace frontend;

class Collector {
public:
  std::map<unsigned, OperandSpan> found;

  template <typename... Parts>
  void all(const Parts &...parts) {
    (add(parts), ...);
  }

private:
  template <typename T>
  void add(const std::optional<T> &part) {
    if (part)
      add(*part);
  }
  template <typename T>
  void add(const std::vector<T> &parts) {
    for (const T &part : parts)
      add(part);
  }
  template <typename... Ts>
  void add(const std::variant<Ts...> &part) {
    std::visit([this](const auto &alternative) { this->add(alternative); }, part);
  }
  template <typename T>
  void add(const Dimensions<T> &list) {
    add(list.items);
  }

  void add(Expr span) { found[span.begin] = {span, OperandSpan::Kind::Value}; }
  void add(const ArrayName &name) {
    found[name.name.token] = {spanOf(name), OperandSpan::Kind::Name};
  }
  void add(const Name &variable) { add(ArrayName{variable, std::nullopt}); }
  void addDeclared(const ArrayName &name) {
    add(name);
    if (name.member)
      found[name.name.token].kind = OperandSpan::Kind::MemberOfTag;
  }

  void add(const Subscript &part) { all(part.first, part.bound, part.step); }
  void add(const Reference &part) { all(part.subscripts); }
  void add(const Variable &part) { all(part.name, part.subscripts); }
  void add(const Width &part) { all(part.below, part.above); }
  void add(const TemplateExtent &part) { all(part.first, part.bound); }
  void add(const Format &part) { all(part.argument); }
  void add(const AlignedDimension &part) { all(part.offset); }
  void add(const Reduced &part) { all(part.variable, part.locations); }
  void add(const Reshape &part) { all(part.widths, part.async); }

  void add(const Nodes &form) { all(form.sizes, form.reference); }
  void add(const Template &form) { all(form.extents); }
  void add(const Distribute &form) { all(form.formats); }
  void add(const Align &form) {
    addDeclared(form.array);
    all(form.dimensions);
  }
  void add(const Shadow &form) {
    addDeclared(form.array);
    all(form.widths);
  }
  void add(const StaticDesc &) {}
  void add(const Declarations &form) { all(form.items); }
  void add(const TemplateFix &form) { all(form.formats, form.extents); }
  void add(const Task &form) { all(form.on); }
  void add(const Tasks &) {}
  void add(const Loop &form) { all(form.on, form.reductions, form.reshape); }
  void add(const Array &form) { all(form.on); }
  void add(const Reflect &form) { all(form.arrays, form.widths, form.async); }
  void add(const Gmove &form) { all(form.async); }
  void add(const Barrier &form) { all(form.on); }
  void add(const Reduction &form) { all(form.items, form.on, form.async); }
  void add(const Bcast &form) { all(form.variables, form.from, form.on, form.async); }
  void add(const WaitAsync &form) { all(form.ids, form.on); }
  void add(const CoarrayList &form) { all(form.names, form.coextents); }
  void add(const CoarrayOn &form) { all(form.names); }
  void add(const Image &) {}
  void add(const Signal &form) { all(form.node, form.tag); }
  void add(const Lock &form) {
    add(form.lock);
    for (const std::optional<Expr> &result : {form.acquired, form.status})
      if (result)
        found[result->begin] = {*result, OperandSpan::Kind::Name};
  }
};

} // namespace

Span spanOf(const ArrayName &name) {
  return {name.name.token, name.member.value_or(name.name).token + 1};
}

std::vector<OperandSpan> operandsOf(const Directive &directive) {
  Collector collector;
  collector.all(directive.form);
  std::vector<OperandSpan> operands;
  operands.reserve(collector.found.size());
  for (const auto &[begin, operand] : collector.found)
    operands.push_back(operand);
  return operands;
}

} // namespace penumbra
