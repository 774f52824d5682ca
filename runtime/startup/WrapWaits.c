/* The program's own blocking calls of MPI, which the runtime must know about to find a deadlock
 * (see base/Deadlock.h). CMakeLists.txt reads the names for the linker from this file. */
#include "runtime/base/Startup.h"

/* LIST_2(PARAMETER, int, long) is `int p2, long p1`, and with ARGUMENT it is `p2, p1`. */
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name
#define LIST_1(each, type) each(type, p1)
#define LIST_2(each, type, ...) each(type, p2), LIST_1(each, __VA_ARGS__)
#define LIST_3(each, type, ...) each(type, p3), LIST_2(each, __VA_ARGS__)
#define LIST_4(each, type, ...) each(type, p4), LIST_3(each, __VA_ARGS__)
#define LIST_5(each, type, ...) each(type, p5), LIST_4(each, __VA_ARGS__)
#define LIST_6(each, type, ...) each(type, p6), LIST_5(each, __VA_ARGS__)
#define LIST_7(each, type, ...) each(type, p7), LIST_6(each, __VA_ARGS__)
#define LIST_8(each, type, ...) each(type, p8), LIST_7(each, __VA_ARGS__)
#define LIST_9(each, type, ...) each(type, p9), LIST_8(each, __VA_ARGS__)
#define LIST_10(each, type, ...) each(type, p10), LIST_9(each, __VA_ARGS__)
#define LIST_11(each, type, ...) each(type, p11), LIST_10(each, __VA_ARGS__)
#define LIST_12(each, type, ...) each(type, p12), LIST_11(each, __VA_ARGS__)

/* The first line has the compiler compare the types with those in mpi.h. */
#define WRAP(first, last, call, count, ...)                                                        \
  __typeof__(call) __real_##call, __wrap_##call;                                                   \
  int __wrap_##call(LIST_##count(PARAMETER, __VA_ARGS__)) {                                        \
    first;                                                                                         \
    MPI_Request wait = xmprt_begin_mpi_wait();                                                     \
    const int code = __real_##call(LIST_##count(ARGUMENT, __VA_ARGS__));                           \
    xmprt_end_mpi_wait(wait);                                                                      \
    last;                                                                                          \
    return code;                                                                                   \
  }
#define WAITS(...) WRAP(, , __VA_ARGS__)
#define COMPLETES_PUTS(...)                                                                        \
  WRAP(xmprt_complete_puts(), __atomic_thread_fence(__ATOMIC_ACQUIRE), __VA_ARGS__)
#define LEADS_OUTSIDE(...) WRAP(xmprt_may_wait_outside_job(), , __VA_ARGS__)

/* Point to point. */
WAITS(MPI_Send, 6, const void *, int, MPI_Datatype, int, int, MPI_Comm)
WAITS(MPI_Ssend, 6, const void *, int, MPI_Datatype, int, int, MPI_Comm)
WAITS(MPI_Recv, 7, void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status *)
WAITS(MPI_Sendrecv, 12, const void *, int, MPI_Datatype, int, int, void *, int, MPI_Datatype, int,
      int, MPI_Comm, MPI_Status *)
WAITS(MPI_Sendrecv_replace, 9, void *, int, MPI_Datatype, int, int, int, int, MPI_Comm,
      MPI_Status *)
WAITS(MPI_Probe, 4, int, int, MPI_Comm, MPI_Status *)
WAITS(MPI_Mprobe, 5, int, int, MPI_Comm, MPI_Message *, MPI_Status *)
WAITS(MPI_Wait, 2, MPI_Request *, MPI_Status *)
WAITS(MPI_Waitall, 3, int, MPI_Request *, MPI_Status *)
WAITS(MPI_Waitany, 4, int, MPI_Request *, int *, MPI_Status *)
WAITS(MPI_Waitsome, 5, int, MPI_Request *, int *, int *, MPI_Status *)

/* Collectives. */
COMPLETES_PUTS(MPI_Barrier, 1, MPI_Comm)
WAITS(MPI_Bcast, 5, void *, int, MPI_Datatype, int, MPI_Comm)
WAITS(MPI_Reduce, 7, const void *, void *, int, MPI_Datatype, MPI_Op, int, MPI_Comm)
WAITS(MPI_Allreduce, 6, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm)
WAITS(MPI_Scan, 6, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm)
WAITS(MPI_Exscan, 6, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm)
WAITS(MPI_Reduce_scatter, 6, const void *, void *, const int *, MPI_Datatype, MPI_Op, MPI_Comm)
WAITS(MPI_Reduce_scatter_block, 6, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm)
WAITS(MPI_Gather, 8, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int, MPI_Comm)
WAITS(MPI_Gatherv, 9, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, int, MPI_Comm)
WAITS(MPI_Scatter, 8, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int, MPI_Comm)
WAITS(MPI_Scatterv, 9, const void *, const int *, const int *, MPI_Datatype, void *, int,
      MPI_Datatype, int, MPI_Comm)
