#include "translator/check/DeviceDirective.h"

#include "translator/check/Coarrays.h"
#include "translator/check/Selections.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace penumbra {
namespace {

using namespace clang;
using Kind = DeviceDirective::Kind;
using Request = DeviceDirective::Request;
using Action = Request::Action;
using Words = ArrayRef<std::string>;

constexpr Request allocates{}, copiesIn{Action::Move, true}, copiesOut{Action::Move, false, true},
    copiesBoth{Action::Move, true, true};

/// Cuts at each `separator` outside brackets. The colon of a `?:` separates nothing.
std::vector<Words> split(Words words, StringRef separator) {
  std::vector<Words> parts;
  size_t begin = 0;
  int depth = 0, questions = 0;
  for (const auto &[i, word] : llvm::enumerate(words)) {
    depth += (word == "(" || word == "[") - (word == ")" || word == "]");
    if (depth == 0 && (word == "?" || (word == ":" && questions > 0))) {
      questions += word == "?" ? 1 : -1;
    } else if (depth == 0 && word == separator) {
      parts.push_back(words.slice(begin, i - begin));
      begin = i + 1;
    }
  }
  parts.push_back(words.drop_front(begin));
  return parts;
}

/// Of the `[...]` that `words` start with.
size_t lengthOfBrackets(Words words) {
  size_t end = 1;
  for (int depth = 1; end < words.size() && depth > 0; end++)
    depth += (words[end] == "[") - (words[end] == "]");
  return end;
}

std::optional<Request> openACCRequest(const OpenMPPragma &pragma, Kind kind, StringRef clause) {
  if (kind == Kind::Update) {
    if (!llvm::is_contained({"self", "host", "device"}, clause))
      return std::nullopt;
    Request request = clause == "device" ? copiesIn : copiesOut;
    request.mustBePresent = !pragma.has("if_present");
    return request;
  }
  std::optional<Request> request =
      llvm::StringSwitch<std::optional<Request>>(clause)
          .Cases("copy", "pcopy", "present_or_copy", copiesBoth)
          .Cases("copyin", "pcopyin", "present_or_copyin", copiesIn)
          .Cases("copyout", "pcopyout", "present_or_copyout", copiesOut)
          .Cases("create", "pcreate", "present_or_create", "device_resident", "delete", allocates)
          .Cases("present", "no_create", Request{Action::Find})
          .Case("use_device", Request{Action::GiveAddress})
          .Case("deviceptr", Request{Action::TakeAsAddress})
          .Cases("cache", "link", Request{Action::Ignore})
          .Default(std::nullopt);
  if (request) {
    request->mustBePresent =
        clause == "present" || (clause == "use_device" && !pragma.has("if_present"));
    request->finalizes = pragma.has("finalize");
  }
  return request;
}

std::optional<Request> openMPRequest(Kind kind, StringRef clause, Words modifiers) {
  const auto says = [&](StringRef word) { return llvm::is_contained(modifiers, word); };
  if (kind == Kind::Declare)
    return clause == "link"                                        ? Request{Action::Ignore}
           : llvm::is_contained({"target", "to", "enter"}, clause) ? std::optional(copiesIn)
                                                                   : std::nullopt;
  Request map = says("to") ? copiesIn : says("from") ? copiesOut : copiesBoth;
  if (says("alloc") || says("release") || says("delete"))
    map = allocates;
  std::optional<Request> request =
      llvm::StringSwitch<std::optional<Request>>(clause)
          .Case("map", map)
          .Case("to", copiesIn)
          .Case("from", copiesOut)
          .Cases("use_device_ptr", "use_device_addr", Request{Action::GiveAddress})
          .Cases("is_device_ptr", "has_device_addr", Request{Action::TakeAsAddress})
          .Case("depend", Request{Action::Depend})
          .Case("shared", Request{Action::Ignore})
          .Default(std::nullopt);
  if (request) {
    request->always = says("always");
    request->mustBePresent = says("present");
    request->finalizes = says("delete");
  }
  return request;
}

/// Reads clauses, whose names Clang has never seen.
class ClauseReader {
public:
  ClauseReader(const Program &program, const DeviceDirective &directive)
      : program(program), directive(directive), at(directive.at()) {}

