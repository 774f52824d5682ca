#pragma GCC system_header

struct vector {
  double *data;
};
#define AT(v, i) (v).data[i]
static inline double element(const struct vector *v, int i) { return v->data[i]; }
