// Reading a site's configuration, and what it changes.
#include "core/base/text_file.hpp"
#include "core/judge/limits.hpp"
#include "core/judge/ranking.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/site_files.hpp"

namespace gpuqual::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const Profile& profile_in(const Config& config, const std::string& sku) {
  return *std::find_if(config.profiles.begin(), config.profiles.end(),
                       [&](const Profile& profile) { return profile.sku == sku; });
}

void expect_version_1(const Config& config) {
  EXPECT_TRUE(config.strict);
  EXPECT_EQ(config.burn_seconds, 120);
  const Profile& changed = profile_in(config, "mi210");
  EXPECT_EQ(changed.bandwidth_gbs, 1500);
  EXPECT_EQ(changed.stream_floors.at("triad"), 1100);
  const Profile& added = profile_in(config, "w6800");
  EXPECT_EQ(added.gfx, "gfx1030");
  EXPECT_THAT(added.device_ids, testing::ElementsAre(0x73a3, 0x73ae));
  ASSERT_EQ(config.limits.size(), 3);
  EXPECT_TRUE(config.limits[0].covers({.sku = "mi250x"}, {"Bandwidth.Dot"}));
  EXPECT_EQ(config.limits[0].floor, 1250);
  EXPECT_THAT(config.limits[0].source, HasSubstr("config.toml:26, "));
  EXPECT_EQ(config.limits[1].ceiling, 900.5);
  EXPECT_EQ(config.limits[1].xnack, Xnack::kOn);
  EXPECT_EQ(config.limits[2].sibling_share, 0.95);
}

TEST(SiteConfig, Version1StillReads) {
  expect_version_1(Config::parse(read_text_file(kVersion1 + "config.toml")));
}

TEST(SiteConfig, ReadsAlikeHoweverItWasSaved) {
  const std::string clean = read_text_file(kVersion1 + "config.toml").text;
  const auto with_each = [&](std::string text, auto change) {
    for (const char letter : clean) text += change(std::string(1, letter));
    return text;
  };
  using Text = const std::string&;
  const std::string nul(1, '\0');
  const std::map<std::string, std::string> variants = {
      {"CRLF", with_each("", [](Text c) { return c == "\n" ? "\r\n" : c; })},
      {"CR", with_each("", [](Text c) { return c == "\n" ? "\r" : c; })},
      {"no-break space", "\u00a0" + clean.substr(0, clean.rfind(" = ")) + "\u00a0= 0.95"},
      {"BOM", "\ufeff" + clean},
      {"UTF-16LE", with_each("\xff\xfe", [&](Text c) { return c + nul; })},
      {"UTF-16BE", with_each("\xfe\xff", [&](Text c) { return nul + c; })},

      {"UTF-32LE",
       with_each(std::string("\xff\xfe\0\0", 4), [&](Text c) { return c + std::string(3, '\0'); })},
      {"Windows-1252", clean + "# J\xfcrgen's\n"},
      {"capitals", with_each("", [](Text c) { return static_cast<char>(toupper(c[0])); })}};
  const Scratch folder;
  for (const auto& [name, bytes] : variants) {
    SCOPED_TRACE(name);
    folder.write("config.toml", bytes);
    expect_version_1(Config::parse(read_text_file(folder / "config.toml")));
  }
}

