// Decides which nests get a Rerun, and holds the one under way for generated code.
#pragma once

namespace penumbra::runtime {

/// Not where another node may write into an array meanwhile: putting it back would undo that.
bool areRerunsPossible();

void startReruns();

} // namespace penumbra::runtime
