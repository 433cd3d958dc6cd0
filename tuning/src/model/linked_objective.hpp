#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "pllf/link.hpp"
#include "pllf/objective.hpp"

namespace pllf {

/// An objective on the labels' own scale, for a model that predicts on a link's.
class LinkedObjective final : public Objective {
 public:
  /// `linked` is the inner objective's data with the link applied. It and the link must outlive
  /// this.
  LinkedObjective(std::unique_ptr<Objective> inner, const Link& link, const Dataset& linked)
      : Objective(linked), inner_(std::move(inner)), link_(&link) {}

  bool calls_solver() const override { return inner_->calls_solver(); }
  bool sees_level() const override { return inner_->sees_level(); }

  std::vector<double> smoothing(std::span<const double> predictions,
                                const AllReduce& reduce) const override {
    return inner_->smoothing(values(predictions), reduce);
  }

 private:
  // Valid until this thread's next call. A fresh array of this size would cost a page fault a page.
  const std::vector<double>& values(std::span<const double> predictions) const {
    thread_local std::vector<double> result;
    result.assign(predictions.begin(), predictions.end());
    link_->invert(result);
    return result;
  }

  double compute(const Request& request) const override {
    const auto& inverted = values(request.predictions);
    Request inner = request;
    inner.predictions = inverted;
    const double value = inner_->evaluate(inner);
    for (size_t t = 0; t < data().targets(); ++t) {
      const auto& log = link_->logs[t];
      for (size_t i = t; log && i < inverted.size(); i += data().targets()) {
        const double stretch = log->stretch(inverted[i]);
        if (!request.gradient.empty()) request.gradient[i] *= stretch;
        if (!request.curvature.empty()) request.curvature[i] *= stretch * stretch;
      }
    }
    return value;
  }

  std::unique_ptr<Objective> inner_;
  const Link* link_;
};

}  // namespace pllf
