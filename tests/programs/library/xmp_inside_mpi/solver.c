#pragma xmp nodes p[3]

long weighted_sum(int n, long block[]) {
#pragma xmp template t[n]
#pragma xmp distribute t[block] onto p
#pragma xmp align block[i] with t[i]
  long sum = 0;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < n; i++)
    sum += i * block[i];
  return sum;
}
