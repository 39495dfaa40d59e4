// Keeps an epilogue's tensors that repeat down the rows, as a bias does, in shared memory, some columns at a time.
#pragma once

#include "../copy/window.hpp"

namespace pleat::detail {

template <class View>
PLEAT_HOST_DEVICE constexpr bool repeats_down_the_rows() {
  constexpr Profile down = static_analysis<View>.dims[0];
  return down.step.is(0) && down.linear_run == 0 && down.valid_run == 0;
}

// Each of the first Columns threads takes a column. An epilogue with more tensors than fit keeps its own.
template <class Epilogue, int Columns, int Bytes>
class ColumnCache {
  template <class AnyTensor>
  static constexpr bool holds =
      Epilogue::tensors * Columns * int{sizeof(float)} <= Bytes && repeats_down_the_rows<typename AnyTensor::View>() &&
      is_read_only<AnyTensor> && !same<typename AnyTensor::Element, OwnOffset>;

 public:
  PLEAT_DEVICE ColumnCache(char* shared, int thread) : lines_(reinterpret_cast<float*>(shared)), thread_(thread) {}

  // Starts to load the columns from `first` on.
  template <class Index>
  PLEAT_DEVICE void fetch(const Epilogue& epilogue, Index first) {
    each_held(epilogue, [&]<class AnyTensor>(const AnyTensor& tensor, int line) {
      const typename AnyTensor::View::Indices at{0, static_cast<typename AnyTensor::View::Index>(first + thread_)};
      const bool wanted = thread_ < Columns && tensor.data != nullptr && tensor.view.valid(at);
      words_[line] = global_load<1>(tensor.buffer(), tensor.view.offset(at), wanted).words[0];
    });
  }

  // Ends what fetch() began, once nobody reads the last columns any more.
  PLEAT_DEVICE void deposit(const Epilogue& epilogue) const {
    each_held(epilogue, [&]<class AnyTensor>(const AnyTensor& /*tensor*/, int line) {
      using T = typename AnyTensor::Element;
      const Vector<T, 1> value{{static_cast<Word<sizeof(T)>>(words_[line])}};
      if (thread_ < Columns) shared_store(lines_ + layout().offset({line, thread_}), convert<float>(value));
    });
  }

  // The epilogue, with a shared tensor of the deposited columns in place of each that is held.
  [[nodiscard]] PLEAT_DEVICE auto serve(const Epilogue& epilogue) const {
    return each_held(epilogue, [](const auto& /*tensor*/, int /*line*/) {});
  }

 private:
  PLEAT_HOST_DEVICE static constexpr auto layout() {
    return packed(dim<"line">(Constant<greater(Epilogue::tensors, 1)>{}), dim<"column">(Constant<Columns>{}));
  }

  template <class Visit>
  PLEAT_DEVICE auto each_held(const Epilogue& epilogue, const Visit& visit) const {
    int count = 0;
    return epilogue.seen_through([&]<class AnyTensor>(const AnyTensor& tensor) {
      if constexpr (holds<AnyTensor>) {
        visit(tensor, count);
        return shared_tensor(lines_ + layout().offset({count++, 0}), packed(dim<"column">(Constant<Columns>{})));
      } else {
        return tensor;
      }
    });
  }

  float* lines_;
  int thread_;
  Array<uint32, Epilogue::tensors> words_{};
};

}  // namespace pleat::detail
