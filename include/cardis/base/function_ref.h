#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace cardis {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters. It never allocates and must not outlive its argument.
template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<std::remove_cvref_t<Callable>, FunctionRef> &&
             std::is_invocable_r_v<Result, const Callable&, Parameters...>)
  FunctionRef(const Callable& callable)
      : callable_(std::addressof(callable)),
        invoke_([](const void* self, Parameters... values) -> Result {
          return static_cast<Result>(
              (*static_cast<const Callable*>(self))(std::forward<Parameters>(values)...));
        }) {}

  Result operator()(Parameters... values) const {
    return invoke_(callable_, std::forward<Parameters>(values)...);
  }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Parameters...);
};

}  // namespace cardis
