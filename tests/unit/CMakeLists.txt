pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kernkit_cli PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The end-to-end tests preload this. A sanitizer calls it while starting, so it must not need one.
add_library(fault_injection MODULE ../support/fault_injection.c)
target_compile_options(fault_injection PRIVATE -fno-sanitize=all)
target_link_options(fault_injection PRIVATE -fno-sanitize=all)
target_link_libraries(fault_injection PRIVATE ${CMAKE_DL_LIBS})
