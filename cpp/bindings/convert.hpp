// Conversions that several binding files share. Only this folder sees Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/gil.hpp"
#include "model/selection.hpp"
#include "runtime/runtime.hpp"

namespace leapwise::bindings {

namespace py = pybind11;

// A view of a leapwise._triangle.Triangle, which must outlive it.
Triangle to_triangle(py::handle triangle);
// From a leapwise._terms.Terms.
Terms to_terms(py::handle terms);
// The fields of a leapwise._selection.Selection, in order.
py::tuple from_selection(const Selection& selection, const Terms& terms, int p);

// Each area of the core fills the submodule of its name.
void bind_rows(py::module_ module);
void bind_exact(py::module_ module);
void bind_stepwise(py::module_ module);
void bind_resample(py::module_ module);

}  // namespace leapwise::bindings
