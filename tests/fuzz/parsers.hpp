// Each parser that we wrote, with what must hold for any input. ctest feeds them seeded damage,
// and libFuzzer its own.
#pragma once

#include <string>
#include <vector>

namespace gpuqual::test {

struct Parser {
  std::string name;
  // Whether the input was accepted. Throws if it was neither accepted nor properly refused, or if
  // what was made of it is wrong.
  bool (*feed)(const std::string& bytes);
  std::vector<std::string> (*samples)();
};

const std::vector<Parser>& parsers();
const Parser& parser_named(const std::string& name);

// A finished run with every kind of event and a hang.
std::string sample_journal();

std::string bytes_of(const std::string& path);

}  // namespace gpuqual::test
