// Release 1 said in sentences what events now say in fields. Only this reads those sentences.
#pragma once

#include "core/model/event.hpp"

namespace gpuqual {

// Gives `event` the fields that `line`, from which it was read, does not have.
void upgrade_event(Event& event, const Json& line);

}  // namespace gpuqual
