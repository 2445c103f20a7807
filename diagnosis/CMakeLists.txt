gpuqual_library(diagnosis)
target_link_libraries(diagnosis PUBLIC core_model PRIVATE PkgConfig::RE2 ZLIB::ZLIB)
# Logs and traces come by the gigabyte. Without the second option, PIC rules out most inlining.
target_compile_options(diagnosis PRIVATE -O3 -fno-semantic-interposition)
