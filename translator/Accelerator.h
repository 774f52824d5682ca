// The programming model whose device copies an `acc` clause means. The command line chooses it.
#pragma once

namespace penumbra {

enum class Accelerator { None, OpenACC, OpenMP };

} // namespace penumbra
