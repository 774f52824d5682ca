// Small files that the runtime reads or replaces in one piece. Local.
//
// These call the C library directly: under -fxmp-parallelize the calls of libstdc++ may be the
// program's, which all ranks must make together.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace penumbra::runtime {

struct StreamCloser {
  void operator()(std::FILE *stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, StreamCloser>;

/// At most that many of the next bytes.
std::string readText(std::FILE *stream, std::size_t mostBytes = std::string::npos);

/// Leaves the old file or the whole new one, with the old one's permissions, at the place that a
/// symbolic link leads to. Returns false, with errno set, if it fails.
bool replaceFile(const std::string &path, const std::string &text);

} // namespace penumbra::runtime