  std::optional<DeviceDirective::List> read(const OpenMPPragma::Clause &clause) const {
    const OpenMPPragma &pragma = directive.words;
    const Words arguments = pragma.arguments(clause);
    const Words variables = split(arguments, ":").back();
    const Words modifiers = arguments.drop_back(variables.size());
    const std::optional<Request> request =
        pragma.isOpenACC() ? openACCRequest(pragma, directive.kind, clause.name)
                           : openMPRequest(directive.kind, clause.name, modifiers);
    if (!request || arguments.empty()) {
      if (!clause.name.starts_with("default"))
        refuseArraysIn(clause.name == "aligned" ? arguments : variables, clause.name);
      return std::nullopt;
    }
    DeviceDirective::List list{clause, llvm::join(modifiers, " "), {}, {}};
    for (const Words variable : split(variables, ",")) {
      if (std::optional<DeviceDirective::Item> item = readItem(variable, *request, clause.name)) {
        refuseModifiers(*item, modifiers);
        list.items.push_back(std::move(*item));
        continue;
      }
      list.others.push_back(llvm::join(variable, " "));
      if (!variable.empty())
        refuseArraysIn(variable.drop_front(), clause.name);
    }
    return list;
  }

private:
  /// The runtime moves sections, and knows none of these.
  void refuseModifiers(const DeviceDirective::Item &item, Words modifiers) const {
    if (item.request.action != Action::Move ||
        (item.subscripts.empty() && !item.request.mustBePresent))
      return;
    for (const StringRef modifier : {"zero", "mapper", "iterator", "ompx_hold"})
      if (llvm::is_contained(modifiers, modifier))
        reject(at, "the modifier '{0}' for this use of the global array '{1}' is not implemented",
               modifier, item.array->name());
  }

  bool isVisible(const VarDecl *variable) const {
    if (program.tokens.indexOf(variable->getLocation()) > at)
      return false;
    const Stmt *scope = nullptr;
    if (const DeclStmt *statement = program.index.statementOf(variable))
      scope = program.index.parent(statement);
    else if (const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext()))
      scope = function->doesThisDeclarationHaveABody() ? function->getBody() : nullptr;
    return scope ? program.statementRange(scope).contains(at) : variable->isFileVarDecl();
  }

  const DeclaratorDecl *variableNamed(StringRef name) const {
    for (const DeclaratorDecl *declaration : llvm::reverse(program.index.variablesAndFields()))
      if (const auto *variable = dyn_cast<VarDecl>(declaration);
          variable && variable->getName() == name && isVisible(variable))
        return variable->getCanonicalDecl();
    return nullptr;
  }

  static const DeclaratorDecl *memberNamed(QualType type, StringRef name) {
    while (!elementOf(type).isNull())
      type = elementOf(type);
    if (const RecordDecl *record = type->getAsRecordDecl())
      for (const FieldDecl *field : record->fields())
        if (field->getName() == name)
          return field;
    return nullptr;
  }

  const GlobalArray *arrayOf(const DeclaratorDecl *declaration) const {
    const GlobalArray *array = program.findArray(declaration, at);
    if (array && array->completedBy()->scope.begin < at)
      return array;
    for (const GlobalArray *later : program.arraysByDeclaration.lookup(declaration)) {
      const CompoundStmt *block = later->alignedBy->block;
      if (!block && directive.kind == Kind::Declare)
        return later;
      if (later->completedBy()->at() > at && (!block || program.statementRange(block).contains(at)))
        throw Mistake{at,
                      formatted("'{0}' is used before its '{1}' directive", later->name(),
                                array ? "shadow" : "align"),
                      "", std::pair(later->completedBy()->at(), "the directive is here")};
    }
    return nullptr;
  }

