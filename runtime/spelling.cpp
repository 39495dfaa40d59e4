#include "spelling.hpp"

#include <bit>
#include <string_view>

#include "refusal.hpp"

namespace pleat::detail {
namespace {

// Members are taken by structured bindings, so a struct cannot gain one that is left out here.
struct Speller {
  template <class... Members>
  static std::string braces(const Members&... members) {
    std::string text;
    (((text += text.empty() ? "{" : ", ") += of(members)), ...);
    return text + "}";
  }

  static std::string of(bool value) { return value ? "true" : "false"; }
  static std::string of(int value) { return std::to_string(value); }
  static std::string of(int64 value) { return std::to_string(value); }
  static std::string of(float value) { return sentence("bit_cast<float>(", std::bit_cast<uint32>(value), "U)"); }

  template <class Enum>
    requires std::is_enum_v<Enum>
  static std::string of(Enum value) {
    return sentence(type_in(signature_with<Enum>()), "{", static_cast<int>(value), "}");
  }

  template <class T>
  static std::string of(const Array<T, 3>& items) {
    return "{" + braces(items[0], items[1], items[2]) + "}";
  }

#define PLEAT_SPELL(Type, ...)               \
  static std::string of(const Type& whole) { \
    const auto& [__VA_ARGS__] = whole;       \
    return braces(__VA_ARGS__);              \
  }
  PLEAT_SPELL(TaskAxis, source, target, taps, stride, dilation, pad)
  PLEAT_SPELL(ActivationStrides, n, c, axes, i, g)
  PLEAT_SPELL(FilterStrides, g, k, c, axes)
  PLEAT_SPELL(Task, form, type, math, batch, inner, groups, channels, filters, rank, axes, source, target, filter,
              cleared)
  PLEAT_SPELL(FilterRows, length, pitch, part_pitch, runs, run_pitch, step, plain)
  PLEAT_SPELL(Schedule, blocks, block_size, taps, inner, line, longest_shift, rows, splits, bundle, tile_rows,
              partial_sums)
  PLEAT_SPELL(Fusion, alpha, beta, bias, activation, scale_and_shift)
  PLEAT_SPELL(Work, task, schedule, fusion, multiprocessors, alignment)
  PLEAT_SPELL(GemmTile, m, n, k)
  PLEAT_SPELL(GemmWarps, m, n)
  PLEAT_SPELL(GemmConfig, tile, warps, stages, min_blocks, loader_groups, a_lanes, b_lanes, vector_stores, split_k,
              loaders_take_turns, gathers_whole_rows)
  PLEAT_SPELL(Variant, role, reading, bytes, partner, partner_bytes, rank, tma, any_filter, wide, shifts, tap_columns,
              recast)
#undef PLEAT_SPELL

  // g++ and clang both end a signature in "Named = TYPE]".
  static std::string type_in(std::string_view signature) {
    signature.remove_prefix(signature.find("= ") + 2);
    return std::string(signature.substr(0, signature.rfind(']')));
  }
};

const char* operand_of(const Kernel& kernel) {
  if (kernel.math != Math::fp32) return kernel.math == Math::tf32 ? "tfloat32" : "tfloat32x3";
  constexpr const char* names[] = {"float", "float16", "bfloat16", "int8"};
  return names[static_cast<int>(kernel.type)];
}

}  // namespace

std::string spelled_recipe(const Kernel& kernel, const GemmConfig& config) {
  const RecipeName& recipe = kernel.recipe;
  const std::string atom = recipe.atom != nullptr ? Speller::type_in(recipe.atom()) + ", " : "";
  return sentence(recipe.name, "<", operand_of(kernel), ", ", atom, "GemmConfig", Speller::of(config), ", Variant",
                  Speller::of(kernel.variant), ">");
}

std::string spelled(const Work& work) { return "Work" + Speller::of(work); }

}  // namespace pleat::detail
