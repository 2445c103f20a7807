#include "runner/bundle/bundle.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "runner/bundle/issue_form.hpp"
#include "runner/bundle/redacted_files.hpp"
#include "runner/bundle/run_files.hpp"
#include "runner/bundle/this_machine.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/stacks.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/supervisor/tool_output.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::bundle {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTopFolder = "gpuqual-bundle";
constexpr const char* kRunFolder = "run";

void write_text(const fs::path& file, const std::string& text) {
  create_folder(file.parent_path());
  write_whole(file, [&](std::ostream& out) { out << text; });
}

void check_request(const BundleRequest& request) {
  require_run_in(request.folder);
  const std::string name = request.out.string();
  if (exists(symlink_status(request.out))) {
    throw std::invalid_argument(name + " exists; choose another name");
  }
  for (const char* ending : {".zip", ".xz", ".bz2", ".zst", ".7z", "/"}) {
    if (name.ends_with(ending)) {
      throw std::invalid_argument(name + ": a bundle is a .tar.gz, .tgz or .tar file");
    }
  }
  if (!is_directory(absolute(request.out).parent_path())) {
    throw std::invalid_argument(name + " cannot be written: its folder does not exist");
  }
  for (const pid_t pid : request.processes) {
    if (process_family(pid).empty()) {
      throw std::invalid_argument(fmt::format("there is no process {}", pid));
    }
  }
}

// Of the folder's runs, the first that did not pass; else the first.
void choose_run(const fs::path& top, FormFacts& facts) {
  facts.run.reset();
  for (const fs::path& file : files_under(top)) {
    if (file.filename() != kJournalName) continue;
    try {
      Run run = read_run(top / file.parent_path());
      const bool tells = run.verdict() != Verdict::kPass || file.parent_path() == kRunFolder;
      if (facts.run && !tells) continue;
      facts.run = std::move(run);
      facts.run_folder = file.parent_path().string() + '/';
      if (tells) return;
    } catch (const std::runtime_error&) {
      continue;  // the journal is in the bundle all the same
    }
  }
}

class Bundle {
 public:
  explicit Bundle(const BundleRequest& request) : request_(request) {}
  ~Bundle() {
    std::error_code ignored;
    fs::remove_all(workplace_, ignored);
  }
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;

  void make(std::ostream& console) {
    facts_.left_out = copy_text_files(request_.folder, top_ / kRunFolder);
    create_folder(top_);
    choose_run(top_, facts_);
    add_this_machine();
    add_stacks();
    if (request_.redact) redact();
    write_missing_reports();
    write_form();
    if (const auto why = interruption()) throw std::runtime_error(*why);
    pack();
    std::string text;
    for (const std::string& gap : facts_.left_out) text += "Left out " + gap + '\n';
    text += fmt::format(
        "Wrote {}, with {}. Paste its summary.md into the report.\n{}\n", request_.out.string(),
        counted(facts_.files.size() + 1, "file"),
        request_.redact ? "Host names, users, addresses, serials and secrets are replaced. Read "
                          "your programs' logs before you publish it."
                        : "It names this host and its users; --redact removes them.");
    console << printable(text);
  }

 private:
  void add_this_machine() {
    facts_.os = operating_system();
    facts_.cpu = cpu_model();
    facts_.rocm = installed_rocm_version();
    write_text(top_ / "environment.txt", gpu_environment());
    facts_.is_from_here = !facts_.run || facts_.run->start.host == this_host();
    const bool same_gpus =
        !facts_.run || facts_.run->is_virtual() == current_virtual_node().has_value();
    if (!facts_.is_from_here || !same_gpus) {
      facts_.left_out.emplace_back("the kernel log and rocminfo: the run is from another node");
      return;
    }
    write_text(top_ / "kernel-log.txt", kernel_log_text(request_.redact));
    write_text(top_ / "rocminfo.txt", rocminfo_output());
  }

  void add_stacks() {
    for (const pid_t pid : request_.processes) {
      std::string text;
      for (const ThreadState& thread : read_threads(pid)) {
        text += fmt::format("Thread {} ({}): state {}, kernel wait {}\n", thread.id, thread.name,
                            thread.state, thread.wait_channel);
      }
      const std::string stacks = user_stacks(pid, 2min);
      if (stacks.empty()) {
        facts_.left_out.push_back(
            fmt::format("the stacks of process {}: install gdb, rocgdb or eu-stack", pid));
      }
      write_text(top_ / fmt::format("stacks-{}.txt", pid), printable(text) + '\n' + stacks);
    }
  }

