// What a watch adds to each sample of a GPU, about the job's processes on it. Like any sensor, one
// that cannot be read is absent.
#pragma once

namespace gpuqual::sensor {

constexpr const char* kProcesses = "processes";
constexpr const char* kPid = "pid";                    // the lowest of them
constexpr const char* kJob = "job";                    // the pid of what started them
constexpr const char* kOnOtherGpus = "on_other_gpus";  // 1 if one of them has queues elsewhere too
constexpr const char* kCopyQueues = "copy_queues";
constexpr const char* kEvicted = "evicted_percent";
// How often in a second the driver woke a thread, as it does when work ends.
constexpr const char* kWakeups = "driver_wakeups";
// The threads that are in each of these states.
constexpr const char* kWorking = "working_threads";    // use a CPU, and sleep or take page faults
constexpr const char* kSpinning = "spinning_threads";  // use a CPU, and do neither
constexpr const char* kWaiting = "waiting_threads";    // the program's own, asleep in the driver
constexpr const char* kStopped = "stopped_threads";

}  // namespace gpuqual::sensor
