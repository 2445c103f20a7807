#include "core/model/check_setup.hpp"

#include "core/base/json.hpp"

namespace gpuqual {

GPUQUAL_JSON_FIELDS(CheckSetup, options, node, config, baseline, run_is_passive, is_sacrificial)

}  // namespace gpuqual
