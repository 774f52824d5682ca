// Lets heat spread through an n by n plate whose edges keep their temperature.
// Every node passes the whole plate, and gets the whole result.
#pragma xmp nodes p[*][*]

void diffuse(const long *size, const long *steps, double plate[*size][*size]) {
  const long n = *size;
#pragma xmp template t[n][n]
#pragma xmp distribute t[block][block] onto p
  double u[n][n], next[n][n];
#pragma xmp align [i][j] with t[i][j] :: u, next
#pragma xmp shadow u[1][1]

#pragma xmp gmove
  u[:][:] = plate[0:n][0:n];

  for (long step = 0; step < *steps; step++) {
#pragma xmp reflect (u) orthogonal
#pragma xmp loop on t[i][j]
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        next[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
#pragma xmp loop on t[i][j]
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        u[i][j] = next[i][j];
  }

#pragma xmp gmove
  plate[0:n][0:n] = u[:][:];
}
