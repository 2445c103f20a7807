gpuqual_library(gpuqual_core_judge)
target_link_libraries(gpuqual_core_judge PUBLIC gpuqual::core_profiles
                      PRIVATE PkgConfig::RE2 SQLite::SQLite3)
gpuqual_embed(gpuqual_core_judge history/schema.sql)
