#include "bindings/convert.hpp"

namespace leapwise::bindings {

void bind_rows(py::module_) {}

}  // namespace leapwise::bindings
