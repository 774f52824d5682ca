#include "runtime/core/Environment.h"

#include "runtime/core/Failure.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <strings.h>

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

} // namespace

std::optional<std::string> textSetting(const char *variable) {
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
