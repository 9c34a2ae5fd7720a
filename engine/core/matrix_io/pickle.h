#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope {

/// One object of a Python pickle, as data. A call is recorded, and never made.
struct PickleObject {
  enum class Kind {
    other,  ///< None, a float or a long integer.
    integer,
    text,
    global,      ///< `module` and `text` name a function or class.
    sequence,    ///< A tuple, list or set of `items`.
    dictionary,  ///< `items` alternates keys and values.
    call,        ///< `function` applied to `arguments`. `items` alternates the keys and values assigned to the result.
    persistentId,  ///< `arguments` identifies an object outside the pickle.
  };
  Kind kind = Kind::other;
  Index integer = 0;
  std::string_view text, module;
  std::vector<const PickleObject*> items;
  const PickleObject *function = nullptr, *arguments = nullptr;
  const PickleObject* state = nullptr;  ///< The argument of `__setstate__`, if any.
};

/// The objects of a pickle of protocol 2 to 5. They may form cycles.
class Pickle {
 public:
  /// `bytes` must outlive the objects. Throws InputError.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleObject& getRoot() const { return *root_; }

 private:
  std::deque<PickleObject> objects_;
  const PickleObject* root_;
};

}  // namespace blascope
