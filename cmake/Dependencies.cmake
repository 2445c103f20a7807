# What the host code needs. ci/packages.sh names the distributions' packages, and ci/environment.yml
# those of conda-forge.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is g++ ${CMAKE_CXX_COMPILER_VERSION}, and gpuqual needs 11 "
                      "or later. Set CXX, or let ci/quickstart take one from conda-forge.")
endif()

find_package(Threads REQUIRED)
find_package(GTest 1.11 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(fmt 8 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 3.26 REQUIRED)

# Debian 12 ships RE2 without a CMake package.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# Its pkg-config file would lower the language level.
set_property(TARGET PkgConfig::RE2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
