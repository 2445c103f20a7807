gpuqual_library(gpuqual_core_base)
target_link_libraries(gpuqual_core_base PUBLIC $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> fmt::fmt
                      Threads::Threads PRIVATE PkgConfig::RE2 tomlplusplus::tomlplusplus)
# Every byte of a log passes through this file, whose loops vectorise only so.
set_source_files_properties(console_marks.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
