"""Names a kernel of the compiled library from its symbol, as kernel_name() does."""

import re
from dataclasses import dataclass, field

from .code_object import run_llvm

TYPES = {"float": "fp32", "float16": "fp16", "bfloat16": "bf16", "signed char": "int8"}
TYPES |= {f"float8_{name}": name for name in ("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz")}
ATOMS = {
    r"Mfma<bfloat16, 8>": "mfma_k8",
    r"Mfma<signed char, 16>": "mfma_k16",
    r"Mfma": "mfma",
    r"Rdna\dWmma": "wmma",
    r"Fma|Dot<float>": "fma",
    r"Dot": "dot",
}
ROLES = ["fwd, dgrad", "wgrad", "gemm"]
# A feed's word in a convolution's kernel, and in a GEMM's.
FEEDS = {
    "Portable": ("portable", "portable"),
    "Scalars": ("scalars", "scalars"),
    "Runs": ("runs", "runs"),
    "ChannelVectors": ("channels", "k"),
    "PixelVectors": ("pixels", "rows"),
}
RECIPE = re.compile(r"entry<Instance<Recipe<LibraryTensors<([\w ]+)>, (\w+)(.*), \w*Config\{(.*)\}, Promise\{(.*?)\}")
TALLY_RESULT = re.compile(r"entry<TallyResult<Tensor<(\w+) const, .*?\b(int|long)\b")
TALLY_NORM_SUMS = re.compile(r"entry<TallyNormSums<Tensor<(\w+), .*?\b(int|long)\b")
RESAMPLE = re.compile(r"entry<Resample<([\w ]+), (int|long)\b")
SUM_PASS = re.compile(r"entry<SumPass<\w+, (\w+), ([\w ]+), (\w+), (\d+)>")


@dataclass(frozen=True)
class Identity:
    name: str
    type: str = ""
    role: str = ""  # Of a matrix product: one of ROLES.
    wide: bool = False  # It has 64-bit offsets.
    blocks: int = field(default=1, compare=False)  # On a compute unit at once, as the planner reckons.


def numbers_in(members: str) -> list[int]:
    """A symbol leaves out the zeros at the end."""
    return [*map(int, re.findall(r"\d+", members.replace("true", "1").replace("false", "0"))), 0, 0, 0, 0]


def snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def identify(symbol: str) -> Identity:
    spelled = re.sub(r"(\w+|\(anonymous namespace\))::", "", run_llvm("cxxfilt", symbol).strip())
    if sums := SUM_PASS.search(spelled):
        wide = sums[2] != "int"
        name = f"sum_by_{'threads' if sums[3] == 'true' else 'blocks'}_x{sums[4]}"
        return Identity(name + "_wide" * wide, TYPES[sums[1]], wide=wide)

    for name, pattern in (("tally_result", TALLY_RESULT), ("tally_norm_sums", TALLY_NORM_SUMS), ("resample", RESAMPLE)):
        if step := pattern.search(spelled):
            wide = step[2] != "int"
            return Identity(name + "_wide" * wide, TYPES[step[1]], wide=wide)

    recipe = RECIPE.search(spelled)
    if recipe is None:
        kind = re.search(r"entry<(?:Instance<)?(\w+?)(?:Recipe)?\b<?([\w ]*)", spelled)
        return Identity(snake_case(kind[1]), TYPES.get(kind[2], "")) if kind else Identity(spelled.split("(")[0])

    element, algorithm, parts = TYPES[recipe[1]], recipe[2], recipe[3]
    config, promise = numbers_in(recipe[4]), numbers_in(recipe[5])
    role, wide = ROLES[promise[0]], promise[2] == 1
    sized = re.findall(rf"({'|'.join(FEEDS)})(?:<(?:16|(\d+))>)?", parts)
    feeds = list(dict.fromkeys(FEEDS[word][role == "gemm"] + (size and f"{size}b") for word, size in sized))
    marks = {f"{promise[1]}d": promise[1] != 3, "shifts": "Shifted" in parts, "deep": "Deep" in parts, "wide": wide}
    ending = [*feeds, *(mark for mark, applies in marks.items() if applies)]
    if algorithm == "Direct":
        strip, taps, columns, depth = config[:4]
        words = ["grouped" if depth else "depthwise", f"{strip}x{columns}x{taps}", *ending]
        return Identity("_".join(words) + "_wgrad" * (role == "wgrad"), element)
    if algorithm != "Tiled":
        return Identity(snake_case(algorithm), element)
    atom = next(name for pattern, name in ATOMS.items() if re.match(pattern, parts[1:]))
    return Identity("_".join([atom, "x".join(map(str, config[:3])), *ending]), element, role, wide, config[6])
