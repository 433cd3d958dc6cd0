#include "pllf/nn/loss.hpp"

#include <torch/serialize/archive.h>

#include "operator.hpp"

namespace pllf::nn {

torch::Tensor pllf_loss(const torch::Tensor& input, const torch::Tensor& target,
                        const PLLFLossOptions& options, const RowCosts& costs) {
  std::vector<double> breakpoints;
  std::vector<double> slopes;
  std::vector<int64_t> counts;
  for (const Loss& loss : options.losses()) {
    breakpoints.insert(breakpoints.end(), loss.breakpoints().begin(), loss.breakpoints().end());
    slopes.insert(slopes.end(), loss.slopes().begin(), loss.slopes().end());
    counts.push_back(static_cast<int64_t>(loss.breakpoints().size()));
  }
  return loss_operator(input, target, breakpoints, slopes, counts,
                       torch::enumtype::reduction_get_enum(options.reduction()),
                       options.skip_missing(), costs.weight, costs.scale, costs.under, costs.over);
}

void PLLFLossImpl::pretty_print(std::ostream& stream) const {
  stream << "pllf::nn::PLLFLoss(";
  for (const Loss& loss : options.losses()) stream << loss.to_json();
  stream << ")";
}

void PLLFLossImpl::save(torch::serialize::OutputArchive& archive) const {
  c10::List<std::string> losses;
  for (const Loss& loss : options.losses()) losses.push_back(loss.to_json());
  archive.write("losses", losses);
}

void PLLFLossImpl::load(torch::serialize::InputArchive& archive) {
  c10::IValue saved;
  archive.read("losses", saved);
  std::vector<Loss> losses;
  for (const auto& text : saved.toListRef()) losses.push_back(Loss::from_json(text.toStringRef()));
  options.losses(std::move(losses));
}

torch::Tensor objective_loss(const Objective& objective, const torch::Tensor& predictions,
                             const torch::Tensor& decisions, std::uint64_t seed) {
  const auto targets = static_cast<int64_t>(objective.data().targets());
  require(targets == 1 || (predictions.dim() == 2 && predictions.size(1) == targets),
          "the predictions have the shape ", predictions.sizes(), ", but must be [rows, ", targets,
          "]");
  std::vector<size_t> chosen;
  if (decisions.defined()) {
    const auto indices = decisions.to(torch::kCPU, torch::kLong).contiguous();
    chosen.assign(indices.data_ptr<int64_t>(), indices.data_ptr<int64_t>() + indices.numel());
  }
  const auto values = predictions.detach().to(torch::kCPU, torch::kDouble).contiguous();
  const auto gradient = torch::empty_like(values);
  const auto size = static_cast<size_t>(values.numel());
  const double sum = objective.evaluate({.predictions = {values.data_ptr<double>(), size},
                                         .decisions = chosen,
                                         .gradient = {gradient.data_ptr<double>(), size},
                                         .seed = seed});
  const auto count =
      static_cast<double>(chosen.empty() ? objective.data().decisions() : chosen.size());
  // The first term is 0, and carries the gradient.
  const auto slope = (gradient / count).to(predictions.options());
  return ((predictions - predictions.detach()) * slope).sum() + sum / count;
}

}  // namespace pllf::nn
