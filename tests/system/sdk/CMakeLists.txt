# A project that sees only the installed package. ci/test-examples builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(sdk_user LANGUAGES CXX)
find_package(gpuqual REQUIRED)
# Two parts of one project may each ask.
find_package(gpuqual REQUIRED)

# Each header compiles alone.
get_target_property(include gpuqual::check INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers RELATIVE "${include}" "${include}/gpuqual/*.hpp")
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  list(APPEND alone "${PROJECT_BINARY_DIR}/${header}.cpp")
endforeach()

gpuqual_add_checks(host-checks host_checks.cpp ${alone})
target_compile_options(host-checks PRIVATE -Wall -Wextra -Werror)

enable_testing()
add_test(NAME TheProgramIsATarget COMMAND gpuqual::gpuqual --version)
