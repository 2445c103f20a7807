gpuqual_library(gpuqual_core_judge)
target_link_libraries(gpuqual_core_judge PUBLIC gpuqual::core_profiles
                      PRIVATE PkgConfig::RE2 SQLite::SQLite3)
