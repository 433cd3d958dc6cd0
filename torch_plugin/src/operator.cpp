#include "operator.hpp"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <tuple>

#include "pllf/batch.hpp"
#include "pllf/error.hpp"

namespace pllf::nn {
namespace {

using at::Tensor;
using Doubles = at::ArrayRef<double>;
using ValueAndGradient = std::tuple<Tensor, Tensor>;

std::vector<Loss> unpack(Doubles breakpoints, Doubles slopes, at::IntArrayRef counts) {
  const std::vector<int64_t> sizes =
      counts.empty() ? std::vector{static_cast<int64_t>(breakpoints.size())} : counts.vec();
  std::vector<Loss> losses;
  size_t used = 0;
  for (const auto count : sizes) {
    const auto size = static_cast<size_t>(count);
    require(count >= 0 && used + size <= breakpoints.size() &&
                slopes.size() == breakpoints.size() + sizes.size(),
            "each loss needs one more slope than it has breakpoints");
    losses.emplace_back(Loss::Shape{breakpoints.slice(used, size).vec(),
                                    slopes.slice(used + losses.size(), size + 1).vec()});
    used += size;
  }
  return losses;
}

template <class T>
std::span<T> span_of(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  return {tensor.data_ptr<std::remove_const_t<T>>(), static_cast<size_t>(tensor.numel())};
}

// pllf::fused_loss gives the loss and, from the same pass, each element's own derivative.
ValueAndGradient fused_cpu(const Tensor& input, const Tensor& target, Doubles breakpoints,
                           Doubles slopes, at::IntArrayRef counts, int64_t reduction,
                           bool skip_missing) {
  const auto losses = unpack(breakpoints, slopes, counts);
  const Tensor predictions = input.contiguous();
  const Tensor labels = target.contiguous();
  const bool each = reduction == at::Reduction::None;
  Tensor value = at::empty(each ? input.sizes() : at::IntArrayRef(), input.options());
  Tensor gradient = at::empty(input.sizes(), input.options());
  AT_DISPATCH_FLOATING_TYPES(input.scalar_type(), "pllf::fused_loss", [&] {
    const Batch<scalar_t> batch{.predictions = span_of<const scalar_t>(predictions),
                                .labels = span_of<const scalar_t>(labels),
                                .targets = losses.size(),
                                .skip_missing = skip_missing};
    const double sum = evaluate(losses, batch,
                                {.values = span_of<scalar_t>(each ? value : Tensor()),
                                 .gradient = span_of<scalar_t>(gradient)});
    const double count = reduction == at::Reduction::Mean ? static_cast<double>(input.numel()) : 1;
    if (!each) *value.data_ptr<scalar_t>() = static_cast<scalar_t>(sum / count);
  });
  return {value, gradient};
}

ValueAndGradient fused_meta(const Tensor& input, const Tensor& /*target*/, Doubles /*breakpoints*/,
                            Doubles /*slopes*/, at::IntArrayRef /*counts*/, int64_t reduction,
                            bool /*skip_missing*/) {
  const auto shape = reduction == at::Reduction::None ? input.sym_sizes() : at::SymIntArrayRef();
  return {at::empty_symint(shape, input.options()),
          at::empty_symint(input.sym_sizes(), input.options())};
}

const auto& fused_operator() {
  static const auto handle = c10::Dispatcher::singleton()
                                 .findSchemaOrThrow("pllf::fused_loss", "")
                                 .typed<decltype(fused_cpu)>();
  return handle;
}

class FusedFunction : public torch::autograd::Function<FusedFunction> {
 public:
  using Context = torch::autograd::AutogradContext;
  using Tensors = torch::autograd::variable_list;

  static Tensors forward(Context* context, const Tensor& input, const Tensor& target,
                         Doubles breakpoints, Doubles slopes, at::IntArrayRef counts,
                         int64_t reduction, bool skip_missing) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    auto [value, gradient] =
        fused_operator().call(input, target, breakpoints, slopes, counts, reduction, skip_missing);
    context->save_for_backward({gradient});
    context->saved_data["mean"] = reduction == at::Reduction::Mean;
    context->mark_non_differentiable({gradient});
    context->set_materialize_grads(false);
    return {value, gradient};
  }

