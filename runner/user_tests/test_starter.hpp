// The first moments of a test's process. gpuqual starts itself with a flag and becomes the test,
// since only code in the child can make it die with a supervisor that is killed.
#pragma once

#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

constexpr const char* kStartTestFlag = "--start-test";

// The line that the child expects on its channel.
std::string start_order(const UserTest& test, const Environment& environment);

// Returns only if the test cannot be started, after it has sent the reason on the channel.
int become_test();

}  // namespace gpuqual