  /// Follows `a`, or `v[k].m->n`, as far as a global array, and leaves in `words` what comes after.
  const GlobalArray *takeArray(Words &words) const {
    if (!words.empty() && program.syntax.coarrayNames.contains(words.front()))
      refuseCoarray(program, variableNamed(words.front()), at, "a device directive");
    if (words.empty() ||
        !(program.syntax.alignsMembers || program.syntax.alignedNames.contains(words.front())))
      return nullptr;
    for (const DeclaratorDecl *declaration = variableNamed(words.front()); declaration;) {
      words = words.drop_front();
      if (const GlobalArray *array = arrayOf(declaration))
        return array;
      while (!words.empty() && words.front() == "[")
        words = words.drop_front(lengthOfBrackets(words));
      if (words.size() < 2 || (words.front() != "." && words.front() != "->"))
        break;
      words = words.drop_front();
      declaration = memberNamed(declaration->getType(), words.front());
    }
    return nullptr;
  }

  void refuseArraysIn(Words words, StringRef clause) const {
    for (size_t i = 0; i < words.size(); i++) {
      Words rest = words.drop_front(i);
      const bool isMember = i > 0 && (words[i - 1] == "." || words[i - 1] == "->");
      if (const GlobalArray *array = isMember ? nullptr : takeArray(rest))
        reject(at, "this use of the global array '{0}' in {1}'s '{2}' clause is not implemented",
               array->name(), directive.words.isOpenACC() ? "OpenACC" : "OpenMP", clause);
    }
  }

  std::optional<DeviceDirective::Item> readItem(Words words, Request request,
                                                StringRef clause) const {
    Words rest = words;
    const GlobalArray *array = takeArray(rest);
    if (!array)
      return std::nullopt;
    DeviceDirective::Item item{
        array, llvm::join(words.drop_back(rest.size() + 1), " "), {}, request};
    // A cache only reads its subscripts' shape, and is dropped.
    if (request.action == Action::Ignore)
      return item;
    refuseArraysIn(rest, clause);
    while (!rest.empty() && rest.front() == "[") {
      const size_t length = lengthOfBrackets(rest);
      std::vector<Words> parts = split(rest.slice(1, std::max<size_t>(length, 2) - 2), ":");
      rest = rest.drop_front(length);
      if (parts.size() > 3 || (parts.size() == 1 && parts.front().empty()))
        reject(at, "a section of '{0}' has the form [base:length]", array->name());
      const bool isTriplet = parts.size() > 1;
      parts.resize(3);
      item.subscripts.push_back({isTriplet, llvm::join(parts[0], " "), llvm::join(parts[1], " "),
                                 llvm::join(parts[2], " ")});
    }
    if (!rest.empty() || item.subscripts.size() > array->rank())
      reject(at, "'{0}' moves whole elements of the global array '{1}', which has {2}", clause,
             array->name(), counted(array->rank(), "dimension"));
    if (request.action == Action::GiveAddress && !item.owner.empty())
      reject(at, "the aligned member '{0}' in '{1}' is not implemented", array->name(), clause);
    return item;
  }

  const Program &program;
  const DeviceDirective &directive;
  TokenIndex at;
};

} // namespace

std::optional<Kind> DeviceDirective::kindOf(const Program &program, const Pragma &pragma) {
  const auto word = [&](size_t i) { return i < pragma.words.size() ? pragma.words[i] : ""; };
  const bool isOpenACC = word(0) == "acc" && program.accelerator == Accelerator::OpenACC;
  if (!isOpenACC && !(word(0) == "omp" && program.openMP))
    return std::nullopt;
  if (word(1) == "declare" && (isOpenACC || word(2) == "target"))
    return Kind::Declare;
  if (!isOpenACC && word(1) != "target")
    return std::nullopt;
  return llvm::StringSwitch<Kind>(word(isOpenACC ? 1 : 2))
      .Cases("data", "host_data", Kind::Data)
      .Case("enter", Kind::Enter)
      .Case("exit", Kind::Exit)
      .Case("update", Kind::Update)
      .Cases("parallel", "kernels", "serial", Kind::Compute)
      .Default(isOpenACC ? Kind::Other : Kind::Compute);
}

