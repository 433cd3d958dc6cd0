#pragma once

// The problems that need no file. See also `shortest_path.hpp` and `linear_program.hpp`.
#include "pllf/problems/choice.hpp"
#include "pllf/problems/custom.hpp"
#include "pllf/problems/knapsack.hpp"
#include "pllf/problems/newsvendor.hpp"
#include "pllf/problems/portfolio.hpp"
#include "pllf/problems/top_k.hpp"
#include "pllf/problems/tour.hpp"
