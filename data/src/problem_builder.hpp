#pragma once

#include <memory>

#include "pllf/posed_problem.hpp"

namespace pllf {

/// Makes the problem that `spec` describes, and fills `rows.data.known` with the columns it names.
std::unique_ptr<Problem> build_problem(const ProblemSpec& spec, const Schema& schema,
                                       const Table& table, Rows& rows);

}  // namespace pllf
