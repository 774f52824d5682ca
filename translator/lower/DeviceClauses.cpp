// The clauses of one OpenACC or OpenMP `target` directive. A whole array stays in its clause, as
// this node's part. A section leaves it for a call of the runtime.
#include "translator/lower/Devices.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using llvm::StringRef;
using Kind = DeviceDirective::Kind;
using Item = DeviceDirective::Item;
using Action = DeviceDirective::Request::Action;

std::string pointerOf(const Emitter &emitter, const Item &item) {
  return item.owner + emitter.pointerName(*item.array);
}

std::string subscriptValue(const DeviceDirective::Subscript &subscript) {
  const auto part = [](const std::string &text, const char *absent) {
    return text.empty() ? absent : "(" + text + ")";
  };
  if (!subscript.isTriplet)
    return call("XMPRT_INDEX", {part(subscript.first, "")});
  return call("XMPRT_TRIPLET", {part(subscript.first, "0"), part(subscript.length, "XMPRT_NONE"),
                                part(subscript.step, "1")});
}

/// An xmprt_section's initialiser.
std::string sectionValue(Emitter &emitter, const Item &item, bool waits,
                         const std::string &pointer) {
  Strings subscripts, flags;
  llvm::transform(item.subscripts, std::back_inserter(subscripts), subscriptValue);
  if (!subscripts.empty())
    subscripts.resize(item.array->rank(), "XMPRT_ALL");
  const DeviceDirective::Request &request = item.request;
  for (const auto &[isSet, name] : {std::pair(request.toDevice, "XMPRT_TO_DEVICE"),
                                    {request.fromDevice, "XMPRT_FROM_DEVICE"},
                                    {request.always, "XMPRT_ALWAYS"},
                                    {request.mustBePresent, "XMPRT_PRESENT"},
                                    {request.finalizes, "XMPRT_FINALIZE"},
                                    {waits, "XMPRT_AFTER_WAIT"}})
    if (isSet)
      flags.emplace_back(name);
  return "{{" + emitter.descriptor(*item.array) + ", " + pointer + "}, " +
         arrayLiteral("xmprt_subscript", subscripts) + ", " +
         (flags.empty() ? "0" : llvm::join(flags, " | ")) + "}";
}

std::string sectionValue(Emitter &emitter, const Item &item, bool waits) {
  return sectionValue(emitter, item, waits, pointerOf(emitter, item));
}

class ClauseWriter {
public:
  ClauseWriter(Emitter &emitter, const DeviceDirective &directive, Preamble &preamble)
      : emitter(emitter), directive(directive), words(directive.words), preamble(preamble),
        change(emitter.pragmaChanges[&words.pragma]), model(directive.model()) {}

  void writeLists() {
    bool hasVariables = false;
    for (const DeviceDirective::List &list : directive.lists) {
      Strings variables = list.others;
      for (const Item &item : list.items)
        if (std::string text = lowerItem(item);
            !text.empty() && !llvm::is_contained(variables, text))
          variables.push_back(std::move(text));
      hasVariables |= !variables.empty() && list.clause.name != "depend";
      if (!list.items.empty())
        change.clauses[list.clause.begin] =
            variables.empty()
                ? ""
                : call(list.clause.name, {list.modifiers + commaSeparated(variables)});
    }
    change.isDropped = !hasVariables && directive.kind != Kind::Compute;
  }

  void writeRuntimeCalls() {
    const std::string condition = sections.empty() && addressed.empty() ? "" : evaluateClauses();
    if (!sections.empty())
      moveSections(condition + std::to_string(sections.size()));
    if (!addressed.empty())
      giveAddresses(condition + "1");
  }

  /// An array that the region uses without naming it behaves as an array does in C.
  void writeImplicitClauses(llvm::function_ref<bool(const Preamble::Part &)> isAddress) {
    for (Preamble::Part &part : preamble.parts) {
      if (!part.isUsed || named.contains(&part))
        continue;
      if (isAddress(part))
        change.added.push_back(
            call(words.isOpenACC() ? "deviceptr" : "is_device_ptr", {part.name}));
      else
        change.added.push_back(implicitClause(part) + whole(part) + ")");
    }
    if (!preamble.captures.empty())
      change.added.push_back(
          call(words.has("kernels") ? "copyin" : "firstprivate", preamble.captures));
  }

private:
  static std::string whole(Preamble::Part &part) {
    part.isSized = true;
    return formatted("{0}[0:{1}]", part.name, part.size);
  }