WAITS(MPI_Allgather, 7, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm)
WAITS(MPI_Allgatherv, 8, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, MPI_Comm)
WAITS(MPI_Alltoall, 7, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm)
WAITS(MPI_Alltoallv, 9, const void *, const int *, const int *, MPI_Datatype, void *, const int *,
      const int *, MPI_Datatype, MPI_Comm)
WAITS(MPI_Alltoallw, 9, const void *, const int *, const int *, const MPI_Datatype *, void *,
      const int *, const int *, const MPI_Datatype *, MPI_Comm)
WAITS(MPI_Neighbor_allgather, 7, const void *, int, MPI_Datatype, void *, int, MPI_Datatype,
      MPI_Comm)
WAITS(MPI_Neighbor_allgatherv, 8, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, MPI_Comm)
WAITS(MPI_Neighbor_alltoall, 7, const void *, int, MPI_Datatype, void *, int, MPI_Datatype,
      MPI_Comm)
WAITS(MPI_Neighbor_alltoallv, 9, const void *, const int *, const int *, MPI_Datatype, void *,
      const int *, const int *, MPI_Datatype, MPI_Comm)

/* Communicators, windows and files. Reads and writes are left out, since they may take long. */
WAITS(MPI_Comm_dup, 2, MPI_Comm, MPI_Comm *)
WAITS(MPI_Comm_create, 3, MPI_Comm, MPI_Group, MPI_Comm *)
WAITS(MPI_Comm_split, 4, MPI_Comm, int, int, MPI_Comm *)
WAITS(MPI_Comm_split_type, 5, MPI_Comm, int, int, MPI_Info, MPI_Comm *)
WAITS(MPI_Cart_create, 6, MPI_Comm, int, const int *, const int *, int, MPI_Comm *)
WAITS(MPI_Cart_sub, 3, MPI_Comm, const int *, MPI_Comm *)
WAITS(MPI_Win_create, 6, void *, MPI_Aint, int, MPI_Info, MPI_Comm, MPI_Win *)
WAITS(MPI_Win_allocate, 6, MPI_Aint, int, MPI_Info, MPI_Comm, void *, MPI_Win *)
WAITS(MPI_Win_allocate_shared, 6, MPI_Aint, int, MPI_Info, MPI_Comm, void *, MPI_Win *)
WAITS(MPI_Win_fence, 2, int, MPI_Win)
WAITS(MPI_Win_wait, 1, MPI_Win)
WAITS(MPI_Win_free, 1, MPI_Win *)
WAITS(MPI_File_open, 5, MPI_Comm, const char *, int, MPI_Info, MPI_File *)

/* After these, a wait may be for a disk, or for a process that the runtime knows nothing about. */
LEADS_OUTSIDE(MPI_Comm_spawn, 8, const char *, char **, int, MPI_Info, int, MPI_Comm, MPI_Comm *,
              int *)
LEADS_OUTSIDE(MPI_Comm_spawn_multiple, 9, int, char **, char ***, const int *, const MPI_Info *,
              int, MPI_Comm, MPI_Comm *, int *)
LEADS_OUTSIDE(MPI_Comm_accept, 5, const char *, MPI_Info, int, MPI_Comm, MPI_Comm *)
LEADS_OUTSIDE(MPI_Comm_connect, 5, const char *, MPI_Info, int, MPI_Comm, MPI_Comm *)
LEADS_OUTSIDE(MPI_Comm_join, 2, int, MPI_Comm *)
LEADS_OUTSIDE(MPI_File_iread, 5, MPI_File, void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iread_all, 5, MPI_File, void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iread_shared, 5, MPI_File, void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iread_at, 6, MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iread_at_all, 6, MPI_File, MPI_Offset, void *, int, MPI_Datatype,
              MPI_Request *)
LEADS_OUTSIDE(MPI_File_iwrite, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iwrite_all, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iwrite_shared, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Request *)
LEADS_OUTSIDE(MPI_File_iwrite_at, 6, MPI_File, MPI_Offset, const void *, int, MPI_Datatype,
              MPI_Request *)
LEADS_OUTSIDE(MPI_File_iwrite_at_all, 6, MPI_File, MPI_Offset, const void *, int, MPI_Datatype,
              MPI_Request *)
