// A passive check: how worn is the GPU's memory?
#include "core/node/error_counters.hpp"
#include "fixtures/check/check.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Ras, RetiredPages,
              .purpose = "Few memory pages are retired, and none is still in use",
              .level = Level::kHealth, .finding = kind::kBadPage, .runtime = Runtime::kNever,
              .measures = {"retired_pages"}, .units = {{"*", "pages"}}) {
  const Gpu& gpu = check.gpu();
  const auto pages = read_retired_pages(gpu);
  const auto threshold = retirement_threshold(gpu, check.node());
  if (!pages && gpu.virtual_function) check.skip("the host keeps the list of retired pages");
  if (!pages && !should_count_ecc(gpu)) check.skip("the GPU keeps no list of retired pages");
  if (!pages || !threshold) {
    return check.warn(pages ? "bad pages are unknown: amdgpu.bad_page_threshold is 0"
                            : fmt::format("bad pages are unknown: {} is unread", kRetiredPagesFile),
                      {kind::kRasUnknown, gpu.device_pci()});
  }
  const std::string count =
      fmt::format("{} pages are retired; the driver's threshold is {}", pages->total(), *threshold);
  check.note("retired pages", count);
  check.list("retired_pages", pages->list);
  check.measure("retired_pages", static_cast<double>(pages->total()), "pages");
  const auto by_rows = reserved_rows_threshold(gpu);
  // From nine tenths on, the driver itself warns.
  if (check.expect(10 * pages->total() < 9 * *threshold, count, gpu.device_pci()) && by_rows &&
      pages->total() >= *by_rows) {
    check.warn(fmt::format("{}, but that of newer drivers is {}", count, *by_rows),
               gpu.device_pci());
  }
  if (pages->total() > 0 && !tells_page_states(check.node())) {
    return check.not_judged("page states", "drivers before Linux 6.12 may show them wrongly");
  }
  check.expect(pages->reserved == pages->total(),
               fmt::format("bad pages may still be in use: {} pending, {} that cannot be reserved",
                           pages->pending, pages->unreservable),
               gpu.device_pci());
}

}  // namespace gpuqual
