gpuqual_library(core_base)
target_link_libraries(core_base PUBLIC nlohmann_json::nlohmann_json fmt::fmt Threads::Threads
                                PRIVATE PkgConfig::RE2 tomlplusplus::tomlplusplus)
