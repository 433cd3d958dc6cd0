// A user's estimator as a learner. `pllf._own_learner` does the fitting and the pickling.

#include "bound_loss.hpp"
#include "pllf/files.hpp"
#include "pllf/learners.hpp"

namespace pllf::python {
namespace {

nb::object package() { return nb::module_::import_("pllf._own_learner"); }

// A copy, since an estimator may keep it or write to it.
nb::object array_of(const Features& features) {
  const auto& x = features.values();
  return nb::ndarray<nb::numpy, float>(const_cast<float*>(x.data()), {x.rows(), x.cols()})
      .cast(nb::rv_policy::copy);
}

class OwnModel final : public Model {
 public:
  explicit OwnModel(nb::object fitted) : fitted_(std::move(fitted)) {}
  OwnModel(const OwnModel&) = delete;
  OwnModel& operator=(const OwnModel&) = delete;
  ~OwnModel() override {
    const nb::gil_scoped_acquire locked;
    fitted_.reset();
  }

  Matrix<double> predict(const Features& features) const override {
    const nb::gil_scoped_acquire locked;
    return matrix_of(nb::cast<Rectangle<double>>(fitted_.attr("predict")(array_of(features))));
  }

  std::filesystem::path save(const std::filesystem::path& stem) const override {
    const nb::gil_scoped_acquire locked;
    const auto bytes = nb::cast<nb::bytes>(package().attr("dumps")(fitted_));
    auto file = stem;
    write_file(file += ".pickle", std::string(bytes.c_str(), bytes.size()));
    return file;
  }

 private:
  nb::object fitted_;
};

// Its parameters are those of `pllf._own_learner.describe`.
class OwnLearner final : public Learner {
 public:
  explicit OwnLearner(Parameters parameters) : parameters_(std::move(parameters)) {}

  std::unique_ptr<Model> fit(const Features& features, const Objective& objective,
                             const FitOptions& options) const override {
    Bound lent({std::shared_ptr<void>(), &objective}, {}, options.start, false);
    std::unique_ptr<Model> model;
    {
      const nb::gil_scoped_acquire locked;
      const nb::object loss = nb::cast(std::move(lent));
      const std::unique_ptr<Bound, void (*)(Bound*)> loan(nb::cast<Bound*>(loss),
                                                          [](Bound* own) { own->by_rows.reset(); });
      model = std::make_unique<OwnModel>(
          package().attr("fit")(parameter("key"), array_of(features), loss));
    }
    if (options.checkpoint) options.checkpoint(*model);
    return model;
  }

  bool splits() const override { return parameter("splits") == "true"; }
  bool takes_any_loss() const override { return parameter("any_loss") == "true"; }
  bool takes_any_features() const override { return parameter("any_features") == "true"; }
  std::string name() const override { return "own"; }
  std::string title() const override { return parameter("title"); }
  Parameters parameters() const override { return parameters_; }

  std::unique_ptr<Model> load(const std::filesystem::path& file) const override {
    const auto bytes = read_file(file);
    const nb::gil_scoped_acquire locked;
    return std::make_unique<OwnModel>(
        package().attr("loads")(nb::bytes(bytes.data(), bytes.size())));
  }

 private:
  std::string parameter(const std::string& key) const {
    return parameters_.contains(key) ? parameters_.at(key) : "";
  }

  Parameters parameters_;
};

}  // namespace

void bind_own_learner(nb::module_& /*module*/) {
  offer_own_learners([](const Parameters& parameters) -> LearnerKind::Made {
    return std::make_shared<OwnLearner>(parameters);
  });
}

}  // namespace pllf::python