std::optional<DeviceDirective> DeviceDirective::read(const Program &program, const Pragma &pragma) {
  const std::optional<Kind> kind = kindOf(program, pragma);
  if (!kind)
    return std::nullopt;
  DeviceDirective directive(OpenMPPragma::readEither(program, pragma).value(), *kind);
  const ClauseReader reader(program, directive);
  for (const OpenMPPragma::Clause &clause : directive.words.clauses)
    if (std::optional<List> list = reader.read(clause))
      directive.lists.push_back(std::move(*list));
  return directive;
}

bool DeviceDirective::anyItem(llvm::function_ref<bool(const Item &)> test) const {
  return llvm::any_of(lists, [&](const List &list) { return llvm::any_of(list.items, test); });
}

bool DeviceDirective::isAsynchronous() const {
  return words.has("async") || words.has("wait") || words.has("nowait") || words.has("depend");
}

std::map<TokenIndex, const Stmt *> statementsOfDeviceConstructs(const Program &program) {
  std::multimap<TokenIndex, TokenIndex> pragmasByFirstToken;
  for (const auto &[at, pragma] : program.tokens.pragmas) {
    const std::optional<Kind> kind = DeviceDirective::kindOf(program, pragma);
    if (kind != Kind::Compute && kind != Kind::Data)
      continue;
    TokenIndex first = pragma.tokens.end;
    while (const Pragma *next = program.tokens.pragmaAt(first)) {
      const auto construct = program.constructs.find(first);
      if (construct != program.constructs.end() &&
          !(kind == Kind::Compute && construct->second.as<frontend::Loop>()))
        break;
      first = next->tokens.end;
    }
    pragmasByFirstToken.emplace(first, at);
  }
  std::map<TokenIndex, const Stmt *> statements;
  if (!pragmasByFirstToken.empty())
    for (const Stmt *node : program.index.all())
      for (const auto &[first, at] :
           llvm::make_range(pragmasByFirstToken.equal_range(program.begin(node))))
        statements.try_emplace(at, node);
  return statements;
}

std::vector<TokenRange> declareTargetRanges(const Program &program) {
  std::vector<TokenRange> ranges;
  std::vector<TokenIndex> open;
  for (const auto &[at, pragma] : program.tokens.pragmas) {
    const std::string text = program.openMP ? llvm::join(pragma.words, " ") : "";
    if (text == "omp declare target" || StringRef(text).starts_with("omp begin declare target")) {
      open.push_back(at);
    } else if (text == "omp end declare target" && !open.empty()) {
      ranges.push_back({open.back(), at});
      open.pop_back();
    }
  }
  return ranges;
}

std::optional<DeviceDeclaration> deviceDeclarationOf(const Program &program,
                                                     const GlobalArray &array) {
  if (array.storage != GlobalArray::Storage::Static || array.alignedBy->block)
    return std::nullopt;
  for (const TokenRange range : declareTargetRanges(program))
    if (range.contains(program.tokens.indexOf(array.declaration->getLocation())))
      return DeviceDeclaration{range.begin, Accelerator::OpenMP, /*isRange=*/true};
  const auto makesCopy = [&](const DeviceDirective::Item &item) {
    return item.array == &array && item.request.action == Action::Move;
  };
  for (const auto &[at, pragma] : program.tokens.pragmas)
    if (DeviceDirective::kindOf(program, pragma) == Kind::Declare &&
        program.tokens[endOfBlockAround(program.tokens, at)].is(tok::eof))
      if (const auto directive = DeviceDirective::read(program, pragma);
          directive->anyItem(makesCopy))
        return DeviceDeclaration{at, directive->model()};
  return std::nullopt;
}

TokenIndex endOfBlockAround(const Tokens &tokens, TokenIndex token) {
  while (!tokens[token].isOneOf(tok::r_brace, tok::eof))
    token = tokens.endOfGroup(token);
  return token;
}

} // namespace penumbra
