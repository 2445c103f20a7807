gpuqual_library(gpuqual_diagnosis)
target_link_libraries(gpuqual_diagnosis PUBLIC gpuqual::core_model PRIVATE PkgConfig::RE2 ZLIB::ZLIB
  SQLite::SQLite3)
# Logs and traces come by the gigabyte. Without the second option, PIC rules out most inlining.
target_compile_options(gpuqual_diagnosis PRIVATE -O3 -fno-semantic-interposition)
