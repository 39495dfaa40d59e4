"""ROCm's own hipRTC compiles the specialised kernels, and they pass the audit. That needs no GPU."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
# .ci/run fills the first.
FOLDERS = [ROOT / "build-rocm/lib", Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "lib"]
LIBRARIES = [path for folder in FOLDERS for path in sorted(folder.glob("libhiprtc.so.[6-9]"))]

LAYER = "convfp16 -n 8 -c 64 -k 128 -H 14 -W 14 -p 1 -q 1"
# One of each kind of recipe.
COMMANDS = [
    ("gfx942", f"{LAYER} -F 1 --layout NHWC --kernel mfma_128x128x32_channels"),
    ("gfx942", f"{LAYER} -F 1 --layout NHWC --kernel mfma_256x256x64_channels_2d_deep"),
    ("gfx942", f"{LAYER} -F 1 --layout NCHW --kernel mfma_256x256x64_runs_2d_shifts_deep"),
    ("gfx90a", f"{LAYER} -F 4 --layout NCHW --kernel mfma_128x128x32_runs"),
    ("gfx942", "convfp16 -n 8 -c 64 -k 64 -g 64 -H 14 -W 14 -F 1 --layout NHWC"),
    ("gfx1100", "gemm --dtype fp16"),
    ("gfx1201", "gemv --dtype fp16"),
    ("gfx906", "elementwise --dtype fp16"),
]


class Hiprtc(unittest.TestCase):
    def test_compiles_kernels_that_pass_the_audit(self) -> None:
        for target, command in COMMANDS:
            with self.subTest(command, target=target), tempfile.TemporaryDirectory() as folder:
                environment = {**os.environ, "PLEAT_HIPRTC": str(LIBRARIES[0]), "PLEAT_DB": folder}
                options = f"{command} --specialize --dry-run --json --device cpu:{target}".split()
                record = json.loads(subprocess.check_output([os.environ["PLEAT"], *options], env=environment))
                self.assertIn(f"compiled for {target}", record["why_not_specialized"])

                (stored,) = Path(folder).glob("code/*")
                contents = stored.read_bytes()
                code = Path(folder, "kernel.co")
                code.write_bytes(contents[contents.index(b"\x7fELF") :])
                audit = [sys.executable, str(ROOT / "script/audit"), "--file", str(code)]
                done = subprocess.run(audit, capture_output=True, text=True, check=False)
                print(done.stdout)
                self.assertIn("1 kernels, 0 failures.", done.stdout, done.stderr)


if __name__ == "__main__":
    if not LIBRARIES:
        print(f"Skipped: there is no hipRTC of ROCm 6 or later in {' or '.join(map(str, FOLDERS))}.")
        sys.exit(SKIPPED)
    unittest.main()
