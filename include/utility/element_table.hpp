// The element types, and all that is known of each. A new type is a row here, a value of DataType, and its conversions.
#pragma once

#include "element.hpp"

namespace pleat {

// Sums are fp32, or int32 for int8. The output has the input's type, or int32 for int8. So has the bias. The last four
// are fp8, whose output is fp16 unless a problem says otherwise.
enum class DataType { fp32, fp16, bf16, int8, e4m3, e5m2, e4m3fnuz, e5m2fnuz };

// The least precision that fp32 products may have. A device without tf32 multiplies in fp32.
enum class Math { fp32, tf32, tf32x3 };

namespace detail {

PLEAT_HOST_DEVICE constexpr bool is_fp8(DataType type) { return type >= DataType::e4m3; }
PLEAT_HOST_DEVICE constexpr bool is_fnuz(DataType type) { return type >= DataType::e4m3fnuz; }

struct ElementFacts {
  const char* name;
  DataType type;
  Math math;
  int bytes;
  int result_bytes;
};

// Operand is what is multiplied. The next two are the types of the operands and of the result in memory.
template <class Operand, class InMemory, class ResultInMemory>
struct ElementRow {
  using Element = InMemory;
  using Result = ResultInMemory;
  ElementFacts facts;

  constexpr ElementRow(const char* name, DataType type, Math math = Math::fp32)
      : facts{name, type, math, sizeof(Element), sizeof(Result)} {}
};

template <class... Rows>
struct ElementTable : Rows... {
  constexpr explicit ElementTable(const Rows&... rows) : Rows(rows)... {}

  [[nodiscard]] constexpr ElementFacts find(DataType type, Math math) const {
    ElementFacts found{};
    ((Rows::facts.type == type && Rows::facts.math == math ? void(found = Rows::facts) : void()), ...);
    return found;
  }
};

constexpr auto element_table() {
  return ElementTable(ElementRow<float, float, float>("fp32", DataType::fp32),
                      ElementRow<tfloat32, float, float>("tf32", DataType::fp32, Math::tf32),
                      ElementRow<tfloat32x3, float, float>("tf32x3", DataType::fp32, Math::tf32x3),
                      ElementRow<float16, float16, float16>("fp16", DataType::fp16),
                      ElementRow<bfloat16, bfloat16, bfloat16>("bf16", DataType::bf16),
                      ElementRow<int8, int8, int32>("int8", DataType::int8),
                      ElementRow<float8_e4m3, float8_e4m3, float16>("e4m3", DataType::e4m3),
                      ElementRow<float8_e5m2, float8_e5m2, float16>("e5m2", DataType::e5m2),
                      ElementRow<float8_e4m3fnuz, float8_e4m3fnuz, float16>("e4m3fnuz", DataType::e4m3fnuz),
                      ElementRow<float8_e5m2fnuz, float8_e5m2fnuz, float16>("e5m2fnuz", DataType::e5m2fnuz));
}

template <class Operand, class Element, class Result>
constexpr ElementRow<Operand, Element, Result> row_of(const ElementRow<Operand, Element, Result>& row) {
  return row;
}

template <class Operand>
using ElementOf = typename decltype(row_of<Operand>(element_table()))::Element;
template <class Operand>
using ResultOf = typename decltype(row_of<Operand>(element_table()))::Result;

template <class Operand>
constexpr ElementFacts facts_of() {
  return row_of<Operand>(element_table()).facts;
}

// What is multiplied, for elements of T.
template <class T, Math M>
using OperandFor = Choose<!same<T, float> || M == Math::fp32, T, Choose<M == Math::tf32, tfloat32, tfloat32x3>>;

// Only fp32 has more than one math.
constexpr ElementFacts facts_of(DataType type, Math math = Math::fp32) {
  return element_table().find(type, type == DataType::fp32 ? math : Math::fp32);
}

}  // namespace detail
}  // namespace pleat
