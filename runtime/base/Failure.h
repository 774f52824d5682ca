// Ending the job with a message that names the user's line:
//
//   heat.c:41: error on rank 2: width 3 exceeds the shadow of 'u', which is 2
//
// Nothing here is collective. Where many ranks fail at once the lowest one speaks; the others wait
// a bounded time for it.
#pragma once

#include "xmprt/descriptors.h"

#include <fmt/core.h>
#include <string>
#include <string_view>

namespace penumbra::runtime {

using Site = xmprt_site;

[[noreturn, gnu::cold]] void failWith(const Site *site, std::string_view message);
[[noreturn, gnu::cold]] void failFormatted(const Site *site, fmt::string_view format,
                                           fmt::format_args arguments);

/// A null site stands for currentSite().
template <typename... Arguments>
[[noreturn, gnu::cold]] void fail(const Site *site, fmt::string_view format,
                                  Arguments &&...arguments) {
  failFormatted(site, format, fmt::make_format_args(arguments...));
}

/// "file:line", or empty for a null site.
std::string describe(const Site *site);

/// Prints `text` unless another rank is already ending the job, then ends it with `status`.
[[noreturn]] void endJob(int status, const std::string &text);

/// Whether this thread is in endJob, where it must not wait for other ranks.
bool isEndingJob();

/// Prints a warning, once per site and process. The caller chooses which ranks speak.
void warn(const Site *site, std::string_view message);

namespace detail {
extern const Site *currentSite;
} // namespace detail

/// The directive or library call being run, or null. MPI errors are reported against it.
inline const Site *currentSite() { return detail::currentSite; }

/// Sets currentSite() for a scope. Every entry point that may call MPI opens with one.
class AtSite {
public:
  explicit AtSite(const Site *site) : outer(detail::currentSite) { detail::currentSite = site; }
  ~AtSite() { detail::currentSite = outer; }
  AtSite(const AtSite &) = delete;
  AtSite &operator=(const AtSite &) = delete;

private:
  const Site *outer;
};

/// For library functions: takes what xmprt_calling_from left, which is null for a plain C caller.
const Site *takeCallerSite();

/// Replaces the ending of the job, so that a test can throw instead. Returns the old handler.
using FailureHandler = void (*)(const Site *site, std::string_view message);
FailureHandler setFailureHandler(FailureHandler handler);

} // namespace penumbra::runtime
