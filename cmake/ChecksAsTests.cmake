# Makes the checks ctest tests of the build tree, through `gpuqual ctest`.
set(GPUQUAL_CTEST_NODE "" CACHE STRING
    "The virtual node that ctest runs the checks on. Empty: this machine's GPUs")

set(checks ${PROJECT_BINARY_DIR}/checks)
set(where "")
if(GPUQUAL_CTEST_NODE)
  set(where --virtual ${GPUQUAL_CTEST_NODE} --overlap)
endif()
add_custom_command(
  OUTPUT ${checks}.stamp
  COMMAND gpuqual ctest ${checks} ${where}
  COMMAND ${CMAKE_COMMAND} -E touch ${checks}.stamp
  DEPENDS ${GPUQUAL_PROGRAMS}
  COMMENT "Listing the checks for ctest"
  VERBATIM)
set(by_default ALL)
if(NVML_LIBRARY)
  # NVML comes with the driver, which a machine that only builds does not have.
  find_file(NVML_OF_DRIVER libnvidia-ml.so.1 NO_DEFAULT_PATH NO_CACHE
            PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} ENV LD_LIBRARY_PATH)
  if(NOT NVML_OF_DRIVER)
    message(STATUS "No NVIDIA driver: for ctest, build the target check-tests where there is one")
    set(by_default "")
  endif()
endif()
add_custom_target(check-tests ${by_default} DEPENDS ${checks}.stamp)

# ctest must also work in a tree where only some targets are built.
file(WRITE ${PROJECT_BINARY_DIR}/include_check_tests.cmake
     "include([[${checks}/CTestTestfile.cmake]] OPTIONAL)\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${PROJECT_BINARY_DIR}/include_check_tests.cmake)
