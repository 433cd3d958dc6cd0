#include "targets.hpp"

#include <unistd.h>

#include <array>
#include <cmath>

#include "pllf/files.hpp"
#include "pllf/linear.hpp"
#include "pllf/model_folder.hpp"
#include "pllf/piecewise.hpp"

namespace pllf::fuzz {
namespace {

namespace fs = std::filesystem;

// An input's first byte picks one of these. XGBoost reads its own files.
constexpr std::array kFiles{"model.json", "recipe.json", "manifest.json", "parts/1.linear.json",
                            "parts/3.mlp.json"};
const fs::path kSaved = PLLF_SAVED_MODEL;

// A copy of the saved model without its checksums, so that a changed file is parsed.
struct Workspace {
  Workspace() {
    fs::copy(kSaved / "model", folder, fs::copy_options::recursive);
    auto manifest = nlohmann::json::parse(read_file(folder / "manifest.json"));
    for (auto& checksum : manifest["files"]) checksum = nullptr;
    write_file(folder / "manifest.json", manifest.dump());
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { fs::remove_all(folder); }

  fs::path folder = fs::temp_directory_path() / concat("pllf-fuzz-", getpid());
  Table table{kSaved / "rows.csv", {}};
  SavedModel model = load_model(kSaved / "model");
};

const Workspace& workspace() {
  static const Workspace one;  // So a booster is also freed at exit, which must not crash.
  return one;
}

void use_losses(const fs::path& file) {
  for (const Loss& loss : read_loss(file).given) {
    if (Loss::from_json(loss.to_json()) != loss) throw std::logic_error("a loss changed in JSON");
    const Dataset data{.features = Matrix<float>(4, 1, {0, 1, 2, 3}),
                       .labels = {4, 1, {1, -2, 7, 3}}};
    const auto model =
        LinearLearner({.iterations = 3}).fit(data.features, PiecewiseLoss(data, loss));
    if (!std::isfinite(model->predict(data.features)[0])) {
      throw std::logic_error("a fit is not finite");
    }
  }
}

void use_model(const SavedModel& model, const ProblemSpec& spec) {
  const Table& table = workspace().table;
  DecisionRows rows = model.schema.read(table, Schema::Use::predicting);
  auto values = model.predictor.predict(rows.data);
  to_columns(model.schema.targets, rows.in_table_order(values));
  for (size_t i = 0; i < values.size(); i += 3) values[i] = -values[i];  // For negative cycles.
  const TableProblem posed(spec, model.schema, table, rows);
  to_csv(posed.describe(decide(posed.problem(), rows.data, values)));
}

void use(std::string_view target, const fs::path& file) {
  const Workspace& own = workspace();
  if (target == "loss") {
    use_losses(file);
  } else if (target == "graph") {
    use_model(own.model, own.model.problem.changed({{{"graph", file}}}));
  } else if (file.filename() == "recipe.json") {
    RecipeFile::read(file).recipe(own.model.schema.feature_names());
  } else {
    const SavedModel model = load_model(own.folder);
    use_model(model, model.problem);
  }
}

}  // namespace

bool attempt(std::string_view target, std::string_view bytes) {
  fs::path file = workspace().folder / "input";
  std::string before;
  if (target == "model" && !bytes.empty()) {
    file = workspace().folder / kFiles.at(static_cast<unsigned char>(bytes[0]) % kFiles.size());
    before = read_file(file);
    bytes.remove_prefix(1);
  }
  write_file(file, bytes);
  bool accepted = true;
  try {
    use(target, file);
  } catch (const Error&) {
    accepted = false;
  }
  write_file(file, before);
  return accepted;
}

void write_seeds(std::string_view target, const fs::path& folder) {
  fs::create_directories(folder);
  if (target == "loss") {
    write_file(folder / "one", R"({"breakpoints": [-10, 0, 2e1], "slopes": [-3, -1, 1, 4.5]})");
    write_file(folder / "list", R"([{"breakpoints": [0, 1], "slopes": [-1, 9, 2]}])");
  } else if (target == "graph") {
    write_file(folder / "graph", read_file(kSaved / "model/problem/graph.csv"));
  } else {
    for (size_t k = 0; k < kFiles.size(); ++k) {
      const auto compact =
          nlohmann::json::parse(read_file(workspace().folder / kFiles.at(k))).dump();
      write_file(folder / concat("file", k), static_cast<char>(k + 10 * kFiles.size()) + compact);
    }
  }
}

}  // namespace pllf::fuzz
