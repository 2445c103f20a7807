// Whatever becomes of standard output, a command finishes its work and its exit code is true.
#pragma once

namespace gpuqual {

// From now on printing never fails, throws or kills, and a file-size limit is an error like a full
// disk. Programs that this one starts or becomes are not affected.
void guard_standard_streams();

// The code to exit with. A reader that has left, as `head` does, changes nothing. Output that was
// lost in any other way is reported, and leaves no code standing but that of a failure.
int exit_code_after_output(int code);

}  // namespace gpuqual
