#include "pllf/nn/loss.hpp"

#include <torch/csrc/autograd/custom_function.h>
#include <torch/serialize/archive.h>

#include <array>

#include "operator.hpp"
#include "pllf/piecewise.hpp"
#include "tensors.hpp"

namespace pllf::nn {
namespace {

using torch::Tensor;
using Context = torch::autograd::AutogradContext;
using Tensors = torch::autograd::variable_list;

// The indices among `count` decisions, or none for all of them.
std::vector<size_t> chosen_by(const Tensor& decisions, size_t count) {
  if (!decisions.defined()) return {};
  const auto type = decisions.scalar_type();
  // LibTorch's own indexing reads bytes as a mask, though they may be meant as numbers.
  require(c10::isIntegralType(type, true) && type != torch::kByte, "the decisions are of the type ",
          type, "; give their indices as kLong, or a mask as kBool");
  require(decisions.squeeze().dim() <= 1, "the decisions have the shape ", decisions.sizes(),
          "; give them in one dimension");
  const bool mask = type == torch::kBool;
  require(!mask || std::cmp_equal(decisions.numel(), count), "the mask has ", decisions.numel(),
          " entries, but needs one for each of the ", count, " decisions");
  const auto indices = to_vector<int64_t>(mask ? decisions.flatten().nonzero() : decisions);
  require(!indices.empty(), "the mini-batch has no decisions, and so no mean loss; skip it");
  for (const int64_t index : indices) {
    require(index >= 0, "there is no decision ", index, "; they count from 0");
  }
  return {indices.begin(), indices.end()};
}

// A gradient that depends on the predictions in a way that is not known.
struct Opaque : torch::autograd::Function<Opaque> {
  static Tensor forward(Context* /*context*/, const Tensor& /*predictions*/, const Tensor& slope) {
    return slope.clone();
  }
  static Tensors backward(Context* /*context*/, const Tensors& /*outer*/) {
    fail(
        "objective_loss has no second derivative under this objective; differentiate it once, or "
        "detach its gradient");
  }
};

// 0, with that gradient.
struct FirstOrder : torch::autograd::Function<FirstOrder> {
  static Tensor forward(Context* context, const Tensor& predictions, const Tensor& slope) {
    context->save_for_backward({predictions, slope});
    return predictions.new_zeros({});
  }
  static Tensors backward(Context* context, const Tensors& outer) {
    const auto saved = context->get_saved_variables();
    return {outer[0] * Opaque::apply(saved[0], saved[1]), Tensor()};
  }
};

}  // namespace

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
  archive.write("reduction", int64_t{torch::enumtype::reduction_get_enum(options.reduction())});
  archive.write("skip_missing", options.skip_missing());
}

void PLLFLossImpl::load(torch::serialize::InputArchive& archive) {
  c10::IValue saved;
  if (archive.try_read("reduction", saved)) {
    const std::array<PLLFLossOptions::reduction_t, 3> kinds{torch::kNone, torch::kMean,
                                                            torch::kSum};
    options.reduction(kinds.at(saved.toInt()));
  }
  if (archive.try_read("skip_missing", saved)) options.skip_missing(saved.toBool());
  if (!archive.try_read("losses", saved)) return;  // As in one that was saved with `L1Loss`.
  std::vector<Loss> losses;
  for (const auto& text : saved.toListRef()) losses.push_back(Loss::from_json(text.toStringRef()));
  options.losses(std::move(losses));
}

torch::Tensor objective_loss(const Objective& objective, const torch::Tensor& predictions,
                             const torch::Tensor& decisions, std::optional<std::uint64_t> seed) {
  const auto targets = static_cast<int64_t>(objective.data().targets());
  require(predictions.is_floating_point(), "the predictions must be floating point, not ",
          predictions.dtype());
  // A half type would overflow.
  const Tensor wide = predictions.to(at::promote_types(predictions.scalar_type(), torch::kFloat));
  const auto type = (autocasting(predictions) ? wide : predictions).scalar_type();
  require(targets == 1 || (predictions.dim() == 2 && predictions.size(1) == targets),
          "the predictions have the shape ", predictions.sizes(), ", but must be [rows, ", targets,
          "]");
  const auto chosen = chosen_by(decisions, objective.data().decisions());
  const auto values = predictions.detach().to(torch::kCPU, torch::kDouble).contiguous();
  const auto span_of = [](const Tensor& tensor) {
    return std::span(tensor.data_ptr<double>(), static_cast<size_t>(tensor.numel()));
  };
  // An objective's curvature is made for taking steps, and is the true one only in this case.
  const bool squared = dynamic_cast<const SquaredError*>(&objective) != nullptr;
  const auto gradient = torch::empty_like(values);
  const auto curvature = squared ? torch::empty_like(values) : values.new_empty({0});
  const std::vector<double> smoothing(squared ? targets : 0, 1);
  if (!seed) seed = values.new_empty({}, torch::kLong).random_().item<int64_t>();
  const double sum = objective.evaluate({.predictions = span_of(values),
                                         .decisions = chosen,
                                         .gradient = span_of(gradient),
                                         .curvature = span_of(curvature),
                                         .smoothing = smoothing,
                                         .seed = *seed});
  const auto count =
      static_cast<double>(chosen.empty() ? objective.data().decisions() : chosen.size());

  // Taylor's series about the predictions, whose terms are 0 and carry the derivatives.
  const auto mean = [&](const Tensor& sums) { return (sums / count).to(wide.options()); };
  const bool linear = dynamic_cast<const PiecewiseLoss*>(&objective) != nullptr;
  if (!squared && !linear && predictions.requires_grad()) {
    return (FirstOrder::apply(wide, mean(gradient)) + sum / count).to(type);
  }
  const auto move = wide - wide.detach();
  const auto slope = squared ? mean(gradient) + mean(curvature / 2) * move : mean(gradient);
  return ((move * slope).sum() + sum / count).to(type);
}

}  // namespace pllf::nn
