#include "pllf/model_folder.hpp"

#include "support.hpp"

namespace pllf::test {
namespace {

TEST(SavedModel, HasTheRecipeThatWasSaved) {
  const Scratch folder;
  for (const std::string format : {"format-2-difference", "format-3"}) {
    const auto saved = std::filesystem::path(PLLF_SAVED) / format / "model";
    const auto fit = RecipeFile::to_json(RecipeFile::read(saved).recipe({}));
    EXPECT_EQ(RecipeFile::to_json(load_model(saved).predictor.recipe()), fit);
    copy_model(saved, folder / format);
    std::filesystem::remove(folder / format / "recipe.json");
    const Predictor predictor = load_model(folder / format).predictor;
    if (format == "format-3") {
      EXPECT_EQ(RecipeFile::to_json(predictor.recipe()), fit);
    } else {
      EXPECT_THAT([&] { predictor.recipe(); }, Refuses("recipe.json is missing"));
    }
  }
}

}  // namespace
}  // namespace pllf::test
