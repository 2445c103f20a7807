gpuqual_library(core_judge)
target_link_libraries(core_judge PUBLIC core_profiles PRIVATE PkgConfig::RE2 SQLite::SQLite3)
