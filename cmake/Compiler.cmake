# Language level, warnings and output folders of all host code.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Each unit reads the libraries' headers anew, so small units only pay where there are cores for them.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE AND cores GREATER 4)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
elseif(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 40)
endif()

# Most host code waits for a GPU, and builds much sooner at -O1. Folders with hot loops ask for more.
# Under the sanitizers even -O1 takes several times as long to build, which only the fuzzer repays.
if(NOT CMAKE_BUILD_TYPE AND (GPUQUAL_FUZZ OR NOT GPUQUAL_SANITIZE))
  add_compile_options(-O1)
endif()

# Designated initialisers leave fields at their defaults on purpose.
set(GPUQUAL_WARNINGS -Wall -Wextra -Wno-missing-field-initializers)
if(GPUQUAL_WERROR)
  list(APPEND GPUQUAL_WARNINGS -Werror)
endif()
add_compile_options(${GPUQUAL_WARNINGS})
include_directories(${PROJECT_SOURCE_DIR})

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()
