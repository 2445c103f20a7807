#include "suites/slowdowns/amd/kernel_caches.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <pwd.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

using Folder = std::filesystem::path;

std::string setting(const TextMap& environment, const std::string& name,
                    const std::string& otherwise = "") {
  const auto found = environment.find(name);
  return found == environment.end() || found->second.empty() ? otherwise : found->second;
}

Folder nearest_existing(const Folder& folder) {
  std::error_code ignored;
  Folder at = std::filesystem::absolute(folder, ignored);
  // A dangling link counts, since no folder can be made in its place.
  while (at.has_relative_path() && !exists(symlink_status(at, ignored))) at = at.parent_path();
  return at;
}

// The file systems that MIOpen keeps its databases off.
bool is_networked(const Folder& folder) {
  constexpr uint32_t kLustre = 0x0bd00bd0;
  constexpr uint32_t kCeph = 0x00c36400;
  constexpr uint32_t kSmb2 = 0xfe534d42;
  constexpr uint32_t kCifs = 0xff534d42;
  constexpr uint32_t kTypes[] = {NFS_SUPER_MAGIC,
                                 SMB_SUPER_MAGIC,
                                 CODA_SUPER_MAGIC,
                                 OCFS2_SUPER_MAGIC,
                                 AFS_SUPER_MAGIC,
                                 kLustre,
                                 kCeph,
                                 kSmb2,
                                 kCifs};
  struct statfs system {};
  return statfs(nearest_existing(folder).c_str(), &system) == 0 &&
         std::ranges::count(kTypes, static_cast<uint32_t>(system.f_type)) > 0;
}

KernelCache miopen_folder(const TextMap& environment, const std::string& name,
                          const std::string& variable, const Folder& under_home) {
  const std::string temporary = setting(environment, "TMPDIR", "/tmp");
  std::string home = setting(environment, "HOME", "/");
  if (home == "/") home = temporary;
  std::string chosen = setting(environment, variable);
  if (chosen.empty()) {
    return {name, variable,
            is_networked(home / under_home) ? Folder(temporary) : home / under_home};
  }
  if (chosen.starts_with('~')) chosen.replace(0, 1, home);
  return {name, variable, chosen};
}

Folder comgr_folder(const TextMap& environment) {
  const passwd* user = getpwuid(getuid());
  const Folder home = setting(environment, "HOME", user != nullptr ? user->pw_dir : "/");
  const Folder caches = setting(environment, "XDG_CACHE_HOME", home / ".cache");
  return setting(environment, "AMD_COMGR_CACHE_DIR", caches / "comgr");
}

}  // namespace

TextMap cache_environment() {
  TextMap environment;
  for (const char* name :
       {"HOME", "TMPDIR", "XDG_CACHE_HOME", "MIOPEN_CUSTOM_CACHE_DIR", "MIOPEN_USER_DB_PATH",
        "MIOPEN_DISABLE_CACHE", "AMD_COMGR_CACHE", "AMD_COMGR_CACHE_DIR"}) {
    if (const char* value = getenv(name)) environment[name] = value;
  }
  return environment;
}

bool miopen_cache_is_disabled(const TextMap& environment) {
  constexpr std::string_view kYes[] = {"1", "yes", "true", "on", "enable", "enabled"};
  return std::ranges::count(kYes, lower_case(setting(environment, "MIOPEN_DISABLE_CACHE"))) > 0;
}

std::vector<KernelCache> kernel_caches(const TextMap& environment) {
  std::vector caches = {miopen_folder(environment, "MIOpen's search results", "MIOPEN_USER_DB_PATH",
                                      ".config/miopen")};
  if (!miopen_cache_is_disabled(environment)) {
    caches.push_back(
        miopen_folder(environment, "MIOpen's kernels", "MIOPEN_CUSTOM_CACHE_DIR", ".cache/miopen"));
  }
  if (setting(environment, "AMD_COMGR_CACHE") != "0") {
    caches.push_back({"comgr's kernels", "AMD_COMGR_CACHE_DIR", comgr_folder(environment)});
  }
  return caches;
}

std::optional<std::string> why_unusable(const std::filesystem::path& folder) {
  const Folder nearest = nearest_existing(folder);
  std::string name = nearest / ".gpuqual-XXXXXX";
  int error = 0;
  if (const int file = mkstemp(name.data()); file < 0) {
    error = errno;
  } else {
    unlink(name.c_str());
    // A full disk or quota shows only now.
    const std::string block(4096, 'x');
    if (write(file, block.data(), block.size()) < 0) error = errno;
    if (close(file) != 0) error = errno;
  }
  if (error == 0) return std::nullopt;
  return fmt::format("cannot write in {}: {}", nearest.string(), std::strerror(error));
}

}  // namespace gpuqual