TEST(SiteConfig, MistakesAreNamedWithTheirLine) {
  const std::string limit = "[[limit]]\ncheck = 'Bandwidth'\nmeasurement = 'bandwidth'\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n[[limits]]", "2: unknown key 'limits'; did you mean 'limit'?"},
      {limit + "flor = 1", "4: unknown key 'flor'; did you mean 'floor'?"},
      {"colour = 1", "1: unknown key 'colour'; choose from version, "},
      {"[sku.mi210]\nbandwidth = 1", "2: unknown key 'bandwidth'; did you mean 'bandwidth_gbs'?"},
      {"[sku.mi210.stream_floors]\ntraid = 1", "2: unknown key 'traid'; did you mean 'triad'?"},
      {"[sku.mi201]\nxcds = 1", "1: unknown SKU 'mi201'; did you mean 'mi210'?"},
      {"[sku.new]\ngfx = 'gfx90a'", "1: 'device_ids' is missing"},
      {"[sku.mi210]\n[sku.'MI210']", "1: mi210 is described twice"},
      {limit + "floor = 1\nsku = ['mi210', 'mi3000x']", "5: unknown SKU 'mi3000x'; did you mean"},
      {limit + "floor = 1\nsku = []", "5: 'sku' is an empty list"},
      {limit + "floor = 1\nxnack = 'of'", "5: unknown xnack 'of'; did you mean"},
      {limit + "floor = '1'", "4: 'floor' must be a number from 0 to 1e+12, not text in quotes"},
      {limit + "floor = nan", "4: 'floor' must be a number"},
      {limit + "floor = -1", "4: 'floor' must be a number"},
      {limit + "ceiling = inf", "4: 'ceiling' must be a number"},
      {limit + "floor = 2\nceiling = 1", "5: the ceiling is below the floor"},
      {limit + "floor = 1\n" + limit + "floor = 2", "8: this floor is already set at site.toml:1"},
      {limit, "1: this limit sets nothing"},
      {"[[limit]]\nfloor = 1", "1: 'check' is missing"},
      {"[[limit]]\nsibling_share = 95",
       "2: 'sibling_share' must be a number from 0 to 0.999, not 95"},
      {"[sku.mi210]\ncompute_units = 0",
       "2: 'compute_units' must be a number from 1 to 4096, not 0"},
      {"[sku.mi210]\ncompute_units = 1.5", "2: 'compute_units' must be a whole number, not 1.5"},
      {"[sku.mi210]\ndevice_ids = []", "2: 'device_ids' is empty"},
      {"[burn]\nseconds = 0", "2: 'seconds' must be a number from 1 to 86400"},
      {"burn = 60", "1: 'burn' must be a table, not 60"},
      {"strict = 1", "1: 'strict' must be true or false"},
      {"novelty = 1\nversion = 2", "2: version 2 needs a newer gpuqual"},
      {"strict = true\nSTRICT = false", "2: this is not valid TOML"},
      {"\n\n[burn", "3: this is not valid TOML"},
      {"[=]", "1: this is not valid TOML"}};
  for (const auto& mistake : cases) {
    EXPECT_THAT(error_of([&] { config_of(mistake.first); }),
                StartsWith("site.toml:" + mistake.second));
  }
}

