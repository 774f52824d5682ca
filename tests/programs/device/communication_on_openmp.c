// ranks: 2 6
// flags: --cc=clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wall -Wextra -Werror -Wno-unknown-pragmas -Wno-source-uses-openacc
// env: OMP_TARGET_OFFLOAD=MANDATORY OMP_NUM_THREADS=2
#include "communication.h"
