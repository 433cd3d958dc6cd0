#pragma once

#include "memo.hpp"
#include "pllf/predictor.hpp"

namespace pllf {

/// Some rows' features in each basis, derived once. The expansion and data must outlive it.
class Views {
 public:
  Views(const Expansion& expansion, const Dataset& data) : expansion_(&expansion), data_(&data) {}

  const Features& operator[](Basis basis) const {
    return features_.get(
        basis, [&] { return std::make_unique<Features>(expansion_->apply(*data_, basis)); });
  }

 private:
  const Expansion* expansion_;
  const Dataset* data_;
  Memo<Basis, Features> features_;
};

/// What a member predicts for these rows, with `model` in place of its own.
Matrix<double> predict(const Member& member, const Model& model, const Views& rows,
                       std::optional<double> level);

/// Adds one number per column.
void add_to_rows(Matrix<double>& values, std::span<const double> offset);

}  // namespace pllf
