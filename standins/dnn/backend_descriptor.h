// A descriptor of cuDNN's graph interface: a kind, and attributes by name.
#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <optional>

#include "dnn/handle.h"

namespace warpsim::standins::dnn {

class Descriptor {
 public:
  using Kind = cudnnBackendDescriptorType_t;
  using Name = cudnnBackendAttributeName_t;
  using ValueType = cudnnBackendAttributeType_t;

  // Throws for a kind that is not supported.
  explicit Descriptor(Kind kind);

  // As the API has them. A descriptor that is given is copied, since the caller may destroy it.
  void set(Name name, ValueType type, Index count, const void* values);
  void get(Name name, ValueType type, Index wanted, std::int64_t* count, void* values) const;

  // For what the library works out.
  template <class T>
  void put(Name name, ValueType type, const std::vector<T>& values) {
    const auto* bytes = reinterpret_cast<const char*>(values.data());
    attributes_[name] = {type, std::ssize(values), {bytes, bytes + values.size() * sizeof(T)}};
  }
  void put(Name name, const std::vector<Descriptor>& children);

  [[nodiscard]] bool has(Name name) const { return attributes_.contains(name); }
  // All of these throw if an attribute is missing and has no default.
  template <class T>
  [[nodiscard]] std::vector<T> list(Name name) const {
    const Attribute& found = attribute(name);
    std::vector<T> values(found.bytes.size() / sizeof(T));
    std::memcpy(values.data(), found.bytes.data(), values.size() * sizeof(T));
    return values;
  }
  template <class T>
  [[nodiscard]] T value(Name name, std::optional<T> usual = {}) const {
    if (usual && !has(name)) return *usual;
    require_valid(attribute(name).count == 1);
    return list<T>(name)[0];
  }
  // Which may have been given as a float or a double.
  [[nodiscard]] double real(Name name, double usual) const;
  [[nodiscard]] const std::vector<std::shared_ptr<const Descriptor>>& children(Name name) const {
    return attribute(name).children;
  }
  [[nodiscard]] const Descriptor& child(Name name) const;

  Kind kind;
  bool is_final = false;

 private:
  struct Attribute {
    ValueType type;
    Index count;
    std::vector<char> bytes{};
    std::vector<std::shared_ptr<const Descriptor>> children{};
  };

  [[nodiscard]] const Attribute& attribute(Name name) const;

  std::map<Name, Attribute> attributes_;
};

}  // namespace warpsim::standins::dnn
