// Charts along the days of a history.
#pragma once

#include "core/judge/history/answer.hpp"
#include "reports/html/markup.hpp"

namespace gpuqual::history {

// The evidence for one finding.
html::Html chart_of(const Record& record, const Trouble& trouble);

// One figure, with a line for each of the stays that have it.
html::Html chart_of(const Record& record, int figure, const Stays& stays);

}  // namespace gpuqual::history
