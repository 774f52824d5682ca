/* The XcalableMP library. docs/library.md describes it, or leads to the page that does. */
#ifndef XMP_H
#define XMP_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of a node array, template or aligned array: the result of xmp_desc_of(name). */
typedef void *xmp_desc_t;

/* For the functions of xmp_io.h. */
typedef struct xmp_file xmp_file_t;
typedef struct xmp_range xmp_range_t;

#define XMP_ENTIRE_NODES 2000
#define XMP_EXECUTING_NODES 2001
#define XMP_PRIMARY_NODES 2002
#define XMP_EQUIVALENCE_NODES 2003

#define XMP_NOT_DISTRIBUTED 2100
#define XMP_BLOCK 2101
#define XMP_CYCLIC 2102
#define XMP_GBLOCK 2103

#define XMP_DESC_NODES 2200
#define XMP_DESC_TEMPLATE 2201
#define XMP_DESC_ARRAY 2202

#define XMP_FAILURE (-2000)
#define XMP_UNDEFINED (-2001)

/* ---- System, memory and control. xmp_ numbers count from 1, xmpc_ numbers from 0. ---- */

int xmp_node_num(void);
int xmpc_node_num(void);
int xmpc_this_image(void);
int xmp_num_nodes(void);
int xmp_num_images(void);
int xmp_all_node_num(void);
int xmpc_all_node_num(void);
int xmp_all_num_nodes(void);
double xmp_wtime(void);
double xmp_wtick(void);
void xmp_exit(int status) __attribute__((__noreturn__));
int xmp_test_async(int async_id);
void *xmp_malloc(xmp_desc_t d, ...);
void xmp_free(xmp_desc_t d);
void xmp_barrier(void);

/* ---- Coarrays; see docs/coarrays.md. Images count from 0, and `status` may be null. ---- */

#define XMP_STAT_SUCCESS 0
#define XMP_STAT_STOPPED_IMAGE 2300
#define XMP_STAT_LOCKED 2301
#define XMP_STAT_UNLOCKED 2302
#define XMP_STAT_LOCKED_OTHER_IMAGE 2303

typedef struct xmp_lock {
  unsigned long xmp_opaque;
} xmp_lock_t;

void xmp_sync_memory(int *status);
void xmp_sync_all(int *status);
void xmp_sync_image(int image, int *status);
void xmp_sync_images(int num, const int *image_set, int *status);
void xmp_sync_images_all(int *status);

/* These two count from 1. The second gives 0 for a node outside the executing set. */
void xmp_get_primary_image_index(int number, const int index[], int pri_index[], xmp_desc_t nodes);
void xmp_get_image_index(int number, const int index[], int cur_index[], xmp_desc_t nodes);

/* Built into xmpcc. `atom` is an element of a coarray, and a result has its type. */
void xmp_atomic_define(int atom, int value);
void xmp_atomic_ref(int *value, int atom);
long long xmp_atomic_fetch_add(long long atom, long long value);
long long xmp_atomic_fetch_and(long long atom, long long value);
long long xmp_atomic_fetch_or(long long atom, long long value);
long long xmp_atomic_fetch_xor(long long atom, long long value);
long long xmp_atomic_swap(long long atom, long long value);
long long xmp_atomic_cas(long long atom, long long expected, long long value);

/* ---- MPI interoperation ---- */

void xmp_init_mpi(int *argc, char ***argv);
void xmp_finalize_mpi(void);
MPI_Comm xmp_get_mpi_comm(void);
void xmp_init(MPI_Comm comm);
void xmp_init_py(MPI_Fint comm);
void xmp_finalize(void);

/* ---- Mapping inquiry ----
 *
 * Dimensions count from 1: from the left for an array, from the right (in square notation) for a
 * node array or template. A failure returns XMP_FAILURE. */

int xmp_desc_kind(xmp_desc_t d, int *kind);

int xmp_nodes_ndims(xmp_desc_t d, int *ndims);
int xmp_nodes_index(xmp_desc_t d, int dim, int *index);
int xmpc_nodes_index(xmp_desc_t d, int dim, int *index);
int xmp_nodes_size(xmp_desc_t d, int dim, int *size);
int xmp_nodes_attr(xmp_desc_t d, int *attr);
int xmp_nodes_equiv(xmp_desc_t d, xmp_desc_t *dn, int lb[], int ub[], int st[]);
int xmp_nodes_rank(xmp_desc_t d, int *rank);
int xmp_nodes_comm(xmp_desc_t d, void **comm);

