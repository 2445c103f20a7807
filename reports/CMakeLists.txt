gpuqual_library(gpuqual_reports)
target_link_libraries(gpuqual_reports PUBLIC gpuqual::core_judge)
gpuqual_embed(gpuqual_reports report.schema.json)
