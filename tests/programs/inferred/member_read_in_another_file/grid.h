#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

struct fields {
  double u[N], v[N];
};
#pragma xmp align fields.u[i] with t[i]
#pragma xmp shadow fields.u[1]
#pragma xmp align fields.v[i] with t[i]

extern struct fields state;
double left_of(int i);
