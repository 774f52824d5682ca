enum { N = 8 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

extern int a[N], b[N];
#pragma xmp align [i] with t[i] :: a, b
#pragma xmp shadow [1] :: a, b

const int *first_cell(void);