TEST(SiteConfig, RefusesWhatIsTooLargeTooDeepOrNoText) {
  const auto refusal = [](const std::string& path) {
    return error_of([&] { Config::parse(read_text_file(path)); });
  };
  std::string dotted;
  while (dotted.size() < kLargestTextFile / 2) dotted += "a.";
  const Scratch folder;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {std::string(kLargestTextFile, '#'), "no error"},
           {std::string(kLargestTextFile + 1, '#'), "larger than the limit of 1 MiB"},
           {"a = " + std::string(100'000, '['), ":1: nested deeper than the limit of 8"},
           {"\n" + dotted + "a = 1", ":2: nested deeper"},
           {"x = { a = '''a'''', " + dotted + "a = 1 }", "nested deeper"},
           {"# [[[[[[[[[[\n[sku.mi210]\nsource = \"\\\" [[[[[[[[[[ ..........\"", "no error"},
           {" \r\n", "is empty"},
           {std::string("\177ELF\2\1\1\0\0\0", 10), "is not a text file"}}) {
    folder.write("site.toml", text);
    EXPECT_THAT(refusal(folder / "site.toml"), HasSubstr(cause)) << text.substr(0, 40);
  }
  EXPECT_THAT(refusal("/dev/zero"), HasSubstr("larger than the limit"));
  EXPECT_THAT(refusal(folder.path()), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal(kVersion1 + "baseline.toml"), HasSubstr("give it with --baseline"));
}

TEST(SiteConfig, ChecksAndMeasurementsMustExist) {
  const std::vector<CheckSpec> checks = {{.measures = {"bandwidth"}, .name = "Bandwidth.Triad"},
                                         {.measures = {"GPU *"}, .name = "Peer.Kernel"},
                                         {.name = "Copy.Pinned"}};
  const auto verdict_on = [&](const std::string& check, const std::string& measurement) {
    const Site site{config_of("[[limit]]\ncheck = '" + check + "'\nmeasurement = '" + measurement +
                              "'\nfloor = 1")};
    return error_of([&] { site.require_known_figures(checks); });
  };
  EXPECT_EQ(verdict_on("bandwidth", "BANDWIDTH"), "no error");
  EXPECT_EQ(verdict_on("*", "band*"), "no error");
  EXPECT_EQ(verdict_on("Peer.*", "GPU 0 to GPU 1"), "no error");
  EXPECT_EQ(verdict_on("Bandwidth.Traid", "bandwidth"),
            "site.toml:2: unknown check 'Bandwidth.Traid'; did you mean 'Bandwidth.Triad'?");
  EXPECT_THAT(verdict_on("Bandwith.*", "bandwidth"), HasSubstr("did you mean 'Bandwidth.*'?"));
  EXPECT_THAT(verdict_on("Triad", "bandwidth"), HasSubstr("did you mean 'Bandwidth.Triad'?"));
  EXPECT_EQ(verdict_on("Bandwidth", "bandwith"),
            "site.toml:3: unknown measurement 'bandwith'; did you mean 'bandwidth'?");
  EXPECT_THAT(verdict_on("Copy", "bandwidth"), HasSubstr("'Copy' measures nothing"));
}

TEST(SiteConfig, TheNarrowestLimitHoldsWhereverItStands) {
  const Site site{config_of(R"(limit = [
    { check = "Bandwidth.Dot", measurement = "bandwidth", sku = "mi210", floor = 3 },
    { check = "Bandwidth.Dot", measurement = "bandwidth", floor = 2 },
    { check = "Bandwidth.*", measurement = "bandwidth", floor = 1 },
    { check = "Bandwidth.*", measurement = "bandwidth", xnack = "on", floor = 4 },
    { check = "Bandwidth.*", measurement = "bandwidth", partition = "cpx", floor = 5 }])")};
  const auto floor_of = [&](const Gpu& gpu, const Case& which) {
    const SiteLimit* limit = site.configured(&SiteLimit::floor, gpu, which, "bandwidth");
    return limit != nullptr ? limit->floor : std::nullopt;
  };
  Gpu partition;
  partition.compute_partition = "CPX";
  EXPECT_EQ(floor_of(kMi210, {"Bandwidth.Dot"}), 3);
  EXPECT_EQ(floor_of({}, {"Bandwidth.Dot"}), 2);
  EXPECT_EQ(floor_of({}, {"Bandwidth.Add", 0, Xnack::kOff}), 1);
  EXPECT_EQ(floor_of({}, {"Bandwidth.Add", 0, Xnack::kOn}), 4);
  EXPECT_EQ(floor_of(partition, {"Bandwidth.Add"}), 5);
  EXPECT_EQ(floor_of(kMi210, {"Compute.FmaFp32"}), std::nullopt);
}

TEST(SiteProfiles, ChangeOnlyTheFieldsGivenAndNameTheirSource) {
  const Limit published =
      stream_limit(kMi210, profile_of(kMi210, built_in_profiles()), "copy").value();
  const Config site =
      config_of("[sku.mi210.stream_floors]\ntriad = 7\n[sku.mi50]\nbandwidth_gbs = 800");
  const auto limit = [&](const Gpu& gpu, const char* kernel) {
    return stream_limit(gpu, profile_of(gpu, site.profiles), kernel);
  };
  EXPECT_EQ(limit(kMi210, "copy")->fail_below, published.fail_below);
  EXPECT_EQ(limit(kMi210, "copy")->source, published.source);
  EXPECT_EQ(limit(kMi210, "triad")->fail_below, 7);
  EXPECT_EQ(limit(kMi210, "triad")->source, "site configuration site.toml:2");
  const Limit derived = limit({.compute_units = 60, .device_id = 0x66a1}, "copy").value();
  EXPECT_EQ(derived.fail_below, 400);
  EXPECT_THAT(derived.source, HasSubstr("site.toml:4"));
}

TEST(SiteProfiles, ANewSkuWinsATieWithABuiltInOne) {
  const Config site = config_of(
      "[sku.ours]\ngfx = 'gfx90a'\ndevice_ids = 0x740f\ncompute_units = 104\nmemory_gib = 64");
  EXPECT_EQ(identify(kMi210, site.profiles)->sku, "ours");
  EXPECT_EQ(NodeName::parse("2xOURS", site.profiles).profile.sku, "ours");
}

TEST(SiteSiblings, TheShareIsTheSites) {
  Site site;
  const auto laggards = [&] {
    std::vector<Result> results;
    for (const double value : {100, 100, 94}) {
      results.push_back({{"A.B", results.size(), Xnack::kOff}});
      results.back().measurements = {{.name = "x", .value = value, .ranking = Ranking()}};
    }
    return find_laggards(results, {{.index = 0}, {.index = 1}, {.index = 2}}, site);
  };
  EXPECT_THAT(laggards(), testing::IsEmpty());
  site.config = config_of("[[limit]]\nsibling_share = 0.95");
  ASSERT_EQ(laggards().size(), 1);
  EXPECT_THAT(laggards()[0].message, HasSubstr("5% is allowed (site configuration site.toml:1)"));
}

}  // namespace
}  // namespace gpuqual::test
