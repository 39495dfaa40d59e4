"""Names a kernel of the compiled library from its symbol, as runtime/catalogue.cpp does."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from .code_object import run_llvm
from .compiling import ROOT

TYPES = {"float": "fp32", "float16": "fp16", "bfloat16": "bf16", "signed char": "int8"}
ATOMS = {
    r"Mfma<bfloat16, 8>": "mfma_k8",
    r"Mfma<signed char, 16>": "mfma_k16",
    r"Mfma": "mfma",
    r"Rdna\dWmma": "wmma",
    r"Fma|Dot<float>": "fma",
    r"Dot": "dot",
}
ROLES = ["fwd, dgrad", "wgrad", "gemm"]
OF_MATRICES = {"channels": "k", "pixels": "rows"}
INSTANCE = re.compile(
    r"entry<Instance<TiledRecipe<([\w ]+), (.+?), GemmConfig\{GemmTile\{([\d, ]+)\}.*? Variant\{(.*?)\}"
)
DIRECT = re.compile(
    r"(Depthwise|Grouped)Recipe<(\w+), GemmConfig\{GemmTile\{([\d, ]+)\}.*? Variant\{\(Role\)(\d), \(Reading\)(\d)"
)
SUM_PASS = re.compile(r"entry<SumPass<\w+, (\w+), ([\w ]+), (\w+), (\d+)>")


@dataclass(frozen=True)
class Identity:
    name: str
    type: str = ""
    role: str = ""  # Of a matrix product: one of ROLES.
    wide: bool = False  # It has 64-bit offsets.


def members_of(declaration: str) -> list[str]:
    """Of a struct or an enumeration in runtime/work.hpp. A symbol has only their positions."""
    code = re.sub(r"//.*", "", (ROOT / "runtime/work.hpp").read_text())
    body = code.split(declaration + " {")[1].split("};")[0]
    return re.findall(r"(\w+)(?: =[^;]*;|,)", body)


def identify(symbol: str) -> Identity:
    spelled = re.sub(r"(\w+|\(anonymous namespace\))::", "", run_llvm("cxxfilt", symbol).strip())
    if sums := SUM_PASS.search(spelled):
        wide = sums[2] != "int"
        name = f"sum_by_{'threads' if sums[3] == 'true' else 'blocks'}_x{sums[4]}"
        return Identity(name + "_wide" * wide, TYPES[sums[1]], wide=wide)

    if direct := DIRECT.search(spelled):
        family, element, tile, gradient, reading = direct.groups()
        parts = [family.lower(), tile.replace(", ", "x"), members_of("enum class Reading")[int(reading)]]
        return Identity("_".join(parts) + "_wgrad" * int(gradient), TYPES[element])

    instance = INSTANCE.search(spelled)
    if instance is None:
        kind = re.search(r"entry<(?:Instance<)?(\w+?)(?:Recipe)?\b<?([\w ]*)", spelled)
        if kind is None:
            return Identity(spelled.split("(")[0])
        return Identity(re.sub(r"(?<=.)(?=[A-Z])", "_", kind[1]).lower(), TYPES.get(kind[2], ""))

    element, atom, tile, members = instance.groups()
    numbers = re.findall(r"\d+", members.replace("true", "1").replace("false", "0"))
    # A symbol leaves out the zeros at the end.
    variant = dict(zip_longest(members_of("struct Variant"), map(int, numbers), fillvalue=0))
    role = ROLES[variant["role"]]
    readings = [members_of("enum class Reading")[i] for i in dict.fromkeys([variant["reading"], variant["partner"]])]
    if role == "gemm":
        readings = [OF_MATRICES.get(reading, reading) for reading in readings]
    parts = [
        next(name for pattern, name in ATOMS.items() if re.match(pattern, atom)),
        tile.replace(", ", "x"),
        *(["portable"] if variant["any_filter"] else readings),
    ]
    wide = variant["wide"] == 1
    return Identity("_".join(parts) + "_wide" * wide, TYPES[element], role, wide)
