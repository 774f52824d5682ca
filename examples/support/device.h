// Lets one source run on the host's threads or, with -DON_DEVICE, keep its fields on a device: under
// OpenACC if the compiler has that turned on, and otherwise under OpenMP.
//
//   ACC                    ends a `reflect`
//   KERNEL(clauses)        above a nest of two loops, and KERNEL_ROW(clauses) above the inner one
//   SMALL_KERNEL(clauses)  the same for a nest too small for the host's threads
//   COLUMNS_KERNEL(...)    above two loops over columns, and KERNEL_COLUMN above a loop inside them
//   DEVICE_FUNCTION        above a function that a kernel calls
//   TO_DEVICE(fields)      from now on they live on the device
//   FETCH(fields)          brings the host's copies up to date, if the device has its own
#pragma once

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

#if !defined ON_DEVICE
#define ACC
#define KERNEL(...) PRAGMA(omp parallel for __VA_ARGS__)
#define KERNEL_ROW(...) PRAGMA(omp simd __VA_ARGS__)
#define SMALL_KERNEL(...)
#define COLUMNS_KERNEL(...) PRAGMA(omp parallel for __VA_ARGS__)
#define KERNEL_COLUMN
#define DEVICE_FUNCTION
#define TO_DEVICE(...)
#define FETCH(...)

#elif defined _OPENACC
#define ACC acc
#define KERNEL(...) PRAGMA(acc parallel loop gang vector collapse(2) __VA_ARGS__)
#define KERNEL_ROW(...)
#define SMALL_KERNEL KERNEL
#define COLUMNS_KERNEL(...) PRAGMA(acc parallel loop gang collapse(2) __VA_ARGS__)
#define KERNEL_COLUMN PRAGMA(acc loop vector)
#define DEVICE_FUNCTION PRAGMA(acc routine seq)
#define TO_DEVICE(...) PRAGMA(acc enter data copyin(__VA_ARGS__))
#define FETCH(...) PRAGMA(acc update self(__VA_ARGS__) if_present)

#else
#define ACC acc
#define KERNEL(...) PRAGMA(omp target teams distribute parallel for simd collapse(2) __VA_ARGS__)
#define KERNEL_ROW(...)
#define SMALL_KERNEL KERNEL
#define COLUMNS_KERNEL(...) PRAGMA(omp target teams distribute collapse(2) __VA_ARGS__)
#define KERNEL_COLUMN PRAGMA(omp parallel for simd)
#define DEVICE_FUNCTION
#define TO_DEVICE(...) PRAGMA(omp target enter data map(to : __VA_ARGS__))
#define FETCH(...) PRAGMA(omp target update from(__VA_ARGS__))
#endif
