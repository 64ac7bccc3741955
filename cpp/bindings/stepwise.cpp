#include "bindings/convert.hpp"

namespace leapwise::bindings {

void bind_stepwise(py::module_) {}

}  // namespace leapwise::bindings