  // Reports cut, wrap and escape text in many ways, so they are written anew from the journal.
  void remove_reports() const {
    for (const fs::path& file : files_under(top_)) {
      if (file.filename() != kJournalName) continue;
      const fs::path folder = top_ / file.parent_path();
      for (const std::string& name : format_names())
        fs::remove(folder / find_format(name).file_name);
      fs::remove(folder / "digest.json");
    }
  }

  void redact() {
    Redactor redactor;
    teach_this_machine(redactor);
    struct stat status {};
    if (stat(request_.folder.c_str(), &status) == 0) {
      if (const passwd* owner = getpwuid(status.st_uid))
        redactor.add(Private::kUser, owner->pw_name);
    }
    redactor.learn(absolute(request_.folder).string());
    remove_reports();
    const std::vector<fs::path> files = files_under(top_);
    for (const fs::path& file : files) learn_from_file(top_ / file, redactor);

    const fs::path plain = workplace_ / "plain";
    fs::rename(top_, plain);
    for (const fs::path& file : files) {
      if (const auto why = interruption()) throw std::runtime_error(*why);
      fs::path to = top_ / redacted_path(file, redactor);
      while (exists(to)) to += "~";
      create_folder(to.parent_path());
      write_redacted(plain / file, to, redactor);
    }
    for (std::string& gap : facts_.left_out) gap = redactor.redacted(gap);
    choose_run(top_, facts_);
  }

  static fs::path redacted_path(const fs::path& file, Redactor& redactor) {
    static const std::set<fs::path> kOwnNames = {kRunFolder, kJournalName, "environment.txt"};
    fs::path result;
    for (const fs::path& part : file) {
      result /= kOwnNames.contains(part) ? part.string() : redactor.redacted(part.string());
    }
    return result;
  }

  // A run that was killed has none either.
  void write_missing_reports() {
    for (const fs::path& file : files_under(top_)) {
      const fs::path folder = top_ / file.parent_path();
      if (file.filename() != kJournalName || exists(folder / "report.json")) continue;
      try {
        write_reports(read_run(folder), folder);
      } catch (const std::system_error&) {
        throw;
      } catch (const std::runtime_error&) {
        facts_.left_out.push_back("the reports of " + file.string() + ": that journal is damaged");
      }
    }
  }

  void write_form() {
    facts_.environment = read_text(top_ / "environment.txt").value_or("");
    for (const char* name : {"repro.txt", "fleet.txt"}) {
      facts_.conclusion += read_text(top_ / kRunFolder / name).value_or("");
    }
    facts_.files = texts_of(files_under(top_), [](const fs::path& file) { return file.string(); });
    write_text(top_ / "summary.md", issue_form(facts_));
  }

  void pack() const {
    const fs::path out = absolute(request_.out);
    const std::string draft = fmt::format("{}.{}.part", out.string(), getpid());
    std::vector<std::string> command = {
        "tar",           "--create",       "--owner=0", "--group=0", "--numeric-owner",
        "--force-local", "--file=" + draft};
    if (out.extension() != ".tar") command.emplace_back("--gzip");
    command.insert(command.end(), {"--directory=" + workplace_.string(), kTopFolder});
    const auto tar =
        run_tool(command, 24h, {{"TAR_OPTIONS", std::nullopt}, {"GZIP", std::nullopt}});
    if (!tar) throw std::runtime_error("tar cannot be started; install tar and gzip");
    if (!tar->exit || tar->exit->code != 0 || tar->exit->signal != 0) {
      std::remove(draft.c_str());
      throw std::runtime_error(
          fmt::format("cannot write {}: {}", out.string(), first_line(tar->text)));
    }
    fs::rename(draft, out);
  }

  const BundleRequest& request_;
  const fs::path workplace_ = make_temporary_folder();  // only this user may look into it
  const fs::path top_ = workplace_ / kTopFolder;
  FormFacts facts_;
};

}  // namespace

void make_bundle(const BundleRequest& request, std::ostream& console) {
  check_request(request);
  Bundle(request).make(console);
}

}  // namespace gpuqual::bundle
