#include "runner/bundle/private_forms.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <string>

#include "core/base/text.hpp"

namespace gpuqual::bundle {
namespace {

constexpr const char* kSecretName =
    R"((?:token|secret|passw(?:or)?d|passphrase|credentials?|apikey|[_-](?:key|pass|pat|auth)))"
    R"((?:[_-](?:id|value|\d+))?)";

struct Form {
  Form(Private what_it_is, bool by_context, const std::string& text)
      : what(what_it_is), is_context(by_context), regex("(?i)" + text, RE2::Latin1) {}

  Private what;
  bool is_context;
  RE2 regex;  // its first group that matches is the private part
};

std::deque<Form> make_forms() {
  std::deque<Form> forms;
  const auto after = [&](Private what, const std::string& regex) {
    forms.emplace_back(what, true, regex);
  };
  const auto shaped = [&](Private what, const std::string& regex) {
    forms.emplace_back(what, false, regex);
  };
  const std::string secret = kSecretName;
  const std::string in_quotes = R"re(((?:'\\''|[^'])+)')re";
  const std::string value =
      "(?:'" + in_quotes + R"re(|\\?"([^"]*[^"\\])\\?"|([^\s'"<>=][^\s'"<>]*)))re";
  after(Private::kSecret, secret + R"re((?:\\?["'])? ?[=:] ?)re" + value);
  after(Private::kSecret, R"((?:^|[^\w-])-[\w-]*?)" + secret + R"re((?:["'],)? +)re" + value);
  after(Private::kSecret, R"('[\w-]*?)" + secret + "=" + in_quotes);
  after(Private::kSecret, R"re((?:\bBearer|Authorization: *\w+) +([\w.~+/=-]{6,}))re");
  after(Private::kSecret, R"(://[^\s/:@]*:([^\s/]+)@)");
  shaped(Private::kSecret,
         R"(\b((?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-)[\w-]{12,}|(?-i:AKIA\w{16})|)"
         R"((?-i:eyJ)[\w-]{8,}\.[\w.-]{8,}))");

  const std::string host = R"(([a-z][\w.-]*\w))";
  after(Private::kHost,
        R"((?:host(?:name)?|master[_-]addr|endpoint|COMM_ID|node(?:list|name))=\\?["']?)" + host);
  after(Private::kHost, R"(--(?:host(?:name)?|master[_-]addr|rdzv[_-]endpoint|nodelist) +)" + host);
  after(Private::kHost,
        R"((?:Host ?name(?: set to)? ?[:<] *|srun: error: )(\w[\w.-]*\w)(?:[;>:]|\s*$))");
  after(Private::kHost, host + R"(:\d+:\d+ \[\d+\] )");  // RCCL
  after(Private::kHost,
        R"(\d\d:\d\d:\d\d\S* )" + host + R"( (?:kernel|[\w-]+\[\d+\]): )");  // syslog
  // Slurm, Open MPI, UCX, torchrun and rccl-tests.
  after(Private::kHost, R"((?:\*\*\* (?:JOB|STEP) \S+ ON|PID \d+ on node|\bPid +\d+ on) +)" + host);
  after(Private::kHost, R"((?m:^) *(?:(?:Local|Remote|Peer) )?host *: +)" + host + R"(\s*(?m:$))");
  after(Private::kHost, R"((?m:^)\[)" + host + R"(:\d{3,} *(?::\d+:\d+)?\] )");
  after(Private::kHost, R"(\bslurmstepd-)" + host);
  shaped(Private::kHost, R"(\b([a-z][\w-]+\[\d+[-,][\d,-]*\d\]))");  // gpu[01-04]
  after(Private::kHost, R"(://(?:[^\s/]*@)?)" + host);
  after(Private::kHost, R"(\w@([a-z][a-z0-9.-]*[a-z0-9])(?:[^\w.-]|\.?$|\.\s))");
  after(
      Private::kHost,
      R"(\b((?:[a-z0-9-]+\.){2,}(?:com|org|net|edu|gov|mil|local|internal|lan|example|cluster))\b)");

  after(Private::kUser, R"(/(?:home\d*|homes|users|scratch)/([\w.@-]*\w))");
  after(Private::kUser, R"((?:\b|_)(?:USER(?:NAME)?|LOGNAME)=\\?["']?([a-z_][\w.-]*))");
  after(Private::kUser, R"(/(?:pytest-of-|torchinductor_)([\w.-]*\w))");
  after(Private::kUser, R"(--user(?:name)? +([a-z_][\w.-]*))");
  after(Private::kUser, R"(([\w.-]+) is (?:not )?member of )");  // rocminfo
  after(Private::kUser, R"(://([\w.-]+)(?::[^\s/]*)?@)");
  after(Private::kUser, R"((?:^|[\s<(\['"=])([a-z][\w.+-]*)@[a-z][a-z0-9.-]*[a-z0-9](?:[^\w]|$))");

  // No part of an address has a leading zero, and no ring's name, such as kiq_0.2.1.0, is one.
  const std::string octet = R"((?:25[0-5]|2[0-4]\d|1\d\d|[1-9]\d?))";
  shaped(Private::kAddress, R"((?:^|[^\d.]|\D\.)()" + octet + R"((?:\.(?:0|)" + octet +
                                R"()){3})(?:[^\d.]|\.?$|\.\D))");
  const std::string group = "[0-9a-f]{1,4}";
  shaped(Private::kAddress, R"(\b((?:)" + group + ":){7}" + group + R"()\b)");
  shaped(Private::kAddress, R"(\b([23f][0-9a-f]{3}(?::)" + group + "){0,6}::(?:" + group +
                                "(?::" + group + R"(){0,6})?)(?:\W|$))");
  shaped(Private::kAddress,
         R"(\b((?:[0-9a-f]{2}:){5,}[0-9a-f]{2}|(?:[0-9a-f]{2}-){5,}[0-9a-f]{2})\b)");
  shaped(Private::kAddress, R"(\b((?:[0-9a-f]{4}:){3}[0-9a-f]{4}|(?:en|wl)x[0-9a-f]{12})\b)");

  after(Private::kSerial,
        R"((?:serial(?:[ _]?(?:number|no))?|unique[ _]?id|guid|hive(?:[ _]id)?)["']?[ :=]+["']?)"
        R"((?:0x)?([a-z-]*\d[\w-]{4,}|[a-z-]{4,}\d[\w-]*))");
  shaped(Private::kSerial, R"(\bGPU-([0-9a-f]{16})\b)");
  shaped(Private::kSerial, R"(\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b)");
  return forms;
}

// Reports name these as the sources of their limits.
bool is_public_host(std::string_view name) {
  static const RE2 kPublic(
      R"((?i)(.*\.)?((amd|github|githubusercontent|nvidia)\.com|(kernel|w3|json-schema|arxiv|pytorch)\.org))");
  return RE2::FullMatch({name.data(), name.size()}, kPublic);
}

}  // namespace

std::vector<PrivatePiece> find_private_pieces(std::string_view text) {
  static const std::deque<Form> kForms = make_forms();
  constexpr int kGroups = 4;
  std::vector<PrivatePiece> pieces;
  for (const Form& form : kForms) {
    re2::StringPiece groups[kGroups];
    for (size_t from = 0; form.regex.Match({text.data(), text.size()}, from, text.size(),
                                           RE2::UNANCHORED, groups, kGroups);) {
      const auto* found = std::find_if(groups + 1, groups + kGroups,
                                       [](const auto& group) { return !group.empty(); });
      const std::string_view piece(found->data(), found->size());
      from = piece.data() + piece.size() - text.data();
      const bool is_name = form.what == Private::kHost || form.what == Private::kUser;
      if (is_name && (is_common_name(lower_case(piece)) || is_public_host(piece))) continue;
      pieces.push_back({form.what, piece, form.is_context});
    }
  }
  return pieces;
}

bool names_a_secret(std::string_view name) {
  static const RE2 kName(std::string("(?i)") + kSecretName + "$|(^|_)(TOKEN|SECRET|PASSWORD)_",
                         RE2::Latin1);
  return RE2::PartialMatch({name.data(), name.size()}, kName);
}

bool is_common_name(std::string_view lower_case_name) {
  constexpr std::string_view kCommon[] = {"root",   "nobody", "user",    "localhost", "host",
                                          "node",   "gpu",    "gpuqual", "amd",       "rocm",
                                          "ubuntu", "debian", "test",    "run",       "plt"};
  return std::ranges::count(kCommon, lower_case_name) > 0;
}

}  // namespace gpuqual::bundle