  static Tensors backward(Context* context, const Tensors& outer) {
    Tensors results(7);
    if (!outer[0].defined()) return results;
    const Tensor own = context->get_saved_variables()[0];
    const bool mean = context->saved_data["mean"].toBool();
    results[0] = own * (mean ? outer[0] / own.sym_numel() : outer[0]);
    if (context->needs_input_grad(1)) results[1] = -results[0];
    return results;
  }
};

ValueAndGradient fused_autograd(const Tensor& input, const Tensor& target, Doubles breakpoints,
                                Doubles slopes, at::IntArrayRef counts, int64_t reduction,
                                bool skip_missing) {
  const auto results =
      FusedFunction::apply(input, target, breakpoints, slopes, counts, reduction, skip_missing);
  return {results[0], results[1]};
}

// The elements' losses from ATen's own operators, for other devices and for torch.func.
Tensor composed(const Tensor& residual, const Loss& loss) {
  // From a blob, since at::tensor cannot fill a tensor under torch.func.
  const auto table = [&](std::vector<double> values) {
    return at::from_blob(values.data(), {static_cast<int64_t>(values.size())}, at::kDouble)
        .to(residual.device(), residual.scalar_type(), false, true);
  };
  const Tensor fixed = residual.detach().contiguous();
  const Tensor interval = at::bucketize(fixed, table(loss.breakpoints()));
  const Tensor slope = at::where(fixed.abs() > 0, table(loss.slopes()).index({interval}), 0);
  return slope * residual + table(loss.intercepts()).index({interval});
}

Tensor composed(const Tensor& residual, const std::vector<Loss>& losses) {
  if (losses.size() == 1) return composed(residual, losses[0]);
  auto columns = residual.unbind(-1);
  for (size_t t = 0; t < losses.size(); ++t) columns[t] = composed(columns[t], losses[t]);
  return at::stack(columns, -1);
}

bool can_fuse(const Tensor& tensor) {
  const c10::DispatchKeySet transforms(
      {c10::DispatchKey::FuncTorchGradWrapper, c10::DispatchKey::FuncTorchBatched});
  return (tensor.is_cpu() || tensor.is_meta()) && !tensor.key_set().has_any(transforms) &&
         !tensor._fw_grad(0).defined();
}

void check_shapes(const Tensor& input, const Tensor& target, size_t losses) {
  require(input.is_floating_point(), "the predictions must be floating point, not ", input.dtype());
  require(input.sym_sizes() == target.sym_sizes(), "the predictions have the shape ",
          input.sym_sizes(), " and the labels ", target.sym_sizes(),
          "; they must be equal, since broadcasting would compare every pair");
  require(losses <= 1 || (input.dim() > 0 && input.sym_size(-1) == static_cast<int64_t>(losses)),
          "there are ", losses, " losses for predictions of the shape ", input.sym_sizes(),
          "; give one for all or one for each index of the last dimension");
}

// One value per row, shaped to broadcast over the row's elements.
Tensor per_row(const Tensor& values, const Tensor& like, const char* what) {
  require(values.dim() == 1 && like.dim() > 0 && values.sym_size(0) == like.sym_size(0), "the ",
          what, "s have the shape ", values.sym_sizes(), ", but predictions of the shape ",
          like.sym_sizes(), " need one for each row");
  std::vector<int64_t> shape(like.dim(), 1);
  shape[0] = -1;
  return values.to(like.scalar_type()).unflatten(0, shape);
}

bool given(const OptionalTensor& tensor) { return tensor.has_value() && tensor->defined(); }

}  // namespace

bool autocasting(const Tensor& input) {
  const auto device = input.device().type();
  return at::autocast::is_autocast_available(device) && at::autocast::is_autocast_enabled(device);
}

Tensor loss_operator(const Tensor& input, const Tensor& target, Doubles breakpoints, Doubles slopes,
                     at::IntArrayRef counts, int64_t reduction, bool skip_missing,
                     const OptionalTensor& weight, const OptionalTensor& scale,
                     const OptionalTensor& under, const OptionalTensor& over) {
  check_shapes(input, target, counts.size());
  require(reduction >= 0 && reduction < at::Reduction::END, "there is no reduction ", reduction);
  // Half types are summed in float, as autocast does for the built-in losses.
  const auto working = at::promote_types(at::result_type(input, target), at::kFloat);
  const auto type = autocasting(input) ? working : at::result_type(input, target);
  Tensor predictions = input.to(working);
  Tensor labels = target.to(working);
  const auto losses = [&](int64_t how) {
    if (can_fuse(predictions) && can_fuse(labels)) {
      return std::get<0>(fused_operator().call(predictions, labels, breakpoints, slopes, counts,
                                               how, skip_missing));
    }
    Tensor each = composed(labels - predictions, unpack(breakpoints, slopes, counts));
    if (skip_missing) each = at::where(labels.isnan(), 0, each);
    if (how == at::Reduction::None) return each;
    return how == at::Reduction::Sum ? each.sum() : each.mean();
  };
  if (!given(weight) && !given(scale) && !given(under) && !given(over) && !skip_missing) {
    return losses(reduction).to(type);
  }

  const auto side = [&](const OptionalTensor& cost) {
    if (!given(cost)) return at::ones({}, predictions.options());
    require(cost->sym_sizes() == input.sym_sizes(), "the under and over costs must have the shape ",
            input.sym_sizes(), ", not ", cost->sym_sizes());
    return cost->to(working);
  };
  Tensor counted = given(weight) ? per_row(*weight, labels, "weight") : side({});
  if (skip_missing) counted = at::where(labels.isnan(), 0, counted);
  Tensor factor = counted * at::where(labels > predictions, side(under), side(over));
  if (given(scale)) {
    const Tensor stretch = per_row(*scale, labels, "scale");
    predictions = predictions / stretch;
    labels = labels / stretch;
    factor = factor * stretch;
  }
  const Tensor each = factor * losses(at::Reduction::None);
  if (reduction == at::Reduction::None) return each.to(type);
  if (reduction == at::Reduction::Sum) return each.sum().to(type);
  const Tensor total = counted.expand_as(each).sum();
  return (each.sum() / at::where(total == 0, 1, total)).to(type);
}

TORCH_LIBRARY(pllf, library) {
  library.def(
      "loss(Tensor input, Tensor target, float[] breakpoints, float[] slopes, int[] counts=[], "
      "int reduction=Mean, bool skip_missing=False, Tensor? weight=None, Tensor? scale=None, "
      "Tensor? under=None, Tensor? over=None) -> Tensor",
      &loss_operator);
  library.def(
      "fused_loss(Tensor input, Tensor target, float[] breakpoints, float[] slopes, int[] counts, "
      "int reduction, bool skip_missing) -> (Tensor, Tensor)");
  library.impl("loss", c10::DispatchKey::FuncTorchBatchedDecomposition, &loss_operator);
  library.impl("fused_loss", c10::DispatchKey::CPU, &fused_cpu);
  library.impl("fused_loss", c10::DispatchKey::Meta, &fused_meta);
  library.impl("fused_loss", c10::DispatchKey::Autograd, &fused_autograd);
}

}  // namespace pllf::nn
