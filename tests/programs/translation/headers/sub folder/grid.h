#pragma once
/* café */
#include "size.h"
#pragma xmp nodes p[*]
#pragma xmp template \
	t[N] // comment
#pragma xmp distribute t[block] onto p /* and
 another */
static int café[N];
#pragma xmp align café[i] with t[i]