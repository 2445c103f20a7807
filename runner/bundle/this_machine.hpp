// What a bundle tells of the machine on which it is made.
#pragma once

#include <optional>
#include <string>

#include "core/model/gpu.hpp"
#include "runner/bundle/redactor.hpp"

namespace gpuqual::bundle {

std::string this_host();

// Each is none if the machine does not show it.
std::optional<std::string> operating_system();
std::optional<std::string> cpu_model();
std::optional<std::string> installed_rocm_version();

// "NAME=value" lines of the variables that GPU software reads, and of no other. A variable whose
// name says that it is a secret has no value.
std::string gpu_environment();

// What it printed, or why it did not.
std::string rocminfo_output();
std::string kernel_log_text(bool only_of_gpus);

// Its names, its users, and the secrets in this process's environment.
void teach_this_machine(Redactor& redactor);

}  // namespace gpuqual::bundle
