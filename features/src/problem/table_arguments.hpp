#pragma once

#include <memory>

#include "pllf/problem_spec.hpp"

namespace pllf {

/// Makes the problem that `spec` describes, and fills `rows.data.known` with the columns it names.
std::shared_ptr<const Problem> build_problem(const ProblemSpec& spec, const Schema& schema,
                                             const Table& table, DecisionRows& rows,
                                             std::shared_ptr<const Problem> custom);

}  // namespace pllf
