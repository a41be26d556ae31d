#include "python/src/errors.hpp"

#include <nanobind/nanobind.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "teralimb/error.hpp"

namespace teralimb::python {
namespace {

namespace nb = nanobind;

/// An `Error` has no `errno`, but its message has the system's words for one, or the library's.
int error_number_in(const std::string& message, int otherwise) {
  const std::string clauses = message + ';';
  for (int number = 1; number <= EHWPOISON; ++number) {
    const std::string words = ": " + std::generic_category().message(number) + ';';
    if (clauses.find(words) != std::string::npos) return number;
  }
  constexpr std::array<std::pair<std::string_view, int>, 5> kOwnWords = {{
      {" does not exist;", ENOENT},
      {" is not a folder;", ENOTDIR},
      {" is a folder, not a file;", EISDIR},
      {": it is a folder;", EISDIR},
      {": the pipe was closed", EPIPE},
  }};
  for (const auto& [words, number] : kOwnWords) {
    if (clauses.find(words) != std::string::npos) return number;
  }
  return otherwise;
}

void raise(const Error& error) {
  const std::string message = error.what();
  // It may hold a path, which need not be UTF-8.
  const nb::object text = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  if (!text.is_valid()) return;
  const auto raise_os_error = [&](int otherwise) {
    // `OSError` picks its subclass by the number.
    const nb::object made = nb::handle(PyExc_OSError)(error_number_in(message, otherwise), text);
    PyErr_SetObject(made.type().ptr(), made.ptr());
  };
  switch (error.code()) {
    case ErrorCode::invalid_argument:
    case ErrorCode::format:
      return PyErr_SetObject(PyExc_ValueError, text.ptr());
    case ErrorCode::io:
      return raise_os_error(EIO);
    case ErrorCode::space:
      if (!message.starts_with("the result would take")) return raise_os_error(ENOSPC);
      [[fallthrough]];
    case ErrorCode::memory:
      return PyErr_SetObject(PyExc_MemoryError, text.ptr());
    case ErrorCode::wrong_result:
      return PyErr_SetObject(PyExc_ArithmeticError, text.ptr());
    case ErrorCode::gpu:
    case ErrorCode::interrupted:
      break;
  }
  PyErr_SetObject(PyExc_RuntimeError, text.ptr());
}

}  // namespace

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise(error);
    }
  });
}

}  // namespace teralimb::python
