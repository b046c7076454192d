# A small kernel library in the style of Composable Kernel. It builds without a GPU.
cmake_minimum_required(VERSION 3.19)

# CMake's own HIP language cannot find Debian's ROCm, but hipcc works everywhere.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER hipcc REQUIRED)
endif()
project(tiled_kernels CXX)

set(GPU_TARGETS "gfx90a;gfx908" CACHE STRING "The architectures to compile for")
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE offload)

add_library(tiled_kernels STATIC src/gemm_f32.cpp src/gemm_f64.cpp src/softmax.cpp)
target_include_directories(tiled_kernels PUBLIC include)
target_compile_features(tiled_kernels PUBLIC cxx_std_17)
target_compile_options(tiled_kernels PRIVATE -O3 -xhip ${offload})
