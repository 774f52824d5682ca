#include "tests/runtime/support/Failures.h"

#include "runtime/base/Failure.h"

#include <optional>
#include <stdexcept>

namespace penumbra::runtime {
namespace {

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace

testing::AssertionResult failsWith(const std::function<void()> &action, std::string_view part) {
  const FailureHandler outer = setFailureHandler(
      [](const Site *, std::string_view message) { throw Failure(std::string(message)); });
  std::optional<std::string> message;
  try {
    action();
  } catch (const Failure &failure) {
    message = failure.what();
  }
  setFailureHandler(outer);
  if (!message)
    return testing::AssertionFailure() << "it did not fail";
  if (message->find(part) == std::string::npos)
    return testing::AssertionFailure() << "it failed with: " << *message;
  return testing::AssertionSuccess();
}

} // namespace penumbra::runtime
