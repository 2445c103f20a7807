gpuqual_library(core_profiles)
target_link_libraries(core_profiles PUBLIC core_model)
gpuqual_embed(core_profiles architectures.toml healthy.toml skus.toml)
