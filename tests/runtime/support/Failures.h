// Checking run-time errors without ending the job:
//
//   EXPECT_FAILURE(xmprt_shadow(&site, a, widths), "width -1 of the shadow of 'a' is negative");
//
// The statement must fail before it communicates, or on every rank alike.
#pragma once

#include <functional>
#include <gtest/gtest.h>
#include <string_view>

namespace penumbra::runtime {

testing::AssertionResult failsWith(const std::function<void()> &action, std::string_view part);

} // namespace penumbra::runtime

#define EXPECT_FAILURE(statement, part)                                                            \
  EXPECT_TRUE(::penumbra::runtime::failsWith([&] { statement; }, part))