  /// Up to where its list starts.
  std::string implicitClause(const Preamble::Part &part) {
    const GlobalArray &array = *part.array;
    const bool isConstant = array.element.isConstQualified();
    if (words.isOpenACC()) {
      const OpenMPPragma::Clause *usual = words.find("default");
      if (usual && llvm::is_contained(words.arguments(*usual), "present"))
        return "present(";
      return isConstant ? "copyin(" : "copy(";
    }
    for (const OpenMPPragma::Clause &clause : words.clauses) {
      const llvm::ArrayRef<std::string> arguments = words.arguments(clause);
      if (clause.name != "defaultmap" || arguments.empty() ||
          (arguments.size() > 1 && arguments.back() != "aggregate" && arguments.back() != "all"))
        continue;
      if (arguments.front() == "firstprivate")
        reject(directive.at(),
               "'defaultmap(firstprivate)' for the global array '{0}' is not "
               "implemented",
               array.name());
      if (llvm::is_contained({"alloc", "to", "from"}, StringRef(arguments.front())))
        return "map(" + arguments.front() + ": ";
      if (arguments.front() == "present") {
        Item item{&array, "", {}, {}};
        item.request.mustBePresent = true;
        sections.push_back(sectionValue(emitter, item, directive.isAsynchronous(), part.pointer));
        return "map(alloc: ";
      }
    }
    return isConstant ? "map(to: " : "map(tofrom: ";
  }

  /// If the runtime moves any section of an array it moves all, so that it can tell what is new.
  /// It also serves OpenMP's `present`, which would fail on a node whose part is empty.
  bool isMovedByRuntime(const Item &item) const {
    return (item.request.mustBePresent && !words.isOpenACC()) ||
           directive.anyItem([&](const Item &other) {
             return other.array == item.array && other.owner == item.owner &&
                    other.request.action == Action::Move && !other.subscripts.empty();
           });
  }

  /// Returns what stands for the item in its clause, if anything.
  std::string lowerItem(const Item &item) {
    const Action action = item.request.action;
    if (action == Action::Ignore ||
        (action == Action::TakeAsAddress && directive.kind != Kind::Compute))
      return "";
    if (directive.kind == Kind::Declare) {
      declare(item);
      return "";
    }
    if (action == Action::Move && isMovedByRuntime(item)) {
      sections.push_back(sectionValue(emitter, item, directive.isAsynchronous()));
      return "";
    }
    if (action == Action::GiveAddress) {
      addressed.push_back(&item);
      return "";
    }
    if (action == Action::Depend && !item.array->isArrayObject() && item.subscripts.empty())
      return pointerOf(emitter, item);
    Preamble::Part &part = preamble.partOf(emitter, *item.array, pointerOf(emitter, item));
    if (action == Action::Depend)
      return part.name + "[0]";
    if (directive.kind == Kind::Exit)
      preamble.after +=
          "\n" + call("xmprt_after_exit", {deviceTable(emitter, model), part.name}) + ";";
    const bool isFirst = named.insert(&part).second;
    // The part is a pointer, which `has_device_addr` would take for the object itself.
    if (action == Action::TakeAsAddress && !words.isOpenACC()) {
      change.added.push_back(call("is_device_ptr", {part.name}));
      return "";
    }
    if (action == Action::Find && !isFirst)
      return "";
    return action == Action::Move || action == Action::Find ? whole(part) : part.name;
  }

  /// A copy lives as long as its array. Of a pointer at file scope, `declare` asks no more than a
  /// copy of the variable, which no region needs.
  void declare(const Item &item) {
    const Tokens &tokens = emitter.program.tokens;
    const bool isAtFileScope = tokens[endOfBlockAround(tokens, directive.at())].is(clang::tok::eof);
    if (isAtFileScope && item.array->isArrayObject())
      mapAtStart(emitter, directive.at(), model, item);
    else if (item.array->storage == GlobalArray::Storage::Static && item.array->alignedBy->block)
      preamble.before +=
          runtimeCall("xmprt_enter_data", "1", {sectionValue(emitter, item, false)}) + ";\n";
    else if (!isAtFileScope)
      sections.push_back(sectionValue(emitter, item, false));
  }

  std::string runtimeCall(StringRef function, const std::string &count, const Strings &values) {
    return call(function, {emitter.site(directive.at()), deviceTable(emitter, model), count,
                           arrayLiteral("xmprt_section", values)});
  }

