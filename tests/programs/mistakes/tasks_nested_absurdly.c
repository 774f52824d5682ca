// expect: compile-error
// message: nested more than 256 deep
#define TASK _Pragma("xmp task on p[0]")
#define EIGHT(x) x x x x x x x x
#pragma xmp nodes p[*]

int main(void)
{
    EIGHT(EIGHT(EIGHT(TASK))); /* <- here */
    return 0;
}
