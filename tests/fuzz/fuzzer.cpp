// For libFuzzer: fuzzer CORPUS [options]. The corpus folder's name is the target's.

#include <cstdint>
#include <string>

#include "targets.hpp"

namespace {
std::string target;
}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = *argc > 1 ? (*argv)[1] : "loss";
  target = corpus.filename();
  pllf::fuzz::write_seeds(target, corpus);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pllf::fuzz::attempt(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
