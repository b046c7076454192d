# The .deb, which `cpack` makes from any build. It has no shlibs file and no trigger for ldconfig:
# the HIP runtime is private, and must never be taken for the system's.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/debian/Maintainer.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/Policy.cmake)
set(CPACK_KERNKIT_SOURCE ${PROJECT_SOURCE_DIR})
set(CPACK_KERNKIT_LLVM ${LLVMDemangle_VERSION})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for people who write HIP and CUDA kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"kernkit shows why a HIP or CUDA build is slow, and what to change. It shows
which kernels make a binary large, builds and tests a project in the right
container, writes the reference of a kernel project, and runs, checks and
advises on launch graphs. None of that needs a GPU.")

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, ninja-build | make, git")
# apt installs what is recommended, and the distribution's HIP is not wanted beside AMD's own.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "hipcc, libamdhip64-dev | hip-dev, clang, docker.io | docker-ce | podman | apptainer, slurm-client")
include(CPack)
