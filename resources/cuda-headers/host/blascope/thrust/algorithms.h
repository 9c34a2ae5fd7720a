// Thrust's common algorithms. Those that call a function for each element launch a kernel. Reductions, scans and
// sorts download their input and run on the host.
#pragma once

#include <algorithm>

#include <blascope/thrust/vectors.h>

namespace thrust {

template <class Argument, class Result>
struct unary_function { using result_type = Result; };
template <class First, class Second, class Result>
struct binary_function { using result_type = Result; };

#define __BLASCOPE_FUNCTOR(name, expression)                                                        \
  template <class T = void>                                                                         \
  struct name {                                                                                     \
    __host__ __device__ auto operator()(const T& a, const T& b) const { return expression; }        \
  };                                                                                                \
  template <>                                                                                       \
  struct name<void> {                                                                               \
    template <class T, class U>                                                                     \
    __host__ __device__ auto operator()(const T& a, const U& b) const { return expression; }        \
  };
__BLASCOPE_FUNCTOR(plus, a + b) __BLASCOPE_FUNCTOR(minus, a - b) __BLASCOPE_FUNCTOR(multiplies, a * b)
__BLASCOPE_FUNCTOR(divides, a / b) __BLASCOPE_FUNCTOR(modulus, a % b) __BLASCOPE_FUNCTOR(equal_to, a == b)
__BLASCOPE_FUNCTOR(less, a < b) __BLASCOPE_FUNCTOR(greater, a > b)
__BLASCOPE_FUNCTOR(maximum, a < b ? b : a) __BLASCOPE_FUNCTOR(minimum, b < a ? b : a)
#undef __BLASCOPE_FUNCTOR
template <class T>
struct negate { __host__ __device__ T operator()(const T& a) const { return -a; } };
template <class T>
struct square { __host__ __device__ T operator()(const T& a) const { return a * a; } };

namespace detail {

template <bool isOnDevice>
struct Policy { static constexpr System __system = isOnDevice ? deviceSystem : hostSystem; };

template <class Function>
struct AssignResult {
  Function function;
  template <class Target, class... Source>
  __host__ __device__ void operator()(Target&& target, Source&&... sources) { target = function(sources...); }
};

template <bool isOnDevice>
struct Algorithms {
  template <class In, class Out>
  static Out copy(In first, In last, Out target) { return copy_n(first, std::distance(first, last), target); }
  // Without a device iterator, only a policy says that both sides are on the device.
  template <class In, class Out>
  static Out copy_n(In first, size_t count, Out target) {
    constexpr bool hasPolicy = isOnDevice && commonSystem<In, Out> != deviceSystem;
    return copyElements<hasPolicy || systemOf<In> == deviceSystem, hasPolicy || systemOf<Out> == deviceSystem>(
        first, count, target);
  }
  template <class It, class T>
  static It fill_n(It first, size_t count, T value) { return store(constant_iterator<T>(value), count, first); }
  template <class It, class T>
  static void fill(It first, It last, T value) { fill_n(first, last - first, value); }
  template <class It, class T = ValueOf<It>, class Step = T>
  static void sequence(It first, It last, T start = 0, Step step = 1) {
    const auto getValue = [=](ptrdiff_t index) { return ValueOf<It>(start + step * index); };
    store(make_transform_iterator(counting_iterator<ptrdiff_t>(0), getValue), last - first, first);
  }
  template <class It, class Function>
  static It for_each(It first, It last, Function function) {
    return forEachElement<isOnDevice>(std::distance(first, last), function, first), last;
  }
  template <class It, class Function>
  static void generate(It first, It last, Function function) { assignResults(last - first, function, first); }
  template <class In, class Out, class Function>
  static Out transform(In first, In last, Out target, Function function) {
    return assignResults(last - first, function, target, first);
  }
  template <class In, class Other, class Out, class Function>
  static Out transform(In first, In last, Other other, Out target, Function function) {
    return assignResults(last - first, function, target, first, other);
  }

