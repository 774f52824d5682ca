// A 7-point heat solver on slabs.
#include "../support/annotated.h"
#include "heat3d.h"

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static double u[N][N][N], v[N][N][N];
#pragma xmp align [i][*][*] with t[i], shadow [1][0][0] :: u, v

int main(int argc, char **argv) {
  start_program("heat3d", xmpc_node_num());
  const int pairs = read_step_pairs(argc, argv);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        u[i][j][k] = v[i][j][k] = initial_temperature(i, j, k);

  const double start = start_timing();
  for (int pair = 0; pair < pairs; pair++) {
    begin_exchange();
#pragma xmp reflect (u)
    end_exchange();
#pragma xmp loop on t[i]
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++)
          v[i][j][k] = DIFFUSED(u);

    begin_exchange();
#pragma xmp reflect (v)
    end_exchange();
#pragma xmp loop on t[i]
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++)
          u[i][j][k] = DIFFUSED(v);
  }
  finish_timing(start);

  uint64_t checksum = 0;
#pragma xmp loop on t[i] reduction(+:checksum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        checksum += point_checksum(i, j, k, u[i][j][k]);
  say("checksum: %016" PRIx64, checksum);
  return 0;
}
