#pragma xmp nodes p[*]
#pragma xmp template t[ : ]
#pragma xmp distribute t[gblock(*)] onto p

int own_iterations(int n);
