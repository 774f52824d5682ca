#include "tests/frontend/Describe.h"

#include <array>
#include <cctype>

namespace penumbra::frontend {
namespace {

bool isWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

size_t tokenLength(std::string_view text) {
  for (std::string_view pair : {"&&", "||", "<<", "->", "<:", ":>"})
    if (text.substr(0, 2) == pair)
      return 2;
  size_t length = 1;
  while (isWordCharacter(text[0]) && length < text.size() && isWordCharacter(text[length]))
    ++length;
  return length;
}

std::string flag(bool isSet, const char *text) { return isSet ? text : ""; }

class Describer {
public:
  explicit Describer(const std::vector<Token> &tokens) : tokens(tokens) {}

  template <typename T>
  std::string show(const std::optional<T> &value, const char *label = "") const {
    return value ? label + show(*value) : "";
  }
  template <typename T>
  std::string show(const std::vector<T> &items) const {
    std::string text;
    for (const T &item : items)
      text += "[" + show(item) + "]";
    return text;
  }
  template <typename T>
  std::string show(const Dimensions<T> &list) const {
    return flag(list.notation == Notation::Round, " R") + show(list.items);
  }
  template <typename... T>
  std::string show(const std::variant<T...> &choice) const {
    return std::visit([this](const auto &value) { return this->show(value); }, choice);
  }

  std::string show(Span span) const {
    std::string text;
    for (unsigned at = span.begin; at < span.end; ++at)
      text += tokens.at(at).spelling;
    return text;
  }
  std::string show(const Name &name) const {
    return tokens.at(name.token).spelling == name.text ? name.text : "<wrong token>";
  }
  std::string show(const ArrayName &a) const { return show(a.name) + show(a.member, "."); }
  std::string show(const Subscript &s) const {
    if (s.kind == Subscript::Kind::Triplet)
      return show(s.first) + ";" + show(s.bound) + ";" + show(s.step);
    return s.kind == Subscript::Kind::Own ? "own" : show(s.first);
  }
  std::string show(const Reference &r) const { return show(r.name) + show(r.subscripts); }
  std::string show(const Variable &v) const { return show(v.name) + show(v.subscripts); }
  std::string show(const Width &w) const {
    return flag(w.periodic, "periodic ") + flag(w.unbound, "unbound ") + show(w.below) +
           show(w.above, ";");
  }
  std::string show(const TemplateExtent &e) const { return show(e.first) + ";" + show(e.bound); }
  std::string show(const Format &f) const {
    constexpr std::array names = {"whole", "block", "cyclic", "gblock"};
    return names.at(static_cast<size_t>(f.kind)) + show(f.argument, " ");
  }
  std::string show(const AlignedDimension &d) const {
    return (d.axis ? std::to_string(*d.axis) : "") + show(d.offset) + flag(d.byColon, ":");
  }
  std::string show(const Reduced &r) const {
    constexpr std::array names = {"sum",      "product", "bitand", "bitor", "bitxor",
                                  "and",      "or",      "max",    "min",   "firstmax",
                                  "firstmin", "lastmax", "lastmin"};
    return names.at(static_cast<size_t>(r.kind)) + (" " + show(r.variable)) +
           flag(!r.locations.empty(), " at ") + show(r.locations);
  }
  std::string show(const Reshape &r) const {
    constexpr std::array names = {"expand", "margin", "peel"};
    return names.at(static_cast<size_t>(r.kind)) + show(r.widths) + show(r.async, " async ");
  }