  // Pairwise, which is about as accurate as a GPU's tree.
  template <class It, class T = ValueOf<It>, class Function = plus<T>>
  static T reduce(It first, It last, T initial = T(), Function function = {}) {
    std::vector<T> values = load<T>(first, last);
    for (size_t stride = 1; stride < values.size(); stride *= 2)
      for (size_t index = 0; index + stride < values.size(); index += 2 * stride)
        values[index] = function(T(values[index]), T(values[index + stride]));
    return values.empty() ? initial : function(initial, T(values[0]));
  }
  template <class It, class Transform, class T, class Function>
  static T transform_reduce(It first, It last, Transform getValue, T initial, Function function) {
    Vector<T> values(last - first);
    transform(first, last, values.data(), getValue);
    return reduce(values.begin(), values.end(), initial, function);
  }
  template <class In, class Other, class T, class Add = plus<T>, class Multiply = multiplies<T>>
  static T inner_product(In first, In last, Other other, T initial, Add add = {}, Multiply multiply = {}) {
    Vector<T> products(last - first);
    transform(first, last, other, products.data(), multiply);
    return reduce(products.begin(), products.end(), initial, add);
  }
  template <class It, class T>
  static ptrdiff_t count(It first, It last, T value) {
    const auto values = load(first, last);
    return std::count(values.begin(), values.end(), value);
  }
  template <class It, class Compare = less<>>
  static It min_element(It first, It last, Compare compare = {}) {
    const auto values = load(first, last);
    return first + (std::min_element(values.begin(), values.end(), compare) - values.begin());
  }
  template <class It, class Compare = less<>>
  static It max_element(It first, It last, Compare compare = {}) {
    const auto values = load(first, last);
    return first + (std::max_element(values.begin(), values.end(), compare) - values.begin());
  }
  template <class It, class Compare = less<>>
  static void sort(It first, It last, Compare compare = {}) {
    auto values = load(first, last);
    std::stable_sort(values.begin(), values.end(), compare);
    store(values.data(), values.size(), first);
  }
  template <class In, class Out, class Function = plus<>>
  static Out inclusive_scan(In first, In last, Out target, Function function = {}) {
    auto values = load(first, last);
    for (size_t index = 1; index < values.size(); ++index) values[index] = function(values[index - 1], values[index]);
    return store(values.data(), values.size(), target);
  }
  template <class In, class Out, class T = ValueOf<In>, class Function = plus<>>
  static Out exclusive_scan(In first, In last, Out target, T total = T(), Function function = {}) {
    std::vector<T> values = load<T>(first, last);
    for (T& value : values) std::swap(value, total), total = function(value, total);
    return store(values.data(), values.size(), target);
  }

 private:
  template <class T>
  using Vector = std::conditional_t<isOnDevice, device_vector<T>, host_vector<T>>;

  template <class T = void, class It>
  static auto load(It first, It last) {
    std::vector<std::conditional_t<std::is_void_v<T>, ValueOf<It>, T>> values(std::distance(first, last));
    copyElements<isOnDevice, false>(first, values.size(), values.begin());
    return values;
  }
  template <class In, class Out>
  static Out store(In source, size_t count, Out target) { return copyElements<false, isOnDevice>(source, count, target); }
  template <class Function, class Out, class... In>
  static Out assignResults(size_t count, Function function, Out target, In... sources) {
    forEachElement<isOnDevice>(count, AssignResult<Function>{function}, target, sources...);
    return target + count;
  }
};

}  // namespace detail

constexpr detail::Policy<true> device;
constexpr detail::Policy<false> host, seq;

#define __BLASCOPE_ALGORITHM(name)                                                                         \
  template <class... Arguments>                                                                            \
  auto name(Arguments... arguments) {                                                                      \
    return detail::Algorithms<detail::commonSystem<Arguments...> != detail::hostSystem>::name(arguments...); \
  }                                                                                                        \
  template <bool isOnDevice, class... Arguments>                                                           \
  auto name(detail::Policy<isOnDevice>, Arguments... arguments) {                                          \
    return detail::Algorithms<isOnDevice>::name(arguments...);                                             \
  }
__BLASCOPE_ALGORITHM(copy) __BLASCOPE_ALGORITHM(copy_n) __BLASCOPE_ALGORITHM(fill) __BLASCOPE_ALGORITHM(fill_n)
__BLASCOPE_ALGORITHM(sequence) __BLASCOPE_ALGORITHM(for_each) __BLASCOPE_ALGORITHM(generate)
__BLASCOPE_ALGORITHM(transform) __BLASCOPE_ALGORITHM(reduce) __BLASCOPE_ALGORITHM(transform_reduce)
__BLASCOPE_ALGORITHM(inner_product) __BLASCOPE_ALGORITHM(count) __BLASCOPE_ALGORITHM(min_element)
__BLASCOPE_ALGORITHM(max_element) __BLASCOPE_ALGORITHM(sort) __BLASCOPE_ALGORITHM(inclusive_scan)
__BLASCOPE_ALGORITHM(exclusive_scan)
#undef __BLASCOPE_ALGORITHM

}  // namespace thrust
