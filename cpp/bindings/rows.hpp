// Conversions between Python and the types of linalg/rows.hpp.
#pragma once

#include "bindings/convert.hpp"
#include "linalg/rows.hpp"

namespace leapwise::bindings {

// A view of arrays that must outlive it. X and y have passed through leapwise._triangle.readable;
// the weights, frequencies and epsilons are None or contiguous float64.
Rows to_rows(py::handle x, py::handle y, py::handle weights, py::handle frequencies, bool intercept,
             py::handle epsilons = py::none());

// The fields of a leapwise._triangle.Triangle, in order.
py::tuple from_standardized(const Standardized& standardized, std::size_t distinct);

}  // namespace leapwise::bindings
