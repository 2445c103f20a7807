#include "runner/command_line/command.hpp"
#include "runner/commands.hpp"

namespace gpuqual::cli {
namespace {

Action declare_restore(CLI::App& /*command*/, const Words& /*words*/) { return restore_command; }

const Registration kRestore({.place = 100,
                             .name = "restore",
                             .purpose = "Undo the power settings that a killed run left",
                             .examples = {"sudo gpuqual restore"},
                             .declare = declare_restore});

}  // namespace
}  // namespace gpuqual::cli
