gpuqual_library(gpuqual_core_base)
target_link_libraries(gpuqual_core_base PUBLIC $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> fmt::fmt
                      Threads::Threads PRIVATE PkgConfig::RE2 tomlplusplus::tomlplusplus)
