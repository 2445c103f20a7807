gpuqual_library(core_profiles)
target_link_libraries(core_profiles PUBLIC core_model core_judge)
gpuqual_embed(core_profiles skus.toml)
