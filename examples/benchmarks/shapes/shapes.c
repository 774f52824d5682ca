// Six halo exchanges, from one short row to many fields of short strided runs. No one way of moving
// bytes is the fastest for all of them.
#include "ring.h"

#pragma xmp nodes p[*]
#pragma xmp template t64[64], t128[128], t256[256], t1024[1024]
#pragma xmp distribute [block] onto p :: t64, t128, t256, t1024

static double rows[128][128];
#pragma xmp align [i][*] with t128[i], shadow [1][0] :: rows

static void reflect_rows(void) {
#pragma xmp reflect (rows) width(/periodic/1, 0)
}

static double columns[1024][1024];
#pragma xmp align [*][j] with t1024[j], shadow [0][1] :: columns

static void reflect_columns(void) {
#pragma xmp reflect (columns) width(0, /periodic/1)
}

static double outermost[128][128][128];
#pragma xmp align [i][*][*] with t128[i], shadow [1][0][0] :: outermost

static void reflect_outermost(void) {
#pragma xmp reflect (outermost) width(/periodic/1, 0, 0)
}

static double innermost[128][128][128];
#pragma xmp align [*][*][k] with t128[k], shadow [0][0][1] :: innermost

static void reflect_innermost(void) {
#pragma xmp reflect (innermost) width(0, 0, /periodic/1)
}

#define EIGHT_FIELDS m0, m1, m2, m3, m4, m5, m6, m7
static double m0[64][64][128], m1[64][64][128], m2[64][64][128], m3[64][64][128], m4[64][64][128],
    m5[64][64][128], m6[64][64][128], m7[64][64][128];
#pragma xmp align [*][j][*] with t64[j], shadow [0][2][0] :: EIGHT_FIELDS

static void reflect_middle(void) {
#pragma xmp reflect (EIGHT_FIELDS) width(0, /periodic/2, 0)
}

#define TEN_FIELDS c0, c1, c2, c3, c4, c5, c6, c7, c8, c9
static double c0[256][256], c1[256][256], c2[256][256], c3[256][256], c4[256][256], c5[256][256],
    c6[256][256], c7[256][256], c8[256][256], c9[256][256];
#pragma xmp align [*][j] with t256[j], shadow [0][2] :: TEN_FIELDS

static void reflect_many(void) {
#pragma xmp reflect (TEN_FIELDS) width(0, /periodic/2)
}

int main(void) {
  race_shape((struct shape){"rows of 128^2", 1, 128, 128, 1, 1}, reflect_rows, (void *[]){rows});
  race_shape((struct shape){"columns of 1024^2", 1024, 1024, 1, 1, 1}, reflect_columns,
             (void *[]){columns});
  race_shape((struct shape){"outermost of 128^3", 1, 128, 128 * 128, 1, 1}, reflect_outermost,
             (void *[]){outermost});
  race_shape((struct shape){"innermost of 128^3", 128 * 128, 128, 1, 1, 1}, reflect_innermost,
             (void *[]){innermost});
  race_shape((struct shape){"middle of 64x64x128 (8 fields)", 64, 64, 128, 2, 8}, reflect_middle,
             (void *[]){EIGHT_FIELDS});
  race_shape((struct shape){"columns of 256^2 (10 fields)", 256, 256, 1, 2, 10}, reflect_many,
             (void *[]){TEN_FIELDS});
  return 0;
}
