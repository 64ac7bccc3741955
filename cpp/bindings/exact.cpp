#include "bindings/convert.hpp"

namespace leapwise::bindings {

void bind_exact(py::module_) {}

}  // namespace leapwise::bindings
