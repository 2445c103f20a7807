#include "core/judge/site/site.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "core/base/json.hpp"
#include "core/base/text_file.hpp"

namespace gpuqual {
namespace {

// Names a file descriptor, since a baseline can be larger than a variable or an argument may be.
constexpr const char* kSiteVariable = "GPUQUAL_SITE_FD";

void bequeath(const Site& chosen) {
  Json files = Json::object();
  if (chosen.config) files["config"] = chosen.config->file;
  if (chosen.baseline) files["baseline"] = chosen.baseline->file;
  const std::string text = dump(files);

  constexpr int kAboveThoseOfChildren = 20;
  const int memory = memfd_create("gpuqual-site", MFD_CLOEXEC);
  const bool written = write(memory, text.data(), text.size()) == std::ssize(text);
  const int inherited = written ? fcntl(memory, F_DUPFD, kAboveThoseOfChildren) : -1;
  const int cause = errno;
  close(memory);
  if (inherited < 0) {
    throw std::system_error(cause, std::generic_category(), "cannot pass on the site's files");
  }
  setenv(kSiteVariable, std::to_string(inherited).c_str(), 1);
}

Site inherited_site() {
  const char* descriptor = getenv(kSiteVariable);
  if (descriptor == nullptr) return {};
  const int fd = atoi(descriptor);
  struct stat file {};
  const bool is_nameless = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0;
  std::string text(is_nameless ? file.st_size : 0, '\0');
  const bool is_read = pread(fd, text.data(), text.size(), 0) == std::ssize(text);
  const Json files = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!is_read || !files.is_object()) {
    throw std::runtime_error(std::string(kSiteVariable) + " is for gpuqual's own use; unset it");
  }
  Site found;
  if (files.contains("config")) found.config = Config::parse(files["config"]);
  if (files.contains("baseline")) found.baseline = Baseline::parse(files["baseline"]);
  return found;
}

Site& site_in_force() {
  static Site current = inherited_site();
  return current;
}

// A rehearsal's figures are modelled, and from a small budget of work.
void require_same_kind_of_node(const Baseline& baseline, Budget budget) {
  if (baseline.from_rehearsals == (budget == Budget::kSmall)) return;
  throw std::runtime_error(baseline.file.path +
                           (baseline.from_rehearsals
                                ? " was made from rehearsals, and says nothing of a real node"
                                : " was made from real runs, and says nothing of a rehearsal"));
}

}  // namespace

const SiteLimit* Site::configured(LimitField field, const Gpu& gpu, const Case& which,
                                  const std::string& figure) const {
  return config ? find_limit(config->limits, field, gpu, which, figure) : nullptr;
}

const SiteLimit* Site::tightest(LimitField field, const Gpu& gpu, const Case& which,
                                const std::string& figure) const {
  const SiteLimit* set = configured(field, gpu, which, figure);
  const SiteLimit* learnt =
      baseline ? find_limit(baseline->limits_of(gpu), field, gpu, which, figure) : nullptr;
  if (set == nullptr || learnt == nullptr) return set != nullptr ? set : learnt;
  return (set->*field > learnt->*field) == (field == &SiteLimit::floor) ? set : learnt;
}

std::optional<std::string> Site::source_of(const Profile& profile, const std::string& key) const {
  if (!config || !config->profile_sources.contains(profile.sku)) return std::nullopt;
  const TextMap& sources = config->profile_sources.at(profile.sku);
  return sources.contains(key) ? std::optional(sources.at(key)) : std::nullopt;
}

void Site::require_known_figures(const std::vector<CheckSpec>& checks) const {
  const auto require_all = [&](const SiteLimits& limits) {
    for (const SiteLimit& limit : limits) require_known_figure(limit, checks);
  };
  if (config) require_all(config->limits);
  if (!baseline) return;
  for (const auto& [kind, limits] : baseline->limits_by_kind) require_all(limits);
}

const Site& site() { return site_in_force(); }

void use_site(Site chosen) {
  site_in_force() = std::move(chosen);
  bequeath(site());
}

void use_site_of(const RunStarted& run) {
  Site recorded;
  if (run.config) recorded.config = Config::parse(*run.config);
  if (run.baseline) recorded.baseline = Baseline::parse(*run.baseline);
  if (run.config || run.baseline) use_site(std::move(recorded));
}

void adopt_site(CheckOptions& options) {
  if (options.config || options.baseline) {
    Site named = site();
    if (options.config) named.config = Config::parse(read_text_file(*options.config));
    if (options.baseline) named.baseline = Baseline::parse(read_text_file(*options.baseline));
    use_site(std::move(named));
  }
  if (const std::optional<Config>& config = site().config) {
    options.config = config->file.path;
    if (!options.burn_seconds) options.burn_seconds = config->burn_seconds;
  }
  if (const std::optional<Baseline>& baseline = site().baseline) {
    options.baseline = baseline->file.path;
    require_same_kind_of_node(*baseline, options.budget);
  }
}

}  // namespace gpuqual
