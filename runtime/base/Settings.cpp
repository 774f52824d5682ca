#include "runtime/base/Settings.h"

#include "runtime/base/World.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <map>
#include <strings.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

template <typename Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number value{};
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end)
    return std::nullopt;
  return value;
}

/// The thread level is in use before the ranks can talk, and may differ between them.
bool isTakenFromRankZero(std::string_view variable) {
  return variable.rfind("XMP_", 0) == 0 && variable != "XMP_THREAD_LEVEL";
}

/// This process's settings, as "NAME=value", each ended by a zero byte.
std::string ownEntries() {
  std::string entries;
  for (char **entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals < text.size() - 1 && isTakenFromRankZero(text.substr(0, equals)))
      entries.append(text).push_back('\0');
  }
  return entries;
}

struct Settings {
  explicit Settings(const std::string &entries) {
    for (std::size_t start = 0; start < entries.size(); start = entries.find('\0', start) + 1) {
      const std::size_t equals = entries.find('=', start);
      values.emplace(entries.substr(start, equals - start), &entries[equals + 1]);
    }
  }

  std::optional<std::string> find(const std::string &variable) const {
    const auto found = values.find(variable);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }

  std::map<std::string, std::string> values;
};

} // namespace

void startSettings() {
  std::string entries = ownEntries();
  const Settings own(entries);
  broadcastText(world().communicator, entries);
  const Settings &agreed = startService<Settings>(entries);

  std::vector<std::string> warnings;
  for (const auto &[variable, value] : own.values)
    if (const auto inForce = agreed.find(variable);
        !inForce || strcasecmp(inForce->c_str(), value.c_str()) != 0)
      warnings.push_back(fmt::format("{}={} is ignored: rank 0 decides for all ranks, and has {}",
                                     variable, value, inForce ? *inForce : "not set it"));
  int lowest = warnings.empty() ? world().size : world().rank;
  MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, world().communicator);
  if (lowest == world().rank)
    for (const std::string &warning : warnings)
      warn(nullptr, warning);
}

std::optional<std::string> textSetting(const char *variable) {
  if (findService<Settings>() && isTakenFromRankZero(variable))
    return service<Settings>().find(variable);
  const char *text = std::getenv(variable);
  if (!text || *text == '\0')
    return std::nullopt;
  return text;
}

std::int64_t parseInteger(std::string_view what, std::string_view text, std::int64_t least,
                          std::int64_t most) {
  const std::optional<std::int64_t> value = parseNumber<std::int64_t>(text);
  if (!value || *value < least || *value > most)
    fail(nullptr, "{} is '{}', but must be an integer from {} to {}", what, text, least, most);
  return *value;
}

std::optional<std::int64_t> integerSetting(const char *variable, std::int64_t least,
                                           std::int64_t most) {
  if (const std::optional<std::string> text = textSetting(variable))
    return parseInteger(variable, *text, least, most);
  return std::nullopt;
}

std::optional<double> secondsSetting(const char *variable) {
  const std::optional<std::string> text = textSetting(variable);
  if (!text)
    return std::nullopt;
  const std::optional<double> value = parseNumber<double>(*text);
  if (!value || !std::isfinite(*value) || *value <= 0)
    fail(nullptr, "{} is '{}', but must be a positive number of seconds", variable, *text);
  return value;
}

std::size_t parseChoice(std::string_view what, std::string_view text,
                        const std::vector<std::string_view> &choices) {
  std::string listed;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const std::string_view choice = choices[i];
    if (choice.size() == text.size() && strncasecmp(choice.data(), text.data(), text.size()) == 0)
      return i;
    listed.append(i > 0 ? ", " : "").append(choice);
  }
  fail(nullptr, "{} is '{}', but must be one of: {}", what, text, listed);
}

} // namespace penumbra::runtime
