#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
extern double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

double own(int i);
double counted(double value);
extern int calls;
