#!/usr/bin/env python3
"""Rewrites the LLVM IR of AMD GPU code so that the host can run it.

Each llvm.amdgcn intrinsic becomes a call to a function of intrinsics.cpp, which gets the addresses of the result and
the arguments, and so needs no calling convention for vectors. Kernels get the target's name as a prefix, and all of
them share one array as their LDS. Everything else is left as the compiler made it.

Usage: retarget.py TARGET IN.ll OUT.ll
"""

import re
import sys
from pathlib import Path

DECLARATION = re.compile(r"^declare (?P<result>.*) @llvm\.amdgcn\.(?P<name>[\w.]+)\((?P<parameters>.*)\).*$", re.M)
TYPE = re.compile(r"<\d+ x \w+>|ptr addrspace\(\d\)|\b(?:void|i\d+|half|float|ptr)\b")
GPU_ONLY_LINE = re.compile(
    r"^(?:target |attributes #|@llvm\.compiler\.used|@__hip_cuid|@__oclc|!llvm\.module).*$", re.M
)
# Assembly that only hides a value from the optimiser.
COPY = re.compile(
    r'(?:tail )?call .*?(<.*>|i\d+) asm (?:sideeffect )?"(?:", "=[sv],0|s_mov_b32 \$0, \$1", "=s,s)"\(.*?(\S+)\), !srcloc.*'
)
LDS = re.compile(r"^(?P<name>@\S+) = [^=\n]*addrspace\(3\) global .*$", re.M)


def types_in(text: str) -> list[str]:
    return TYPE.findall(re.sub(r"\b(?:range|captures|dereferenceable)\([^)]*\)", "", text))


def forward_to_host(declaration: re.Match[str]) -> str:
    [result] = types_in(declaration["result"])
    parameters = types_in(declaration["parameters"])
    host = "@amdgcn_" + declaration["name"].replace(".", "_")
    signature = ", ".join(f"{kind} %value{i}" for i, kind in enumerate(parameters))
    addresses = "".join(f", ptr %at{i}" for i in range(len(parameters)))

    lines = [f"declare void {host}(ptr{', ptr' * len(parameters)})"]
    lines.append(f"define internal {result} @host.{declaration['name']}({signature}) {{")
    lines.append(f"  %result = alloca {'i8' if result == 'void' else result}")
    for i, kind in enumerate(parameters):
        lines += [f"  %at{i} = alloca {kind}", f"  store {kind} %value{i}, ptr %at{i}"]
    lines.append(f"  call void {host}(ptr %result{addresses})")
    lines += ["  ret void"] if result == "void" else [f"  %got = load {result}, ptr %result", f"  ret {result} %got"]
    return "\n".join([*lines, "}"])


def retarget(ir: str, target: str) -> str:
    if direct := re.search(r"amdgpu_kernel void @(\w+)\((?!.* byref\()", ir):
        sys.exit(f"{direct[1]} takes its one member by value, but the host passes a kernel by reference.")

    ir = GPU_ONLY_LINE.sub("", ir)
    ir = re.sub(r' #\d+| syncscope\("[^"]*"\)', "", ir)
    ir = COPY.sub(r"freeze \1 \2", ir)

    for name in LDS.findall(ir):
        ir = re.sub(rf"^{re.escape(name)} = .*$", "", ir, flags=re.M).replace(name, "@amdgcn_lds")
    ir += "@amdgcn_lds = external addrspace(3) global [0 x i8], align 1024\n"

    ir = re.sub(r"^\$.* = comdat .*$| comdat(?:\([^)]*\))?", "", ir, flags=re.M)
    ir = re.sub(r"^define [\w ]*amdgpu_kernel void @(\w+)", rf"define void @{target}.\1", ir, flags=re.M)
    return DECLARATION.sub(forward_to_host, ir).replace("@llvm.amdgcn.", "@host.")


if __name__ == "__main__":
    gpu, source, destination = sys.argv[1:]
    Path(destination).write_text(retarget(Path(source).read_text(), gpu))
