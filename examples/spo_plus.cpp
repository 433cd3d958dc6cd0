// SPO+ in your own LibTorch loop, on mini-batches.

#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>

#include <iostream>
#include <pllf/decision_losses.hpp>
#include <pllf/nn/loss.hpp>
#include <pllf/problems.hpp>

#include "made_up.hpp"

int main() {
  const pllf::Dataset data = made_up_trips(1000, 1);
  const pllf::TopK problem({.k = 2});
  const pllf::Hindsight hindsight(problem, data);  // Solves each decision once, at its true costs.
  const pllf::SpoPlus spo_plus(hindsight);

  at::manual_seed(1);
  pllf::Matrix<float> features = data.features.values();
  const auto x = torch::from_blob(features.data(), {1000, 3});
  torch::nn::Linear net(3, 3);
  torch::optim::Adam adam(net->parameters(), 0.03);
  for (int epoch = 0; epoch < 5; ++epoch) {
    for (const auto& decisions : torch::randperm(1000).split(32)) {
      adam.zero_grad();
      pllf::nn::objective_loss(spo_plus, net(x.index_select(0, decisions)), decisions).backward();
      adam.step();
    }
  }

  const auto values = net(x).to(torch::kDouble);
  const std::span all(values.data_ptr<double>(), 3000);
  const double regret = hindsight.regret({1000, 3, {all.begin(), all.end()}});
  std::cout << "The mean regret is " << regret << ".\n";
  return regret < 0.1 ? 0 : 1;
}
