#include "runner/command_line/standard_streams.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ext/stdio_sync_filebuf.h>
#include <iostream>

#include "core/judge/run.hpp"

namespace gpuqual {
namespace {

struct Outlet {
  int fd;
  int error = 0;  // the first
};

Outlet standard_output{STDOUT_FILENO};
Outlet standard_error{STDERR_FILENO};

ssize_t write_to_outlet(void* cookie, const char* bytes, size_t size) {
  Outlet& outlet = *static_cast<Outlet*>(cookie);
  for (size_t done = 0; done < size && outlet.error == 0;) {
    const ssize_t written = write(outlet.fd, bytes + done, size - done);
    if (written >= 0) {
      done += written;
    } else if (errno == EAGAIN) {  // whoever shares the pipe can make it non-blocking
      pollfd room{outlet.fd, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      outlet.error = errno;
    }
  }
  return static_cast<ssize_t>(size);
}

void reroute(FILE*& file, std::ostream& stream, Outlet& outlet, int buffering) {
  FILE* guarded = fopencookie(&outlet, "w", {.write = write_to_outlet});
  if (guarded == nullptr) throw std::bad_alloc();
  setvbuf(guarded, nullptr, buffering, 0);
  file = guarded;
  // Never freed: the stream is used until the process ends.
  stream.rdbuf(new __gnu_cxx::stdio_sync_filebuf<char>(guarded));
}

// Unlike SIG_IGN, a handler is not inherited through exec.
void turn_into_errno(int signal) {
  if (std::signal(signal, [](int /*number*/) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
}

}  // namespace

void guard_standard_streams() {
  // A closed one's number would go to the journal or to a child's socket, and our text with it.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  turn_into_errno(SIGPIPE);
  turn_into_errno(SIGXFSZ);
  reroute(stdout, std::cout, standard_output, isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF);
  reroute(stderr, std::cerr, standard_error, _IONBF);
}

int exit_code_after_output(int code) {
  std::cout.flush();
  const int error = standard_output.error;
  if (error == 0 || error == EPIPE || error == ECONNRESET) return code;
  fmt::print(stderr, "gpuqual: cannot write to standard output: {}\n", std::strerror(error));
  return code == exit_code(Verdict::kFail) ? code : kExitBadInput;
}

}  // namespace gpuqual
