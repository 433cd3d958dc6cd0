// Each file in finds/ once crashed or hung the target that begins its name.

#include "../support.hpp"
#include "pllf/files.hpp"
#include "targets.hpp"

namespace pllf::test {
namespace {

using std::filesystem::directory_iterator;

TEST(Fuzzing, StartsFromValidInputs) {
  for (const char* target : {"loss", "graph", "model"}) {
    const Scratch folder;
    fuzz::write_seeds(target, folder / "seeds");
    for (const auto& seed : directory_iterator(folder / "seeds")) {
      EXPECT_TRUE(fuzz::attempt(target, read_file(seed))) << seed;
    }
  }
}

TEST(Fuzzing, EveryFindIsRefusedClearly) {
  for (const auto& find : directory_iterator(PLLF_FINDS)) {
    const std::string name = find.path().filename();
    EXPECT_FALSE(fuzz::attempt(name.substr(0, name.find('-')), read_file(find))) << name;
  }
}

}  // namespace
}  // namespace pllf::test
