// Settings from XMP_* variables. An empty variable counts as unset; an invalid one ends the job
// with a message that lists what is valid.
//
// Ranks that disagreed on a setting would compute wrong results or hang, and launchers need not
// pass variables to every host. So while XMP runs, every rank sees the values of rank 0.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penumbra::runtime {

/// Collective. The lowest rank that has a value other than rank 0's warns that it is ignored.
void startSettings();

std::optional<std::string> textSetting(const char *variable);
std::optional<std::int64_t> integerSetting(const char *variable, std::int64_t least,
                                           std::int64_t most);
/// A positive, finite number.
std::optional<double> secondsSetting(const char *variable);

/// The position of `text` among `choices`, in any letter case. `what` names it in the error.
std::size_t parseChoice(std::string_view what, std::string_view text,
                        const std::vector<std::string_view> &choices);
std::int64_t parseInteger(std::string_view what, std::string_view text, std::int64_t least,
                          std::int64_t most);

/// choiceSetting<Placement>("XMP_PLACEMENT", {{"linear", Linear}, {"blocked", Blocked}})
template <typename Value>
std::optional<Value>
choiceSetting(const char *variable,
              std::initializer_list<std::pair<std::string_view, Value>> choices) {
  const std::optional<std::string> text = textSetting(variable);
  if (!text)
    return std::nullopt;
  std::vector<std::string_view> names;
  for (const auto &choice : choices)
    names.push_back(choice.first);
  return choices.begin()[parseChoice(variable, *text, names)].second;
}

} // namespace penumbra::runtime
