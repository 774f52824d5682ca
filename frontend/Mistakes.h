// How the front end gives up: the first mistake is thrown, and parseDirective returns it.
#pragma once

#include "frontend/Parse.h"

#include <string_view>

namespace penumbra::frontend {

[[noreturn]] void fail(unsigned token, std::string message, std::string replacement = {});

/// Fails at a word that is none of the choices, and suggests the nearest one if any is near.
[[noreturn]] void failMisspelt(const Name &word, std::string message,
                               const std::vector<std::string_view> &choices);

/// Keywords match in any letter case.
std::string lowerCase(std::string_view text);

} // namespace penumbra::frontend
