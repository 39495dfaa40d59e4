// The rules on where a kernel's tensors lie: what is written shares no memory with itself or with any other. Host only.
//
// Strides decide nearly every case. For the rest, such as two swizzled views that interleave, the elements are listed.
#pragma once

#include <vector>

#include "../../tensor_description/offsets.hpp"
#include "tensor.hpp"

namespace pleat::detail {

// A tensor without its type, so that the rules are compiled once. It must not outlive the tensor.
class UntypedTensor {
 public:
  template <class T, class View>
  UntypedTensor(const char* name, const Tensor<T, View>& tensor)
      : name_(name),
        data_(tensor.data),
        element_bytes_(sizeof(T)),
        span_(same<Plain<T>, OwnOffset> ? 0 : value_of(tensor.view.span())),
        count_(tensor.view.element_count()),
        view_(&tensor.view),
        reached_(reached_by<View>) {
    if constexpr (TransformsOf<typename View::Graph>::all_run_on_host) offset_at_ = offset_in<View>;
  }

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] bool empty() const { return span_ == 0 || count_ == 0; }

  void require_pointer() const {
    if (empty() || data_ != nullptr) return;
    throw Error(Error::Kind::invalid_argument,
                std::string("The ").append(name_).append(" is a null pointer, but has elements."));
  }

  // Of the memory that the base descriptors cover.
  [[nodiscard]] bool is_apart_from(const UntypedTensor& other) const {
    return address_of(span_) <= other.address_of(0) || other.address_of(other.span_) <= address_of(0);
  }

  [[nodiscard]] bool shares_memory_with(const UntypedTensor& other) const {
    if (is_apart_from(other)) return false;
    const ReachedOffsets own = reached_(view_);
    const ReachedOffsets others = other.reached_(other.view_);
    const Overlap found =
        overlap_of({data_, element_bytes_, own.offsets()}, {other.data_, other.element_bytes_, others.offsets()});
    if (found == Overlap::no) return false;
    return (found == Overlap::yes && own.exact() && others.exact()) || lists_an_element_of(other);
  }

  // The three that list elements trust a view that the host cannot evaluate.

  [[nodiscard]] bool lists_an_element_twice() const {
    std::vector<bool> taken;
    return offset_at_ != nullptr && mark_elements(taken);
  }

