gpuqual_glob(references *.cpp operators/*.cpp)
gpuqual_glob(device_code *.hip operators/*.hip)
if(GPUQUAL_PLATFORM STREQUAL "amd")
  gpuqual_glob(amd_references amd/*.cpp)
  gpuqual_glob(amd_device_code amd/*.hip)
endif()

gpuqual_library(gpuqual_kernels ${references} ${amd_references})
gpuqual_device_sources(gpuqual_kernels ${device_code} ${amd_device_code})
# A reference must round where its source says so.
target_compile_options(gpuqual_kernels PRIVATE -O2 -ffp-contract=off)
target_link_libraries(gpuqual_kernels PUBLIC Threads::Threads)

if(GPUQUAL_PLATFORM STREQUAL "amd")
  add_subdirectory(amd/one_mode)
  target_link_libraries(gpuqual_kernels PRIVATE gpuqual::one_mode_code)
endif()
