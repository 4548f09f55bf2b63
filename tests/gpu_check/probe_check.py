"""usage: probe_check.py TENURE GPU_INDEX. Prints whether the probe agrees with torch.cuda.memory_stats()."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

tenure, card = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    file = Path(folder) / "check.tenure"
    program = Path(__file__).with_name("cuda_program.py")
    expected = json.loads(subprocess.check_output([tenure, "record", "-o", file, "--", sys.executable, program, card]))[
        "figures"
    ]
    process = json.loads(subprocess.check_output([tenure, "report", "--json", file]))["processes"][0]
device = next(each for each in process["devices"] if each["kind"] == "cuda")
wrong = [f"{key} is {device[key]}, not {value}" for key, value in expected.items() if device[key] != value] + process[
    "warnings"
]
print(
    "FAILED\t" + "; ".join(wrong)
    if wrong
    else f"passed\t{expected['allocations']} allocations, peaks and totals equal PyTorch's"
)
sys.exit(bool(wrong))
