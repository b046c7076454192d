// CUDA's runtime API, over kernkit's runtime. Only what that runtime models is declared, so that a
// program which needs more fails to compile. The driver includes this file in every .cu source, as
// nvcc does, and CUDA's other basic headers stand for it: see runtime/CMakeLists.txt.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__
#pragma GCC system_header

// Programs test the guards of NVIDIA's headers.
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__

#define CUDART_VERSION 13000
#define CUDARTAPI
#define CUDART_CB

#include <limits.h>
#include <stddef.h>

#include <kernkit/language.h>
#include <kernkit/vectors.h>

#include <kernkit/calls.h>

#ifdef __cplusplus
#include <kernkit/overloads.h>
#endif

#ifdef __CUDACC__
#include <kernkit/atomics.h>
#include <kernkit/intrinsics.h>
#include <kernkit/threads.h>
#endif
#endif
