// Binds a plain struct as an immutable Python value, from one list of its fields.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <utility>

namespace leapwise::bindings {

namespace py = pybind11;
using namespace py::literals;

template <class T, class Member>
struct Field {
  const char* name;
  Member T::* member;
};

// Gives a class `as_dict`, `replace` and pickling, in terms of its constructor and these fields.
void add_record_methods(py::handle type, py::tuple fields);

// The constructor takes the fields by position or by name, with the struct's own defaults, and then
// calls the struct's `complete()` if it has one. The fields are read-only attributes.
template <class T, class... Members>
auto bind_record(py::handle scope, const char* name, Field<T, Members>... fields) {
  const T defaults = T();
  const auto make = [=](Members... values) {
    auto record = std::make_shared<T>(defaults);  // a new T would allocate its empty arrays
    ((record.get()->*fields.member = std::move(values)), ...);
    if constexpr (requires { record->complete(); }) record->complete();
    return record;
  };
  py::class_<T, std::shared_ptr<T>> type(scope, name);
  type.def(py::init(make), py::arg_v(fields.name, defaults.*fields.member, "...")...);
  (type.def_readonly(fields.name, fields.member, py::return_value_policy::copy), ...);
  add_record_methods(type, py::make_tuple(fields.name...));
  return type;
}

}  // namespace leapwise::bindings
