// Thrust's vectors, and the copies and elementwise launches that they and the algorithms are made of.
#pragma once

#include <vector>

#include <blascope/thrust/iterators.h>

namespace thrust {

template <class Function, class... It>
__global__ void forEachKernel(size_t count, Function function, It... its) {
  const size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count) function(its[index]...);
}

namespace detail {

template <class It>
It unwrapPointer(It it) { return it; }
template <class T>
T* unwrapPointer(device_ptr<T> pointer) { return pointer.get(); }
template <class It>
constexpr bool isContiguous = std::is_pointer_v<decltype(unwrapPointer(std::declval<It>()))>;

// Calls function(its[index]...) for each index below `count`.
template <bool isOnDevice, class Function, class... It>
void forEachElement(size_t count, Function function, It... its) {
  if constexpr (!isOnDevice) {
    for (; count > 0; --count, (++its, ...)) function(*its...);
  } else if (count > 0) {
    forEachKernel<<<(count + 255) / 256, 256>>>(count, function, unwrapPointer(its)...);
    cudaStreamSynchronize(0);
  }
}

struct Assign {
  template <class Target, class Source>
  __host__ __device__ void operator()(Target&& target, const Source& source) const { target = source; }
};

// Uninitialized device memory.
template <class T>
struct DeviceArray {
  T* pointer = nullptr;
  explicit DeviceArray(size_t count) { if (count > 0) cudaMalloc(&pointer, count * sizeof(T)); }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { if (pointer) cudaFree(pointer); }
};

// Each side is on the device or on the host. A side that is not a plain array goes through a temporary one.
template <bool isFromDevice, bool isToDevice, class In, class Out>
Out copyElements(In source, size_t count, Out target) {
  using T = ValueOf<In>;
  if constexpr (!isFromDevice && !isToDevice) {
    for (; count > 0; --count) *target++ = *source++;
    return target;
  } else if constexpr (isContiguous<In> && std::is_same_v<decltype(unwrapPointer(target)), T*>) {
    if (count > 0) cudaMemcpy(unwrapPointer(target), unwrapPointer(source), count * sizeof(T), cudaMemcpyDefault);
    return target + count;
  } else if constexpr (isFromDevice && isToDevice) {
    forEachElement<true>(count, Assign(), target, source);
    return target + count;
  } else if constexpr (isFromDevice ? !isContiguous<In> : !isContiguous<Out>) {
    const DeviceArray<T> array(count);
    copyElements<isFromDevice, true>(source, count, array.pointer);
    return copyElements<true, isToDevice>(array.pointer, count, target);
  } else {
    using Element = std::conditional_t<isToDevice, ValueOf<Out>, T>;
    struct Box { Element value; };  // std::vector<bool> is not an array.
    std::vector<Box> boxes(count);
    Element* const array = reinterpret_cast<Element*>(boxes.data());
    copyElements<isFromDevice, false>(source, count, array);
    return copyElements<false, isToDevice>(array, count, target);
  }
}

template <class It>
using EnableIfIterator = typename std::iterator_traits<It>::iterator_category;

}  // namespace detail

template <class T>
class device_vector;

template <class T>
struct host_vector : std::vector<T> {
  using std::vector<T>::vector;
  host_vector() = default;
  template <class U>
  host_vector(const std::vector<U>& other) : std::vector<T>(other.begin(), other.end()) {}
  template <class U>
  host_vector(device_ptr<U> first, device_ptr<U> last) : std::vector<T>(last - first) {
    detail::copyElements<true, false>(first, this->size(), this->data());
  }
  template <class U>
  host_vector(const device_vector<U>& other) : host_vector(other.begin(), other.end()) {}
};

template <class T>
class device_vector {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = device_ptr<T>;
  using const_iterator = device_ptr<const T>;
  using pointer = iterator;

  device_vector() : device_vector(0) {}
  explicit device_vector(size_t count, const T& value = T()) : array_(count), size_(count) { fillFrom(0, value); }
  template <class It, class = detail::EnableIfIterator<It>>
  device_vector(It first, It last) : array_(std::distance(first, last)), size_(std::distance(first, last)) {
    detail::copyElements<detail::systemOf<It> == detail::deviceSystem, true>(first, size_, array_.pointer);
  }
  device_vector(std::initializer_list<T> values) : device_vector(values.begin(), values.end()) {}
  template <class U>
  device_vector(const std::vector<U>& other) : device_vector(other.data(), other.data() + other.size()) {}
  template <class U>
  device_vector(const device_vector<U>& other) : device_vector(other.begin(), other.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector(device_vector&& other) : device_vector() { swap(other); }

  device_vector& operator=(device_vector&& other) { return swap(other), *this; }
  device_vector& operator=(const device_vector& other) { return assign(other.begin(), other.end()), *this; }
  device_vector& operator=(std::initializer_list<T> values) { return assign(values.begin(), values.end()), *this; }
  template <class U>
  device_vector& operator=(const std::vector<U>& other) { return assign(other.data(), other.data() + other.size()), *this; }
  template <class It, class = detail::EnableIfIterator<It>>
  void assign(It first, It last) {
    resize(std::distance(first, last));
    detail::copyElements<detail::systemOf<It> == detail::deviceSystem, true>(first, size_, array_.pointer);
  }
  void assign(size_t count, const T& value) { resize(count), fillFrom(0, value); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  iterator data() { return iterator(array_.pointer); }
  const_iterator data() const { return const_iterator(array_.pointer); }
  iterator begin() { return data(); }
  const_iterator begin() const { return data(); }
  iterator end() { return data() + size_; }
  const_iterator end() const { return data() + size_; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  device_reference<T> operator[](size_t index) { return data()[index]; }
  device_reference<const T> operator[](size_t index) const { return data()[index]; }
  device_reference<T> front() { return data()[0]; }
  device_reference<T> back() { return end()[-1]; }

  // Shrinking keeps the memory, since pointers to the remaining elements stay valid.
  void resize(size_t count, const T& value = T()) {
    if (count > capacity_) {
      detail::DeviceArray<T> array(count);
      detail::copyElements<true, true>(array_.pointer, size_, array.pointer);
      std::swap(array_.pointer, array.pointer);
      capacity_ = count;
    }
    const size_t oldSize = size_;
    size_ = count;
    fillFrom(oldSize, value);
  }
  void reserve(size_t count) {
    if (const size_t oldSize = size_; count > capacity_) resize(count), size_ = oldSize;
  }
  void push_back(const T& value) { resize(size_ + 1, value); }
  void clear() { size_ = 0; }
  void swap(device_vector& other) {
    std::swap(array_.pointer, other.array_.pointer);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void fillFrom(size_t first, const T& value) {
    if (first >= size_) return;
    if (const char zeros[sizeof(T)] = {}; memcmp(&value, zeros, sizeof(T)) == 0)
      cudaMemset(array_.pointer + first, 0, (size_ - first) * sizeof(T));
    else
      detail::copyElements<false, true>(constant_iterator<T>(value), size_ - first, array_.pointer + first);
  }

  detail::DeviceArray<T> array_;
  size_t size_, capacity_ = size_;
};

}  // namespace thrust
