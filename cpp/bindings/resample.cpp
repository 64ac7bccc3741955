#include "bindings/convert.hpp"

namespace leapwise::bindings {

void bind_resample(py::module_) {}

}  // namespace leapwise::bindings
