#include "runtime/exchange/Choice.h"

#include "runtime/base/Settings.h"
#include "runtime/exchange/methods/Method.h"

#include <array>

namespace penumbra::runtime {
namespace {

struct OptionSpelling {
  Option option;
  std::string_view key, unset, set;
  std::string_view suffix; ///< in the name of a choice
};

constexpr std::array<OptionSpelling, 9> spellings{{
    {Option::DirectCopy, "copy", "mailbox", "direct", "direct"},
    {Option::Streaming, "stores", "cached", "streaming", "streaming"},
    {Option::DirectPuts, "puts", "packed", "direct", "direct"},
    {Option::Barriers, "sync", "neighbors", "barrier", "barrier"},
    {Option::InPlace, "in_place", "off", "on", "in-place"},
    {Option::Split, "messages", "one", "split", "split"},
    {Option::LateReceives, "receives", "early", "late", "late"},
    {Option::OrderedUnpack, "unpack", "arrival", "ordered", "ordered"},
    {Option::StagedCorners, "corners", "diagonal", "staged", "staged"},
}};

constexpr std::string_view threadsKey = "threads", betweenHostsKey = "between_hosts";
constexpr int mostThreads = 1024;

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos
             ? std::string_view()
             : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// `auto` gives nothing.
std::optional<MethodId> parseMethod(std::string_view what, std::string_view text,
                                    bool mustCrossHosts) {
  std::vector<std::string_view> names{"auto"};
  for (const Method *method : methods())
    if (!(mustCrossHosts && method->withinHostOnly))
      names.push_back(method->name);
  const std::size_t position = parseChoice(what, text, names);
  return position == 0 ? std::nullopt : std::optional(methodNamed(names[position]));
}

void parseOption(ExchangeSettings &settings, std::string_view keyText, std::string_view value) {
  std::vector<std::string_view> keys;
  for (const OptionSpelling &spelling : spellings)
    keys.push_back(spelling.key);
  keys.insert(keys.end(), {threadsKey, betweenHostsKey});
  const std::size_t position = parseChoice("a key of XMP_REFLECT_OPTIONS", keyText, keys);
  const std::string what = fmt::format("'{}' in XMP_REFLECT_OPTIONS", keys[position]);
  if (keys[position] == threadsKey) {
    settings.threads =
        value == "auto" ? 0 : static_cast<int>(parseInteger(what, value, 1, mostThreads));
  } else if (keys[position] == betweenHostsKey) {
    settings.betweenHosts = parseMethod(what, value, /*mustCrossHosts=*/true);
  } else {
    const OptionSpelling &spelling = spellings[position];
    const Options option{spelling.option};
    const bool set = parseChoice(what, value, {spelling.unset, spelling.set}) == 1;
    settings.pinned = settings.pinned | option;
    settings.values = set ? settings.values | option : settings.values.without(option);
  }
}

std::string suffixesOf(Options options) {
  std::string text;
  for (const OptionSpelling &spelling : spellings)
    if (options.has(spelling.option))
      text += fmt::format("-{}", spelling.suffix);
  return text;
}

} // namespace

Options Choice::relevantOptions() const {
  return methods()[method]->options | methods()[betweenHosts]->options |
         Options{Option::StagedCorners};
}

std::string Choice::name() const {
  const auto nameOf = [this](MethodId id) {
    return std::string(methods()[id]->name) + suffixesOf(options & methods()[id]->options);
  };
  return nameOf(method) + (betweenHosts == method ? "" : '+' + nameOf(betweenHosts)) +
         suffixesOf(options & Options{Option::StagedCorners});
}

std::string Choice::setting() const {
  std::string pins;
  const auto pin = [&](std::string_view key, const auto &value) {
    pins += fmt::format("{}{}={}", pins.empty() ? "" : ",", key, value);
  };
  if (betweenHosts != method)
    pin(betweenHostsKey, methods()[betweenHosts]->name);
  for (const OptionSpelling &spelling : spellings)
    if (relevantOptions().has(spelling.option))
      pin(spelling.key, options.has(spelling.option) ? spelling.set : spelling.unset);
  if (threads != 0)
    pin(threadsKey, threads);
  return fmt::format("XMP_REFLECT_METHOD={} XMP_REFLECT_OPTIONS={}", methods()[method]->name, pins);
}

ExchangeSettings ExchangeSettings::fromEnvironment() {
  ExchangeSettings settings;
  settings.method =
      choiceSetting<MethodId>("XMP_REFLECT_TYPE", {{"REFLECT_PACK", methodNamed("pack")},
                                                   {"REFLECT_NOPACK", methodNamed("datatype")}});
  if (const std::optional<std::string> text = textSetting("XMP_REFLECT_METHOD"))
    settings.method = parseMethod("XMP_REFLECT_METHOD", *text, /*mustCrossHosts=*/false);
  settings.parseOptions(textSetting("XMP_REFLECT_OPTIONS").value_or(""));
  return settings;
}

void ExchangeSettings::parseOptions(std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(','), text.size());
    const std::string_view item = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (item.empty())
      continue;
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      fail(nullptr, "XMP_REFLECT_OPTIONS has '{}' where key=value belongs", item);
    parseOption(*this, trimmed(item.substr(0, equals)), trimmed(item.substr(equals + 1)));
  }
}

} // namespace penumbra::runtime
