gpuqual_library(reports)
target_link_libraries(reports PUBLIC core_judge)
gpuqual_embed(reports report.schema.json)