  std::string show(const Nodes &n) const {
    return "nodes " + show(n.name) + show(n.sizes) +
           flag(n.source == Nodes::Source::Executing, " = executing") +
           flag(n.source == Nodes::Source::Reference, " = ") + show(n.reference);
  }
  std::string show(const Template &t) const { return "template " + show(t.name) + show(t.extents); }
  std::string show(const Distribute &d) const {
    return "distribute " + show(d.target) + show(d.formats) + " onto " + show(d.onto);
  }
  std::string show(const Align &a) const {
    return "align " + show(a.array) + show(a.dimensions) + " with " + show(a.with) + "/" +
           std::to_string(a.templateRank);
  }
  std::string show(const Shadow &s) const { return "shadow " + show(s.array) + show(s.widths); }
  std::string show(const StaticDesc &s) const { return "static_desc " + show(s.name); }
  std::string show(const Declarations &d) const {
    std::string text;
    for (const auto &item : d.items)
      text += flag(!text.empty(), ", ") + show(item);
    return text;
  }

  std::string show(const TemplateFix &f) const {
    return "template_fix " + show(f.target) + show(f.extents) + show(f.formats, " as ");
  }
  std::string show(const Task &t) const {
    return "task on " + show(t.on) + flag(t.nocomm, " nocomm");
  }
  static std::string show(const Tasks & /*tasks*/) { return "tasks"; }
  std::string show(const Loop &l) const {
    return "loop" + show(l.indices) + " on " + show(l.on) + flag(!l.reductions.empty(), " ") +
           show(l.reductions) + show(l.reshape, " ");
  }
  std::string show(const Array &a) const { return "array on " + show(a.on); }
  std::string show(const Reflect &r) const {
    return (r.reduces ? "reduce_shadow" : "reflect") +
           flag(r.phase == Reflect::Phase::Init, "_init") +
           flag(r.phase == Reflect::Phase::Do, "_do") + show(r.arrays) +
           flag(!r.widths.empty(), " width") + show(r.widths) + flag(r.orthogonal, " orthogonal") +
           show(r.async, " async ") + flag(r.acc, " acc");
  }
  std::string show(const Gmove &g) const {
    return "gmove" + flag(g.mode == Gmove::Mode::In, " in") +
           flag(g.mode == Gmove::Mode::Out, " out") + show(g.async, " async ") +
           flag(g.acc, " acc") + show(g.accOnly, " ");
  }
  std::string show(const Barrier &b) const { return "barrier" + show(b.on, " on "); }
  std::string show(const Reduction &r) const {
    return "reduction" + show(r.items) + show(r.on, " on ") + show(r.async, " async ");
  }
  std::string show(const Bcast &b) const {
    return "bcast" + show(b.variables) + show(b.from, " from ") + show(b.on, " on ") +
           show(b.async, " async ");
  }
  std::string show(const WaitAsync &w) const {
    return "wait_async" + show(w.ids) + show(w.on, " on ");
  }

  std::string show(const CoarrayList &c) const {
    return "coarray" + show(c.names) + show(c.coextents);
  }
  std::string show(const CoarrayOn &c) const {
    return "coarray" + show(c.names) + " on " + show(c.nodes);
  }
  std::string show(const Image &i) const { return "image " + show(i.nodes); }
  std::string show(const Signal &s) const {
    return (s.waits ? "wait" : "post") + show(s.node, " ") + show(s.tag, " tag ");
  }
  std::string show(const Lock &l) const {
    return (l.releases ? "unlock " : "lock ") + show(l.lock) + show(l.acquired, " acquired ") +
           show(l.status, " stat ");
  }

private:
  const std::vector<Token> &tokens;
};

} // namespace

MarkedLine tokenize(std::string_view line) {
  MarkedLine result;
  while (!line.empty()) {
    const std::string_view text = line.substr(0, tokenLength(line));
    if (text == "@")
      result.mark = result.tokens.size();
    else if (text != " ")
      result.tokens.push_back(
          {std::string(text), isWordCharacter(text[0]) && !std::isdigit(text[0])});
    line.remove_prefix(text.size());
  }
  return result;
}

std::string describe(const Directive &directive, const std::vector<Token> &tokens) {
  return Describer(tokens).show(directive.form) + flag(directive.profile, " profile");
}

} // namespace penumbra::frontend
