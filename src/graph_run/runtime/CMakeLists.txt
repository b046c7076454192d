# The HIP runtime for the CPU. It needs no HIP to build: client/ is installed as source, and compiled
# against the user's own headers.
file(GLOB sources CONFIGURE_DEPENDS api/*.c check/*.c core/*.c cuda/*.c graph/*.c kernel/*.c)
add_library(kernkit-hip SHARED ${sources})
set_target_properties(kernkit-hip PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(kernkit-hip PRIVATE kernkit_base ${CMAKE_DL_LIBS})
# The exported functions are declared by HIP's headers or by kernels' IR, not here.
target_compile_options(kernkit-hip PRIVATE -Wno-missing-prototypes)
if(KERNKIT_SANITIZE)
  target_compile_definitions(kernkit-hip PRIVATE IS_SANITIZED)
endif()
# The worker threads keep running after a dlclose, so the library must stay mapped.
target_link_options(kernkit-hip PRIVATE LINKER:-z,nodelete)

file(GLOB_RECURSE client CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} client/*)
foreach(file IN LISTS client)
  configure_file(${file} ${file} COPYONLY)
endforeach()

# cuda_aliases(HEADER NAME...): CUDA's headers whose content HEADER has here.
function(cuda_aliases header)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT client/cuda/${name}.h CONTENT "#include <${header}>\n")
  endforeach()
endfunction()
cuda_aliases(cuda_runtime.h
  builtin_types cuda_profiler_api cuda_runtime_api device_atomic_functions device_functions
  device_launch_parameters driver_functions driver_types math_functions vector_functions vector_types)
cuda_aliases(cooperative_groups.h cooperative_groups/reduce cooperative_groups/scan)

install(TARGETS kernkit-hip DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/kernkit/hiprt)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/client DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/kernkit/hiprt)

configure_file(kernkit-graph-cc ${PROJECT_BINARY_DIR}/kernkit-graph-cc COPYONLY)
install(PROGRAMS kernkit-graph-cc TYPE BIN)
