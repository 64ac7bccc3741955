#include "bindings/record.hpp"

namespace leapwise::bindings {

void add_record_methods(py::handle type, py::tuple fields) {
  const auto as_dict = [fields](py::handle self) {
    py::dict values;
    for (py::handle name : fields) values[name] = py::getattr(self, name);
    return values;
  };
  const auto replace = [as_dict](py::handle self, const py::kwargs& changes) {
    return py::type::of(self)(**(as_dict(self) | changes));
  };
  const auto reduce = [as_dict](py::handle self) {
    py::list values;
    for (const auto [name, value] : as_dict(self)) values.append(value);
    return py::make_tuple(py::type::of(self), py::tuple(values));
  };
  const auto add = [type](const char* name, auto method) {
    py::setattr(type, name, py::cpp_function(method, py::name(name), py::is_method(type)));
  };
  add("as_dict", as_dict);
  add("replace", replace);
  add("__reduce__", reduce);
}

}  // namespace leapwise::bindings
