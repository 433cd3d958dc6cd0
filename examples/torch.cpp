// A piecewise linear loss in your own training loop, in place of L1Loss.

#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>

#include <iostream>
#include <pllf/nn/loss.hpp>

int main() {
  at::manual_seed(1);
  const auto x = torch::randn({2000, 3});
  const auto y = x.sum(1, true) + torch::randn({2000, 1});
  torch::nn::Linear net(3, 1);
  torch::optim::Adam adam(net->parameters(), 0.05);

  pllf::nn::PLLFLoss criterion(pllf::Loss::under_over(9, 1));
  for (int epoch = 0; epoch < 200; ++epoch) {
    adam.zero_grad();
    criterion(net(x), y).backward();
    adam.step();
  }

  const auto covered = (net(x) > y).to(torch::kFloat).mean().item<float>();
  std::cout << "Falling short costs nine times as much, so " << covered
            << " of labels are covered.\n";
  return std::abs(covered - 0.9) < 0.02 ? 0 : 1;
}
