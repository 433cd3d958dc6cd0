#include "pllf/learner.hpp"

namespace pllf {

std::filesystem::path Model::save(const std::filesystem::path& stem) const {
  fail("cannot save ", stem, ": this kind of model does not define save()");
}

std::unique_ptr<Model> Learner::load(const std::filesystem::path& file) const {
  fail("cannot load ", file, ": the ", name(), " learner does not define load()");
}

}  // namespace pllf
