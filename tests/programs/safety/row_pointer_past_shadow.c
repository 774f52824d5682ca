// The pointer is to a row that the node does not store.
// ranks: 2
// expect: run-error
// message: index 6 in dimension 1 of 'g' is not on this node
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double g[N][N], h[N][N];
#pragma xmp align [i][*] with t[i], shadow [1][0] :: g, h

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 2; i < N; i++) {
    const double *row = g[i - 2]; // <- here
    for (int j = 0; j < N; j++)
      h[i][j] = row[j];
  }
  return 0;
}
