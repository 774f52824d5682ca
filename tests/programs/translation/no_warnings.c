// Things that once made the translator crash, or the generated code draw a warning.
// flags: -Wall -Wextra -Werror --cc=clang-19
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int columns = 3; /*< Clang remarks on a comment that is almost one of Doxygen's. */

int main(void)
{
    int i, sum = 0;
    int automatic[8][columns], (*allocated)[columns];
#pragma xmp align [i][*] with t[i] :: automatic, allocated
    allocated = xmp_malloc(xmp_desc_of(allocated), 8, columns);
#pragma xmp loop on t[i]
    for (i = 0; i < 8; i++)
        automatic[i][2] = allocated[i][1] = i;
    const int after = i;
#pragma xmp loop on t[i] reduction(+:sum)
    for (i = 0; i < 8; i++)
        sum += automatic[i][2] + allocated[i][1];
    free(allocated);
    puts(after == 8 && sum == 56 ? "PASS" : "FAIL");
    return after != 8 || sum != 56;
}
