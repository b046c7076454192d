# Each fuzzer is one function. With KERNKIT_FUZZ libFuzzer drives it; otherwise replay.c does, on the
# seeds and on seeded mutations of them, as a test.
enable_testing()
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
add_library(fuzz_support OBJECT memory_file.c $<$<NOT:$<BOOL:${KERNKIT_FUZZ}>>:replay.c>)
target_link_libraries(fuzz_support PUBLIC kernkit_cli m)
foreach(name IN LISTS names)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  if(KERNKIT_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_test(NAME property_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  endif()
endforeach()
target_sources(fuzz_graph_run PRIVATE ${PROJECT_SOURCE_DIR}/src/graph_run/runtime/kernel/format.c)
target_link_libraries(fuzz_capture PRIVATE kernkit_shim)
target_compile_definitions(fuzz_snapshot
  PRIVATE STORED_SNAPSHOT="${PROJECT_SOURCE_DIR}/tests/data/snapshot-1.db.gz")
