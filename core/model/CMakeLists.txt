gpuqual_library(gpuqual_core_model)
target_link_libraries(gpuqual_core_model PUBLIC gpuqual::core_base PRIVATE PkgConfig::RE2)
