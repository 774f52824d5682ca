enum { N = 40 };
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

void advance(long from[N], long to[N]);
long peek(const long *element);
