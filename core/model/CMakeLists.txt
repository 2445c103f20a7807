gpuqual_library(core_model)
target_link_libraries(core_model PUBLIC core_base PRIVATE PkgConfig::RE2)
