# Finds LLVM's demangler, 19 or later: a static library that needs nothing else of LLVM.
# Defines LLVMDemangle::LLVMDemangle. Set LLVMDemangle_ROOT to the LLVM to use.
set(roots ${LLVMDemangle_ROOT})
foreach(version RANGE 19 30)
  list(APPEND roots /usr/lib/llvm-${version} /usr/lib64/llvm${version} /usr/lib/llvm${version})
endforeach()
list(APPEND roots /opt/rocm/llvm ${CMAKE_PREFIX_PATH} /usr/local /usr)

foreach(root IN LISTS roots)
  find_library(LLVMDemangle_LIBRARY LLVMDemangle PATHS ${root} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
  if(LLVMDemangle_LIBRARY)
    break()
  endif()
endforeach()

if(LLVMDemangle_LIBRARY)
  get_filename_component(folder ${LLVMDemangle_LIBRARY} DIRECTORY)
  find_path(LLVMDemangle_INCLUDE_DIR llvm/Demangle/ItaniumDemangle.h PATHS ${folder}/../include
            NO_DEFAULT_PATH)
endif()
if(LLVMDemangle_INCLUDE_DIR)
  file(STRINGS ${LLVMDemangle_INCLUDE_DIR}/llvm/Config/llvm-config.h line
       REGEX "define LLVM_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" LLVMDemangle_VERSION "${line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LLVMDemangle
  REQUIRED_VARS LLVMDemangle_LIBRARY LLVMDemangle_INCLUDE_DIR
  VERSION_VAR LLVMDemangle_VERSION
  REASON_FAILURE_MESSAGE "Install llvm-19-dev or later, or set LLVMDemangle_ROOT.")

if(LLVMDemangle_FOUND AND NOT TARGET LLVMDemangle::LLVMDemangle)
  add_library(LLVMDemangle::LLVMDemangle UNKNOWN IMPORTED)
  set_target_properties(LLVMDemangle::LLVMDemangle PROPERTIES
    IMPORTED_LOCATION ${LLVMDemangle_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${LLVMDemangle_INCLUDE_DIR})
endif()