  /// Evaluates a clause's expression once, above the directive, for it and the runtime to share.
  std::string evaluated(const OpenMPPragma::Clause &clause, const char *conversion) {
    llvm::ArrayRef<std::string> expression = words.arguments(clause);
    const auto *colon = llvm::find(expression, ":");
    const size_t modifiers =
        colon < llvm::find(expression, "?") ? colon - expression.begin() + 1 : 0;
    const std::string name = emitter.uniqueName("xmp_" + clause.name.str());
    preamble.before += formatted("const int {0} = {1}({2});\n", name, conversion,
                                 llvm::join(expression.drop_front(modifiers), " "));
    change.clauses[clause.begin] =
        call(clause.name, {llvm::join(expression.take_front(modifiers), " ") + name});
    return name;
  }

  /// Returns what turns a count of sections into 0 if the `if` clause is false.
  std::string evaluateClauses() {
    std::string condition;
    for (const OpenMPPragma::Clause &clause : words.clauses) {
      const llvm::ArrayRef<std::string> arguments = words.arguments(clause);
      if (clause.name == "if" && !arguments.empty() && arguments.front() != "parallel" &&
          arguments.front() != "simd")
        condition = evaluated(clause, "!!") + " * ";
      if (clause.name == "device" && !words.isOpenACC()) {
        const std::string number = evaluated(clause, "");
        preamble.before += call("xmprt_require_device", {emitter.site(directive.at()),
                                                         deviceTable(emitter, model), number}) +
                           ";\n";
      }
    }
    return condition;
  }

  /// Hides each host pointer in the construct's statement. gcc's own `host_data` would forbid the
  /// variables that a region inside it needs.
  void giveAddresses(const std::string &count) {
    std::string values, variables;
    for (const Item *item : addressed) {
      const std::string pointer = pointerOf(emitter, *item),
                        value = emitter.uniqueName("xmp_address");
      values += formatted(
          "void *const {0} = {1};\n", value,
          runtimeCall("xmprt_device_address", count, {sectionValue(emitter, *item, false)}));
      variables += formatted("__typeof__({0}) {0} XMPRT_UNUSED = {1};\n", pointer, value);
    }
    emitter.edits.append(directive.at(), "\n{ " + values + variables);
    preamble.after.insert(0, " }");
  }

  void moveSections(const std::string &count) {
    switch (directive.kind) {
    case Kind::Enter:
      preamble.before += runtimeCall("xmprt_enter_data", count, sections) + ";\n";
      break;
    case Kind::Exit:
      preamble.before += runtimeCall("xmprt_exit_data", count, sections) + ";\n";
      break;
    case Kind::Update:
      preamble.before += runtimeCall("xmprt_update", count, sections) + ";\n";
      break;
    default:
      preamble.before += formatted("xmprt_mapping *const {0} XMPRT_SCOPED(xmprt_end_data) = {1};\n",
                                   emitter.uniqueName("xmp_mapped"),
                                   runtimeCall("xmprt_begin_data", count, sections));
    }
  }

  Emitter &emitter;
  const DeviceDirective &directive;
  const OpenMPPragma &words;
  Preamble &preamble;
  Emitter::PragmaChange &change;
  Accelerator model;
  llvm::SmallPtrSet<const Preamble::Part *, 8> named;
  Strings sections;
  std::vector<const Item *> addressed;
};

} // namespace

void lowerDeviceClauses(Emitter &emitter, const DeviceDirective &directive, Preamble &preamble,
                        llvm::function_ref<bool(const Preamble::Part &)> isAddress) {
  // The loops' own code stays next to the pragma, inside whatever maps their arrays.
  const std::string loops = std::exchange(preamble.before, "");
  ClauseWriter writer(emitter, directive, preamble);
  writer.writeLists();
  writer.writeImplicitClauses(isAddress);
  writer.writeRuntimeCalls();
  preamble.before += loops;
}

void mapAtStart(Emitter &emitter, TokenIndex directive, Accelerator model, const Item &item) {
  emitter.runAtStart(std::max(directive, item.array->completedBy()->at()),
                     call("xmprt_enter_data",
                          {emitter.site(directive), deviceTable(emitter, model), "1",
                           arrayLiteral("xmprt_section", {sectionValue(emitter, item, false)})}) +
                         ";\n");
}

} // namespace penumbra
