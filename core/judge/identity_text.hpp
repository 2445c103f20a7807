// Cards and hosts, in words.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/model/gpu.hpp"
#include "core/model/host_facts.hpp"

namespace gpuqual {

// "serial 692251001124, part 102-D67301-00, slot OAM 3"; empty if none of them is known.
std::string card_text(const Gpu& gpu);

// Names and values, of the facts that are known.
std::vector<std::pair<std::string, std::string>> describe_host(const HostFacts& host);

}  // namespace gpuqual
