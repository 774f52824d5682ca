// Markup that keeps the user's names as text: a string can enter it only by being escaped.
//
//   html("<td>{}</td><td>{:.1f}</td>{}", nest.file, percent, moreCells)
#pragma once

#include "runtime/report/ReportText.h"

#include <fmt/core.h>

namespace penumbra::runtime {

struct Html {
  std::string markup;

  Html &operator+=(const Html &more) {
    markup += more.markup;
    return *this;
  }
};

namespace detail {

inline std::string escaped(const std::string &text) {
  std::string markup;
  for (const char letter : validUtf8(text))
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos)
      markup += letter;
    else
      markup += fmt::format("&#{};", static_cast<int>(letter));
  return markup;
}

inline std::string escaped(const Html &html) { return html.markup; }

template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
Number escaped(Number number) {
  return number;
}

} // namespace detail

template <typename... Arguments>
Html html(const char *format, const Arguments &...arguments) {
  return {fmt::format(fmt::runtime(format), detail::escaped(arguments)...)};
}

} // namespace penumbra::runtime
