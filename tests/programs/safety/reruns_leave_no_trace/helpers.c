#include "field.h"

int calls;

double own(int i) { return u[i]; }

double counted(double value) {
  calls++;
  return value;
}
