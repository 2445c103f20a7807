#include "runner/command_line/resume_option.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <system_error>
#include <utility>

#include "core/base/child.hpp"
#include "core/base/text.hpp"
#include "core/model/journal.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"

namespace gpuqual::cli {
namespace {

constexpr const char* kGoingOnOption = "--going-on-with";

RunStarted start_of_run_in(const std::filesystem::path& folder) {
  std::optional<RunStarted> start;
  replay_of(folder, Detail::kStart)([&](const Event& event) {
    if (const auto* first = std::get_if<RunStarted>(&event.body)) start = *first;
  });
  return start.value();
}

struct stat status_of_journal(const std::filesystem::path& folder) {
  struct stat status {};
  if (stat((folder / kJournalName).c_str(), &status) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + folder.string());
  }
  return status;
}

void require_resumable(const RunStarted& start, const std::filesystem::path& folder) {
  const auto refuse = [&](const std::string& why) {
    throw std::runtime_error(fmt::format("cannot resume {}: {}", folder.string(), why));
  };
  if (start.arguments.empty()) refuse("release 1, or another command than `run`, made it");
  if (start.version != GPUQUAL_VERSION) {
    refuse(fmt::format("gpuqual {} began it, and this is {}", start.version, GPUQUAL_VERSION));
  }
  if (!start.virtual_node && current_virtual_node()) {
    refuse("it is of a real node, and this is a virtual one");
  }
}

// Whoever can write a journal could otherwise have any program run.
void require_own_tests(const RunStarted& start, const std::filesystem::path& folder) {
  const struct stat journal = status_of_journal(folder);
  if (journal.st_uid == geteuid() && start.tests && start.tests->journal_inode == journal.st_ino)
    return;
  throw std::runtime_error(fmt::format(
      "cannot resume {}: it starts programs, and is a copy or another user's", folder.string()));
}

void tell_if_site_file_changed(const std::optional<TextFile>& file) {
  if (!file) return;
  try {
    std::error_code missing;
    if (std::filesystem::is_regular_file(file->path, missing) &&
        read_text_file(file->path).text == file->text) {
      return;
    }
  } catch (const std::runtime_error&) {  // unreadable is changed too
  }
  std::cerr << printable(fmt::format(
      "gpuqual: {} has changed or is gone; the run goes on with the text that it began with\n",
      file->path));
}

}  // namespace

ResumeOption::ResumeOption(CLI::App& command, Words words)
    : command_(command), words_(std::move(words)) {
  add_value(command, "--resume", "DIR", "Go on with this unfinished run, also after a reboot",
            [this](Text text) { asked_ = parse_folder(text); });
  add_value(command, kGoingOnOption, "DIR", "", [this](Text text) { going_on_ = text; })->group("");
}

void ResumeOption::start_again_if_asked() const {
  if (!asked_) return;
  const std::filesystem::path folder = absolute(*asked_);
  Words again = {std::filesystem::read_symlink("/proc/self/exe"), "run", kGoingOnOption, folder};
  // The parser gives a hidden option no name.
  const Words for_the_node = {"--resume", "--virtual", "--inject", "--driver", "--partition", ""};
  for (const CLI::Option* option : command_.get_options()) {
    const std::string name = option->get_name();
    if (option->count() == 0 || std::ranges::count(for_the_node, name) > 0) continue;
    if (name != "--quiet" && name != "--json") {
      throw std::invalid_argument(
          fmt::format("--resume takes the options that the run began with, and so no {}", name));
    }
    again.push_back(name);
  }
  if (words_after_dashes(words_)) {
    throw std::invalid_argument("--resume takes the command that the run began with");
  }
  const RunStarted start = start_of_run_in(*asked_);
  require_resumable(start, *asked_);
  if (current_virtual_node()) again.emplace_back(kEnteredFlag);
  again.insert(again.end(), start.arguments.begin() + 1, start.arguments.end());
  // A path that is relative to a folder that is gone must not find another file.
  if (chdir(start.directory.c_str()) != 0) std::filesystem::current_path("/");
  execv(again[0].c_str(), c_strings(again).data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + again[0]);
}

Site ResumeOption::prepare(RunOptions& options) const {
  options.arguments = words_;
  if (words_.size() > 1 && words_[1] == kEnteredFlag)
    options.arguments.erase(options.arguments.begin() + 1);
  if (!going_on_) return read_site(options);

  const RunStarted start = start_of_run_in(*going_on_);
  if (start.virtual_node && !current_virtual_node()) {
    throw std::runtime_error(fmt::format("cannot resume {}: it is a rehearsal, so add --virtual {}",
                                         going_on_->string(), *start.virtual_node));
  }
  if (!options.tests.empty()) require_own_tests(start, *going_on_);
  options.resumes = true;
  options.out = going_on_;
  options.checks.seed = start.seed;
  options.config.reset();
  options.baseline.reset();
  tell_if_site_file_changed(start.config);
  tell_if_site_file_changed(start.baseline);
  return read_site(options, Site::parse(start.config, start.baseline));
}

}  // namespace gpuqual::cli
