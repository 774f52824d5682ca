// Only one node's box reaches a shadow, and of the two changed cells it holds the second.
// ranks: 6
// flags: -fxmp-check
// expect: run-error
// message: stale shadow cell u[7][4]
#pragma xmp nodes p[3][2]
#pragma xmp template t[12][8]
#pragma xmp distribute t[block][block] onto p
static double u[12][8], v[12][8];
#pragma xmp align [j][i] with t[j][i], shadow [1][1] :: u, v

static void copy_row(int row, int back) {
#pragma xmp loop on t[j][i]
  for (int j = row; j <= row; j++)
    for (int i = 6; i > 3; i -= 2)
      v[j][i] = u[j - back][i]; // <- here
}

int main(void) {
#pragma xmp reflect (u)
  for (int changed = 5; changed > 3; changed--) {
#pragma xmp loop on t[j][i]
    for (int j = 7; j < 8; j++)
      for (int i = changed; i <= changed; i++)
        u[j][i] = 1;
    copy_row(8, 0);
    copy_row(8, 1);
  }
  return 0;
}
