// For libFuzzer: fuzzer CORPUS [options]. The corpus folder's name is the target's.

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "pllf/random.hpp"
#include "targets.hpp"

namespace {

using nlohmann::json;

std::string target;

// Changes one value somewhere inside. Changes to bytes rarely get past the JSON parser.
void mutate(json& root, pllf::Random& random) {
  const auto somewhere = [&]() -> json& {
    json* node = &root;
    while (node->is_structured() && !node->empty() && (node == &root || random.below(5) > 0)) {
      node = &*std::next(node->begin(), static_cast<std::ptrdiff_t>(random.below(node->size())));
    }
    return *node;
  };
  constexpr std::array kOdd{"null",     "true",      "false",      "0",          "-1",
                            "1e308",    "-1e308",    "1e-320",     "4294967296", "\"\"",
                            "\"date\"", "\"clock\"", "\"choice\"", "[]",         "{}"};
  json other = somewhere();
  json& node = somewhere();
  const size_t way = random.below(4);
  if (way == 0 && node.is_array() && !node.empty()) {
    node.push_back(json(node.back()));
  } else if (way == 1 && node.is_structured() && !node.empty()) {
    node.erase(node.begin());
  } else {
    node = way == 2 ? std::move(other) : json::parse(kOdd.at(random.below(kOdd.size())));
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = *argc > 1 ? (*argv)[1] : "loss";
  target = corpus.filename();
  pllf::fuzz::write_seeds(target, corpus);
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  pllf::Random random(seed);
  const std::size_t start = std::min<std::size_t>(target == "model" ? 1 : 0, size);
  auto parsed = json::parse(data + start, data + size, nullptr, false);
  if (parsed.is_discarded() || random.below(2) == 0) return LLVMFuzzerMutate(data, size, most);
  mutate(parsed, random);
  const auto text = parsed.dump().substr(0, most - start);
  std::ranges::copy(text, data + start);
  return start + text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pllf::fuzz::attempt(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
