"""A scratch Windows under Wine."""

import os
import subprocess
from pathlib import Path

# Rust's standard library takes its random numbers from a library that Wine lacks before version 8.15.
RANDOM = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T size) { return SystemFunction036(to, size); }
"""


class Wine:
    def __init__(self, scratch, binary):
        self.drive = scratch / "prefix/drive_c"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.drive.parent),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        }
        self.drive.parent.mkdir()
        quiet = {"env": self.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
        subprocess.run(["wine", "wineboot", "--init"], check=True, **quiet)
        library = self.drive / "windows/system32/bcryptprimitives.dll"
        if not library.exists():
            compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-xc", "-", "-ladvapi32", "-o", library]
            subprocess.run(compiler, input=RANDOM, text=True, check=True)
        self.home = next(it for it in (self.drive / "users").iterdir() if it.name != "Public")
        for link in self.home.iterdir():
            if link.is_symlink():
                link.unlink()
        self.binary = self.home / ".local/bin/hedgerow.exe"
        self.binary.parent.mkdir(parents=True)
        self.binary.symlink_to(binary)

    def stop(self):
        """Ends the processes of this prefix, and no others."""
        subprocess.run(["wineserver", "--kill"], env=self.env, check=False)

    def spelled(self, path):
        return "C:\\" + str(Path(path).relative_to(self.drive)).replace("/", "\\")

    def run(self, *args, cwd=None, stdin="", env=None, program=None):
        return subprocess.run(
            ["wine", program or self.spelled(self.binary), *args],
            cwd=cwd or self.home,
            env={**(env or {}), **self.env},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