  // Each index that is valid in both has one address. They have the same lengths.
  [[nodiscard]] bool lists_the_addresses_of(const UntypedTensor& other) const {
    for (int64 i = 0; i < count_ && offset_at_ != nullptr && other.offset_at_ != nullptr; ++i) {
      const int64 own = offset_at_(view_, i);
      const int64 others = other.offset_at_(other.view_, i);
      if (own >= 0 && others >= 0 && address_of(own) != other.address_of(others)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool lists_an_element_of(const UntypedTensor& other) const {
    if (offset_at_ == nullptr || other.offset_at_ == nullptr) return false;
    std::vector<bool> taken;
    mark_elements(taken);
    for (int64 i = 0; i < other.count_; ++i) {
      const int64 offset = other.offset_at_(other.view_, i);
      for (int64 byte = 0; byte < other.element_bytes_ && offset >= 0; byte += element_bytes_) {
        const uint64 element = (other.address_of(offset) + byte - address_of(0)) / element_bytes_;
        if (element < taken.size() && taken[element]) return true;
      }
    }
    return false;
  }

  // Says whether it met one twice.
  bool mark_elements(std::vector<bool>& taken) const {
    taken.resize(span_);
    bool twice = false;
    for (int64 i = 0; i < count_; ++i) {
      const int64 offset = offset_at_(view_, i);
      if (offset < 0 || offset >= span_) continue;
      twice = twice || taken[offset];
      taken[offset] = true;
    }
    return twice;
  }

  [[nodiscard]] uint64 address_of(int64 offset) const {
    return reinterpret_cast<uint64>(data_) + static_cast<uint64>(offset) * element_bytes_;
  }

  template <class View>
  static ReachedOffsets reached_by(const void* view) {
    return ReachedOffsets(lineage_of(*static_cast<const View*>(view)));
  }

  // Of the index with this place in row-major order, or -1 for padding.
  template <class View>
  static int64 offset_in(const void* untyped, int64 number) {
    const View& view = *static_cast<const View*>(untyped);
    const auto all = view.graph.descend(index_numbered(number, view.lengths()));
    return view.graph.valid(all) ? all[0] : -1;
  }

  const char* name_;
  const void* data_;
  int64 element_bytes_;
  int64 span_;
  int64 count_;
  const void* view_;
  ReachedOffsets (*reached_)(const void* view);
  int64 (*offset_at_)(const void* view, int64 number) = nullptr;
};

inline void require_disjoint(const UntypedTensor& written, const UntypedTensor& other, const char* remark = "") {
  if (written.empty()) return;
  other.require_pointer();
  if (written.shares_memory_with(other)) refuse_overlap(written.name(), other.name(), Overlap::yes, remark);
}

template <class T, class View>
UntypedTensor require_writable(const char* name, const Tensor<T, View>& tensor) {
  constexpr Overlap known = static_overlap_within<View>();
  static_assert(known != Overlap::yes, "A tensor that is written must not overlap itself.");
  const UntypedTensor written(name, tensor);
  if constexpr (known == Overlap::unknown) {
    const Overlap found = overlap_within(tensor.view);
    if (found == Overlap::yes || (found == Overlap::unknown && written.lists_an_element_twice())) {
      refuse_overlap(name, nullptr, Overlap::yes);
    }
  }
  written.require_pointer();
  return written;
}

// Whether each index has the same bytes in both. They have the same lengths.
template <class T, class View, class U, class OtherView>
bool lie_alike(const Tensor<T, View>& a, const Tensor<U, OtherView>& b) {
  if (sizeof(T) != sizeof(U)) return false;
  const auto a_dims = lineage_of(a.view);
  const auto b_dims = lineage_of(b.view);
  if constexpr (same<View, OtherView> && TransformsOf<typename View::Graph>::all_traced) {
    if (static_cast<const void*>(a.data) == b.data && a_dims == b_dims) return true;
  }
  bool linear =
      TransformsOf<typename View::Graph>::all_built_in && TransformsOf<typename OtherView::Graph>::all_built_in;
  bool same_steps = true;
  for (int p = 0; p != View::rank; ++p) {
    const Lineage& along_a = a_dims[View::Graph::visible()[p]];
    const Lineage& along_b = b_dims[OtherView::Graph::visible()[p]];
    linear = linear && along_a.linear && along_b.linear;
    same_steps = same_steps && (along_a.length == 1 || along_a.step == along_b.step);
  }
  if (!linear) return UntypedTensor("", a).lists_the_addresses_of(UntypedTensor("", b));
  return same_steps && static_cast<const void*>(a.data + ReachedOffsets(a_dims).offsets().first) ==
                           b.data + ReachedOffsets(b_dims).offsets().first;
}

// For a tensor of which a thread reads only the index that it then writes. Its dimensions are in the result's order.
template <class Result, class Input>
void require_disjoint_or_in_place(const char* result_name, const Result& result, const char* name, const Input& input) {
  const UntypedTensor written(result_name, result);
  const UntypedTensor read(name, input);
  if (written.empty()) return;
  read.require_pointer();
  if (!written.is_apart_from(read) && !lie_alike(result, input)) require_disjoint(written, read, unless_in_place);
}

template <int... I, class... Tensors, class Visit>
void for_each_tensor([[maybe_unused]] const Slots<Sequence<I...>, Tensors...>& tensors,
                     [[maybe_unused]] const Visit& visit) {
  (visit(get<I>(tensors)), ...);
}

// The tensor itself, or those that a computed operand reads.
template <class Operand, class Visit>
void for_each_part(const Operand& operand, const Visit& visit) {
  if constexpr (is_computed<Operand>) {
    for_each_tensor(operand.parts, [&](const auto& part) { for_each_part(part, visit); });
  } else {
    visit(operand);
  }
}

// Of an operand that is only read. prepare() learns a plain tensor's alignment by itself, but not that of any parts.
template <class Operand>
void require_apart(const UntypedTensor& written, const char* name, const Operand& operand) {
  for_each_part(operand, [&](const auto& part) {
    if constexpr (is_computed<Operand>) require_aligned(part);
    require_disjoint(written, UntypedTensor(name, part));
  });
}

}  // namespace pleat::detail
