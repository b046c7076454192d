# Compiles a target's sources as HIP with plain clang, against the distribution's ROCm.
set(GPU_TARGETS "gfx90a;gfx908" CACHE STRING "The architectures to compile for")

function(compile_as_hip target)
  set(archs ${ARGN})
  list(TRANSFORM archs PREPEND --offload-arch=)
  target_compile_options(${target} PRIVATE -xhip ${archs} --rocm-path=/usr -mcode-object-version=4)
  set(bitcode /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode)
  if(IS_DIRECTORY ${bitcode})
    target_compile_options(${target} PRIVATE --rocm-device-lib-path=${bitcode})
  endif()
endfunction()

# Sets `list` to `count` copies of a source, in each of which UNIT is its number, from 0.
function(number_copies list source count)
  get_filename_component(stem ${source} NAME_WE)
  get_filename_component(extension ${source} LAST_EXT)
  math(EXPR last "${count} - 1")
  set(copies)
  foreach(unit RANGE ${last})
    set(copy ${CMAKE_BINARY_DIR}/${stem}_${unit}${extension})
    file(CONFIGURE OUTPUT ${copy}
         CONTENT "#define UNIT ${unit}\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    list(APPEND copies ${copy})
  endforeach()
  set(${list} ${copies} PARENT_SCOPE)
endfunction()
