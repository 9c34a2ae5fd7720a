// Thrust's device pointers and its other iterators.
#pragma once

#include <iterator>
#include <type_traits>

#include <cuda_runtime.h>

namespace thrust {
namespace detail {

// Where an iterator's elements are. The greatest among an algorithm's arguments decides where it runs.
enum System { anySystem, hostSystem, deviceSystem };

template <class T, class = void>
constexpr System standardSystemOf = anySystem;
template <class T>
constexpr System standardSystemOf<T, std::void_t<typename std::iterator_traits<T>::iterator_category>> =
    std::is_function_v<std::remove_pointer_t<T>> ? anySystem : hostSystem;
template <class T, class = void>
constexpr System systemOf = standardSystemOf<T>;
template <class T>
constexpr System systemOf<T, std::void_t<decltype(T::__system)>> = T::__system;
template <class... T>
constexpr System commonSystem = ((systemOf<T> == deviceSystem) || ...) ? deviceSystem
                                : ((systemOf<T> == hostSystem) || ...) ? hostSystem
                                                                       : anySystem;

template <class It>
using ValueOf = typename std::iterator_traits<It>::value_type;

// `Derived` defines operator* and a member `position`, which has the arithmetic of an iterator.
template <class Derived, class Value, class Reference, System system>
struct Iterator {
  using value_type = std::remove_cv_t<Value>;
  using reference = Reference;
  using pointer = Value*;
  using difference_type = ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;
  static constexpr System __system = system;

  __host__ __device__ Reference operator[](ptrdiff_t index) const { return *(static_cast<const Derived&>(*this) + index); }
  __host__ __device__ friend Derived& operator+=(Derived& it, ptrdiff_t count) { return it.position += count, it; }
  __host__ __device__ friend Derived& operator-=(Derived& it, ptrdiff_t count) { return it += -count; }
  __host__ __device__ friend Derived& operator++(Derived& it) { return it += 1; }
  __host__ __device__ friend Derived& operator--(Derived& it) { return it -= 1; }
  __host__ __device__ friend Derived operator++(Derived& it, int) { return (it += 1) - 1; }
  __host__ __device__ friend Derived operator--(Derived& it, int) { return (it -= 1) + 1; }
  __host__ __device__ friend Derived operator+(Derived it, ptrdiff_t count) { return it += count; }
  __host__ __device__ friend Derived operator-(Derived it, ptrdiff_t count) { return it -= count; }
  __host__ __device__ friend ptrdiff_t operator-(const Derived& a, const Derived& b) { return a.position - b.position; }
#define __BLASCOPE_COMPARISON(op) \
  __host__ __device__ friend bool operator op(const Derived& a, const Derived& b) { return a.position op b.position; }
  __BLASCOPE_COMPARISON(==) __BLASCOPE_COMPARISON(!=) __BLASCOPE_COMPARISON(<)
  __BLASCOPE_COMPARISON(<=) __BLASCOPE_COMPARISON(>) __BLASCOPE_COMPARISON(>=)
#undef __BLASCOPE_COMPARISON
};

}  // namespace detail

template <class T>
struct device_ptr;

// On the host, each access is a copy of one element.
template <class T>
struct device_reference {
  using value_type = std::remove_const_t<T>;
  T* address;

  __host__ __device__ operator value_type() const {
#ifdef __CUDA_ARCH__
    return *address;
#else
    value_type value{};
    cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost);
    return value;
#endif
  }
  __host__ __device__ const device_reference& operator=(const value_type& value) const {
#ifdef __CUDA_ARCH__
    *address = value;
#else
    cudaMemcpy(address, &value, sizeof value, cudaMemcpyHostToDevice);
#endif
    return *this;
  }
  __host__ __device__ const device_reference& operator=(const device_reference& other) const {
    return *this = value_type(other);
  }
#define __BLASCOPE_ASSIGNMENT(op)                                                            \
  __host__ __device__ const device_reference& operator op##=(const value_type& value) const { \
    return *this = value_type(*this) op value;                                               \
  }
  __BLASCOPE_ASSIGNMENT(+) __BLASCOPE_ASSIGNMENT(-) __BLASCOPE_ASSIGNMENT(*) __BLASCOPE_ASSIGNMENT(/)
#undef __BLASCOPE_ASSIGNMENT
  __host__ __device__ device_ptr<T> operator&() const { return device_ptr<T>(address); }
};

template <class T>
struct device_ptr : detail::Iterator<device_ptr<T>, T, device_reference<T>, detail::deviceSystem> {
  T* position;

  __host__ __device__ device_ptr() : position() {}
  __host__ __device__ explicit device_ptr(T* pointer) : position(pointer) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  __host__ __device__ device_ptr(device_ptr<U> other) : position(other.position) {}
  __host__ __device__ T* get() const { return position; }
  __host__ __device__ device_reference<T> operator*() const { return {position}; }
};

template <class T>
__host__ __device__ device_ptr<T> device_pointer_cast(T* pointer) { return device_ptr<T>(pointer); }
template <class T>
__host__ __device__ T* raw_pointer_cast(T* pointer) { return pointer; }
template <class T>
__host__ __device__ T* raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }

template <class T>
struct counting_iterator : detail::Iterator<counting_iterator<T>, T, T, detail::anySystem> {
  T position;
  __host__ __device__ explicit counting_iterator(T first = 0) : position(first) {}
  __host__ __device__ T operator*() const { return position; }
};
template <class T>
counting_iterator<T> make_counting_iterator(T first) { return counting_iterator<T>(first); }

template <class T>
struct constant_iterator : detail::Iterator<constant_iterator<T>, T, T, detail::anySystem> {
  T value;
  ptrdiff_t position = 0;
  __host__ __device__ explicit constant_iterator(T value) : value(value) {}
  __host__ __device__ T operator*() const { return value; }
};
template <class T>
constant_iterator<T> make_constant_iterator(T value) { return constant_iterator<T>(value); }

template <class Function, class It, class T = std::decay_t<std::invoke_result_t<Function&, detail::ValueOf<It>>>>
struct transform_iterator : detail::Iterator<transform_iterator<Function, It, T>, T, T, detail::systemOf<It>> {
  It position;
  mutable Function function;
  __host__ __device__ transform_iterator(It base, Function function) : position(base), function(function) {}
  __host__ __device__ T operator*() const { return function(detail::ValueOf<It>(*position)); }
};
template <class It, class Function>
transform_iterator<Function, It> make_transform_iterator(It base, Function function) { return {base, function}; }

template <class It, class IndexIt>
struct permutation_iterator : detail::Iterator<permutation_iterator<It, IndexIt>, detail::ValueOf<It>,
                                               typename std::iterator_traits<It>::reference,
                                               detail::commonSystem<It, IndexIt>> {
  It elements;
  IndexIt position;
  __host__ __device__ permutation_iterator(It elements, IndexIt indices) : elements(elements), position(indices) {}
  __host__ __device__ decltype(auto) operator*() const { return elements[detail::ValueOf<IndexIt>(*position)]; }
};
template <class It, class IndexIt>
permutation_iterator<It, IndexIt> make_permutation_iterator(It elements, IndexIt indices) { return {elements, indices}; }

using std::advance, std::distance;

}  // namespace thrust
