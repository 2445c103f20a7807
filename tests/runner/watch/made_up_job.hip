// A user's job that knows nothing of gpuqual, and that prints whatever its GPUs do.
// Its arguments are KEY=NUMBER, with times in seconds; `Options` has the keys.
#include <hip/hip_runtime.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

namespace {

using Options = std::map<std::string, double>;
const Options kDefaults = {
    {"seconds", 8},   // of steps
    {"kernel", 0.1},  // the time of each step's kernel
    {"sleep", 0},     // after each step
    {"compute", 0},   // on the CPU, after each step
    {"start", 0},     // sleep between the first copy and the first step
    {"pause", 0},     // sleep once, half way
    {"end", 0},       // compute after the last step
    {"copy", 0},      // 1: each step copies
    {"block", 0},     // 1: waits sleep in the driver, and do not spin
    {"ranks", 1},     // processes, each on its own GPU, that meet after each step
    {"late", -1},     // the rank whose kernel takes four times as long
};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

void compute_for(double seconds) {
  for (const double end = now() + seconds; now() < end;) continue;
}

void require(hipError_t status) {
  if (status != hipSuccess) _exit(1);
}

// The host ends it, so that its length does not depend on the speed of the GPU.
__global__ void work_until(const volatile int* released, int step) {
  while (*released < step) continue;
}

struct Meeting {
  pthread_barrier_t barrier;
  volatile int last_step;
};

void run_rank(Options options, int rank, Meeting& meeting) {
  // Pinned and large, since the runtime gives other copies to a kernel and not to SDMA.
  constexpr size_t kBytes = 256 << 10;
  int* on_host = nullptr;
  int* on_gpu = nullptr;
  int* released = nullptr;
  hipEvent_t done = nullptr;
  require(hipSetDevice(rank));
  if (options["block"] > 0) require(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
  require(hipEventCreateWithFlags(&done, options["block"] > 0 ? hipEventBlockingSync : 0));
  require(hipHostMalloc(&on_host, kBytes));
  require(hipHostMalloc(&released, sizeof *released, hipHostMallocCoherent));
  require(hipMalloc(&on_gpu, kBytes));
  require(hipMemcpy(on_gpu, on_host, kBytes, hipMemcpyHostToDevice));
  *released = 0;
  sleep_for(options["start"]);

  const double kernel = options["kernel"] * (rank == options["late"] ? 4 : 1);
  double began = now();
  for (int step = 1;; ++step) {
    if (options["copy"] > 0) require(hipMemcpy(on_gpu, on_host, kBytes, hipMemcpyHostToDevice));
    work_until<<<1, 1>>>(released, step);
    require(hipEventRecord(done));
    std::thread timer([&] {
      sleep_for(kernel);
      __atomic_store_n(released, step, __ATOMIC_SEQ_CST);
    });
    require(hipEventSynchronize(done));
    timer.join();
    sleep_for(options["sleep"]);
    compute_for(options["compute"]);
    if (options["pause"] > 0 && now() - began > options["seconds"] / 2) {
      sleep_for(options["pause"]);
      began += options["pause"];
      options["pause"] = 0;
    }
    if (rank == 0 && now() - began > options["seconds"]) meeting.last_step = step;
    // Twice, so that all ranks have read `last_step` before it can change.
    pthread_barrier_wait(&meeting.barrier);
    const bool is_last = meeting.last_step == step;
    pthread_barrier_wait(&meeting.barrier);
    if (is_last) break;
  }
  compute_for(options["end"]);
}

}  // namespace

int main(int argc, char** argv) {
  Options options = kDefaults;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const size_t sign = word.find('=');
    options.at(word.substr(0, sign)) = std::stod(word.substr(sign + 1));
  }
  const int ranks = static_cast<int>(options["ranks"]);
  auto& meeting = *static_cast<Meeting*>(
      mmap(nullptr, sizeof(Meeting), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_barrierattr_t shared;
  pthread_barrierattr_init(&shared);
  pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&meeting.barrier, &shared, ranks);

  int rank = ranks - 1;
  while (rank > 0 && fork() != 0) --rank;
  if (rank == 0) {
    std::thread([] {
      for (int beat = 1;; ++beat) {
        sleep_for(1);
        std::printf("alive %d\n", beat);
        std::fflush(stdout);
      }
    }).detach();
  }
  run_rank(options, rank, meeting);
  while (rank == 0 && wait(nullptr) > 0) continue;
  _exit(0);
}
