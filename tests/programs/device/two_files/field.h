enum { N = 9 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

extern long u[N], w[N];
#pragma xmp align [i] with t[i] :: u, w
#pragma xmp shadow [1] :: u, w

void shift(void);
