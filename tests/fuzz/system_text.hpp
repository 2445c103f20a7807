// Feeders for the parsers of what the kernel, the driver and Slurm say, and of the power record.
#pragma once

#include "tests/fuzz/promises.hpp"

namespace gpuqual::test {

// The input is sections of "@PATH" and its text. Each replaces that file of a healthy node.
bool feed_sysfs(const std::string& bytes);
Samples sysfs_samples();

bool feed_metrics(const std::string& table);
Samples metrics_samples();

// A version, a PCI address, a list of CPUs, a date or Slurm's GRES.
bool feed_words(const std::string& text);
Samples word_samples();

bool feed_power_record(const std::string& bytes);
Samples power_record_samples();

bool feed_node_memory(const std::string& bytes);
Samples node_memory_samples();

}  // namespace gpuqual::test
