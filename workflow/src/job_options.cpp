#include "pllf/job_options.hpp"

#include <cmath>

#include "pllf/names.hpp"
#include "pllf/recipe_file.hpp"

namespace pllf {

using nlohmann::json;

std::string flag_of(const std::string& option) {
  std::string flag = "--" + option;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

json JobOptions::to_json() const {
  json saved{{"problem", problem.options}, {"set", problem.set}};
  if (!own_learners.empty()) {
    saved.update({{"own_learners", own_learners}, {"own_beside", own_beside}});
  }
  if (given_loss) saved["given_loss"] = loss_to_json(*given_loss);
  fields(*this, [&](const OptionInfo& option, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      saved[option.name] = value ? json(*value) : json();
    } else {
      saved[option.name] = value;
    }
  });
  return saved;
}

JobOptions JobOptions::from_json(const json& saved) {
  JobOptions options;
  json unread = saved;
  const auto read = [&](const std::string& name, auto& value) {
    if (unread.erase(name) == 0 || saved[name].is_null()) return;
    if constexpr (requires { value.has_value(); }) {
      saved[name].get_to(value.emplace());
    } else {
      saved[name].get_to(value);
    }
  };
  read("problem", options.problem.options);
  read("set", options.problem.set);
  read("own_learners", options.own_learners);
  read("own_beside", options.own_beside);
  if (unread.erase("given_loss") > 0) options.given_loss = loss_from_json(saved["given_loss"]);
  fields(options, [&](const OptionInfo& option, auto& value) { read(option.name, value); });
  if (!unread.empty()) fail("there is no option \"", unread.begin().key(), '"');
  options.validate();
  return options;
}

void JobOptions::validate() const {
  fields(*this, [](const OptionInfo& option, const auto& value) {
    if constexpr (std::is_same_v<decltype(value), const std::string&>) {
      if (value.empty() || option.choices.empty() ||
          std::ranges::count(option.choices, value) > 0) {
        return;
      }
      fail(flag_of(option.name), " cannot be \"", value, "\"; it takes ",
           joined(option.choices, " or "));
    }
  });
  require(!time_limit || (*time_limit > 0 && std::isfinite(*time_limit)),
          "--time-limit must be positive and finite");
  require(!folds || *folds >= 2, "there must be 2 or more folds, not ", folds.value_or(0));
  require(device == "cpu" || device.starts_with("cuda"), "--device cannot be \"", device,
          "\"; it takes cpu or cuda");
}

std::vector<LossChoice> JobOptions::losses() const {
  if (given_loss) return {*given_loss};
  if (loss == "auto") return {};
  const auto names = loss_names();
  if (const auto place = find_name(names, loss)) return {{find_loss(names[*place])->kind}};
  if (!std::filesystem::exists(loss)) {
    fail("--loss: \"", loss, "\" is neither a file nor a loss of pllf", suggest(names, loss));
  }
  return {read_loss(loss)};
}

}  // namespace pllf
