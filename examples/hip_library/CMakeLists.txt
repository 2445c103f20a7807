# A small HIP library with plain GoogleTest tests. Nothing here knows of gpuqual.
cmake_minimum_required(VERSION 3.22)
project(vectors LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(HIP_PLATFORM amd CACHE STRING "amd or nvidia")

# The device compiler is called directly, since CMake's HIP language does not find Debian's ROCm.
add_library(gpu_runtime INTERFACE)
if(HIP_PLATFORM STREQUAL "nvidia")
  set(GPU_TARGETS sm_90 CACHE STRING "GPUs to build for")
  find_package(CUDAToolkit REQUIRED)
  list(TRANSFORM GPU_TARGETS REPLACE "sm_(.+)" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)
  set(compile ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -Xcompiler=-fPIC -D__HIP_PLATFORM_NVIDIA__)
  target_compile_definitions(gpu_runtime INTERFACE __HIP_PLATFORM_NVIDIA__)
  target_link_libraries(gpu_runtime INTERFACE CUDA::cudart_static)
else()
  # With no XNACK suffix, the code runs in both modes.
  set(GPU_TARGETS gfx900 gfx90a CACHE STRING "GPUs to build for")
  set(rocm ${ROCM_PATH} $ENV{ROCM_PATH} /opt/rocm)
  find_program(HIPCC hipcc HINTS ${rocm} PATH_SUFFIXES bin REQUIRED)
  find_library(HIP_LIBRARY amdhip64 HINTS ${rocm} PATH_SUFFIXES lib REQUIRED)
  find_path(HIP_HEADERS hip/hip_runtime_api.h HINTS ${rocm} PATH_SUFFIXES include REQUIRED)
  list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  set(compile ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${HIPCC} -fPIC)
  target_compile_definitions(gpu_runtime INTERFACE __HIP_PLATFORM_AMD__)
  target_include_directories(gpu_runtime SYSTEM INTERFACE ${HIP_HEADERS})
  target_link_libraries(gpu_runtime INTERFACE ${HIP_LIBRARY})
endif()

add_custom_command(
  OUTPUT vectors.o
  COMMAND ${compile} ${targets} -std=c++17 -O3 -c ${PROJECT_SOURCE_DIR}/vectors.hip -o vectors.o
  DEPENDS vectors.hip vectors.hpp gpu_runtime.hpp
  VERBATIM)
add_library(vectors STATIC vectors.o)
set_target_properties(vectors PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(vectors PUBLIC gpu_runtime)

enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(vectors_test vectors_test.cpp)
target_link_libraries(vectors_test PRIVATE vectors GTest::gtest_main)
gtest_discover_tests(vectors_test DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 90)