int xmp_template_fixed(xmp_desc_t d, int *fixed);
int xmp_template_ndims(xmp_desc_t d, int *ndims);
int xmp_template_lbound(xmp_desc_t d, int dim, int *lbound);
int xmp_template_ubound(xmp_desc_t d, int dim, int *ubound);
int xmp_template_gsize(xmp_desc_t d, int dim);
int xmp_template_lsize(xmp_desc_t d, int dim);
void xmp_sched_template_index(int *lstart, int *lend, int gstart, int gend, int step, xmp_desc_t d,
                              int tdim);

int xmp_dist_format(xmp_desc_t d, int dim, int *format);
int xmp_dist_blocksize(xmp_desc_t d, int dim, int *blocksize);
int xmp_dist_stride(xmp_desc_t d, int dim);
int xmp_dist_gblockmap(xmp_desc_t d, int dim, int map[]);
int xmp_dist_nodes(xmp_desc_t d, xmp_desc_t *dn);
int xmp_dist_axis(xmp_desc_t d, int dim, int *axis);

int xmp_align_template(xmp_desc_t d, xmp_desc_t *dt);
int xmp_align_axis(xmp_desc_t d, int dim, int *axis);
int xmp_align_offset(xmp_desc_t d, int dim, int *offset);
int xmp_align_replicated(xmp_desc_t d, int dim, int *replicated);
int xmp_align_format(xmp_desc_t d, int dim);
int xmp_align_size(xmp_desc_t d, int dim);

int xmp_array_ndims(xmp_desc_t d, int *ndims);
int xmp_array_lbound(xmp_desc_t d, int dim, int *lbound);
int xmp_array_ubound(xmp_desc_t d, int dim, int *ubound);
int xmp_array_lshadow(xmp_desc_t d, int dim, int *lshadow);
int xmp_array_ushadow(xmp_desc_t d, int dim, int *ushadow);
int xmp_array_gtol(xmp_desc_t d, int dim, int g_idx, int *l_idx);
int xmp_array_lsize(xmp_desc_t d, int dim, int *lsize);
int xmp_array_laddr(xmp_desc_t d, void **laddr);
int xmp_array_lda(xmp_desc_t d, int *lda);
int xmp_array_lead_dim(xmp_desc_t d, int size[]);
void xmp_array_lbound_global(xmp_desc_t d, int dim, int *index);
void xmp_array_ubound_global(xmp_desc_t d, int dim, int *index);
int xmp_array_gcllbound(xmp_desc_t d, int dim);
int xmp_array_gclubound(xmp_desc_t d, int dim);
int xmp_array_lcllbound(xmp_desc_t d, int dim);
int xmp_array_lclubound(xmp_desc_t d, int dim);
int xmp_array_gcglbound(xmp_desc_t d, int dim);
int xmp_array_gcgubound(xmp_desc_t d, int dim);
int xmp_array_gsize(xmp_desc_t d, int dim);
size_t xmp_array_type_size(xmp_desc_t d);
int xmp_array_owner(xmp_desc_t d, int ndims, int index[], int dim);

/* ---- Transformational procedures. All are collective. ---- */

void xmp_transpose(xmp_desc_t x, xmp_desc_t a, int opt);
void xmp_matmul(xmp_desc_t x, xmp_desc_t a, xmp_desc_t b);
void xmp_gather(xmp_desc_t x, xmp_desc_t a, ...);
void xmp_scatter(xmp_desc_t x, xmp_desc_t a, ...);
void xmp_pack(xmp_desc_t v, xmp_desc_t a, xmp_desc_t mask);
void xmp_pack_mask(xmp_desc_t v, xmp_desc_t a, xmp_desc_t mask);
void xmp_pack_nomask(xmp_desc_t v, xmp_desc_t a);
void xmp_unpack(xmp_desc_t a, xmp_desc_t v, xmp_desc_t mask);
void xmp_unpack_mask(xmp_desc_t a, xmp_desc_t v, xmp_desc_t mask);
void xmp_unpack_nomask(xmp_desc_t a, xmp_desc_t v);
void xmp_sort_up(xmp_desc_t src, xmp_desc_t dst);
void xmp_sort_down(xmp_desc_t src, xmp_desc_t dst);

#ifdef __cplusplus
}
#endif

#endif
