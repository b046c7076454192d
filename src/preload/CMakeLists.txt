# The library that `kernkit profile` preloads into a build. It must load in any image, with an old
# glibc or with musl, so it is linked against no libc: its few symbols then carry no version. Before
# glibc 2.34 dlsym is in libdl, a name that musl takes to mean itself.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kernkit-preload MODULE ${sources} ../common/compiler/compiler_name.c)
set_target_properties(kernkit-preload PROPERTIES
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It runs after vfork, where only the stack may be used.
target_compile_options(kernkit-preload PRIVATE
  -fno-sanitize=all -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS -Wno-vla)
target_link_options(kernkit-preload PRIVATE -fno-sanitize=all -nostdlib
  LINKER:--no-as-needed,-Bsymbolic-functions)
target_link_libraries(kernkit-preload PRIVATE -l:libdl.so.2)
install(TARGETS kernkit-preload DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/kernkit)
