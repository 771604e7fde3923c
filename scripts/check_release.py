"""Checks dist/ as users get it. Run it through `make test-release`; arguments pick checks by word."""

import functools
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import textwrap
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
X86, ARM = (DIST / f"routines-{processor}-unknown-linux-musl" for processor in ("x86_64", "aarch64"))
MAX_BYTES = 1024 * 1024
ROUTINE = {"name": "look", "cadence": "daily", "timeout_s": 30, "why": "A check", "ci": True}


def run(*argv: str | Path, cwd: Path = ROOT, code: int = 0, **variables: str) -> str:
    env = os.environ | {"no_proxy": "127.0.0.1"} | variables
    done = subprocess.run(argv, check=False, cwd=cwd, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == code, f"{argv} ended with {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def clone_in(folder: Path, *command: str) -> Path:
    run("git", "init", "-q", folder / "clone")
    (folder / "clone/docs").mkdir()
    routine = ROUTINE | {"command": command or ["sh", "-c", "echo looked; exit 3"]}
    (folder / "clone/docs/routines.json").write_text(json.dumps({"routines": [routine]}))
    return folder / "clone"


def does_the_main_job(folder: Path, *program: str | Path) -> None:
    clone = clone_in(folder)
    run(*program, "run", "--due", cwd=clone)
    assert "--- look (attention) ---\nlooked" in run(*program, "status", cwd=clone)


def snapshot(folder: Path) -> Path:
    """The working tree as a repository of its own."""
    run("git", "init", "-q", folder)
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "add", "-A", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Copy", cwd=folder)
    return folder


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def step(workflow: Path, words: str) -> str:
    """The shell text of the one `run:` step that holds `words`."""
    found = re.findall(r"^ {6}[- ] run: (?:\|\n((?: {10}.*\n)+)|(.*))", workflow.read_text(), re.MULTILINE)
    scripts = [textwrap.dedent(block) or line for block, line in found]
    (script,) = [script for script in scripts if words in script]
    return str(script)


def assert_small(*binaries: Path) -> None:
    for binary in binaries:
        print(f"     {binary}: {binary.stat().st_size} bytes", flush=True)
    assert all(binary.stat().st_size <= MAX_BYTES for binary in binaries), f"the limit is {MAX_BYTES} bytes"


def mach_commands(image: bytes) -> Iterator[tuple[int, bytes]]:
    """The kind and bytes of each load command in a 64-bit Mach-O file."""
    (count,) = struct.unpack_from("<I", image, 16)
    offset = 32
    for _ in range(count):
        kind, size = struct.unpack_from("<II", image, offset)
        yield kind, image[offset : offset + size]
        offset += size


def check_a_build_in_another_folder_is_identical(folder: Path) -> None:
    copy = snapshot(folder / "copy")
    run("make", "dist", "TARGETS=x86_64-unknown-linux-musl", cwd=copy, CARGO_TARGET_DIR=str(folder / "target"))
    assert set((copy / "dist/SHA256SUMS").read_text().splitlines()) < set(
        (DIST / "SHA256SUMS").read_text().splitlines()
    )


def check_the_macos_binaries_link_against_libsystem_alone(_: Path) -> None:
    """They cannot be run here. The release workflow builds and tests its own on a Mac."""
    magic, executable, position_independent = 0xFEEDFACF, 2, 0x200000
    load_library, signature = 0xC, 0x1D
    binaries = []
    for processor, processor_code in (("aarch64", 0x100000C), ("x86_64", 0x1000007)):
        binary = Path(run("sh", "scripts/build.sh", f"{processor}-apple-darwin").splitlines()[0])
        image = binary.read_bytes()
        header = struct.unpack_from("<7I", image)
        assert (header[0], header[1], header[3]) == (magic, processor_code, executable)
        assert header[6] & position_independent
        commands = list(mach_commands(image))
        libraries = {command[24:].rstrip(b"\0") for kind, command in commands if kind == load_library}
        assert libraries == {b"/usr/lib/libSystem.B.dylib"}, libraries
        # Apple's processors run nothing unsigned.
        assert processor == "x86_64" or signature in dict(commands)
        binaries.append(binary)
    assert_small(*binaries)


def check_the_linux_binaries_are_small(_: Path) -> None:
    assert_small(X86, ARM)


def check_the_linux_binaries_are_static_position_independent_and_listed(_: Path) -> None:
    listed = run("sha256sum", "-c", "SHA256SUMS", cwd=DIST)
    for binary in (X86, ARM):
        assert f"{binary.name}: OK" in listed
        headers = run("readelf", "--file-header", "--segments", "--dynamic", binary, LC_ALL="C")
        assert re.search(r"Type: +DYN", headers), headers
        assert not re.search("INTERP|NEEDED|TEXTREL", headers), headers


def check_libc_is_the_only_dependency(_: Path) -> None:
    assert re.findall(r'^name = "(.*)"', (ROOT / "Cargo.lock").read_text(), re.MULTILINE) == ["libc", "routines"]


def check_it_runs_in_an_empty_chroot(folder: Path) -> None:
    clone = clone_in(folder, "{routines}", "--version")
    shutil.copy(X86, clone / "routines")
    chroot = [*([] if os.geteuid() == 0 else ["sudo"]), shutil.which("chroot") or "/usr/sbin/chroot", str(clone)]
    run(*chroot, "/routines", "run", "--strict")
    assert run(*chroot, "/routines", "log", "look") == run(X86, "--version")
    run(*chroot[:-2], "rm", "-rf", clone)


def check_aarch64_runs_under_qemu(folder: Path) -> None:
    does_the_main_job(folder, "qemu-aarch64-static", ARM)


def check_cargo_installs_the_packaged_crate_and_from_git(folder: Path) -> None:
    copy = snapshot(folder / "copy")
    run("cargo", "package", "--no-verify", "--target-dir", folder, cwd=copy)
    run("tar", "xf", next(folder.glob("package/*.crate")), cwd=folder)
    for name, source in (("path", str(next(folder.glob("routines-*")))), ("git", copy.as_uri())):
        run("cargo", "install", "--debug", "--locked", f"--{name}", source, "--root", folder / name, cwd=folder)
        does_the_main_job(folder / name, folder / name / "bin/routines")


def check_the_installer_downloads_and_refuses_a_corrupt_file(folder: Path) -> None:
    release = Path(shutil.copytree(DIST, folder / "release"))
    with serving(release) as url:
        install = ("sh", str(release / "install.sh"), "--from", url, "--to", str(folder / "bin"))
        run(*install)
        (release / X86.name).write_bytes(X86.read_bytes()[:-1])
        assert "does not match its checksum" in run(*install, code=1)
        (release / X86.name).unlink()
        assert "cannot get" in run(*install, code=1)
    assert os.listdir(folder / "bin") == ["routines"]
    does_the_main_job(folder, folder / "bin/routines")


def check_a_users_workflow_fetches_only_the_pinned_file(folder: Path) -> None:
    clone = clone_in(folder)
    run(X86, "init", "--agent", "claude", "--ci", cwd=clone, HOME=str(folder))
    run("actionlint", cwd=clone)
    release = Path(shutil.copytree(DIST, folder / f"releases/v{run(X86, '--version').split()[1]}"))
    fetch = step(clone / ".github/workflows/routines.yml", "sha256sum")
    check = step(clone / ".github/workflows/routines.yml", "run --ci")
    with serving(release.parent) as url:
        run("bash", "-ec", fetch, cwd=clone, RUNNER_TEMP=str(folder), ROUTINES_RELEASES=url)
        output = run("bash", "-ec", check, cwd=clone, code=1, RUNNER_TEMP=str(folder), GITHUB_ACTIONS="true")
        assert "::warning title=routine look" in output
        shutil.copy(ARM, release / X86.name)
        assert "FAILED" in run("bash", "-ec", fetch, cwd=clone, code=1, RUNNER_TEMP=str(folder), ROUTINES_RELEASES=url)


def check_our_release_workflow_publishes_the_platforms_that_passed(folder: Path) -> None:
    workflow = ROOT / ".github/workflows/release.yml"
    version = run(X86, "--version").split()[1]
    target = X86.name.removeprefix("routines-")
    compare_versions = step(workflow, "--version").splitlines()[0]
    for tag, code in ((version, 0), ("9.9.9", 1)):
        run("bash", "-ec", compare_versions, code=code, TARGET=target, GITHUB_REF_NAME=f"v{tag}")
    for passed in ([X86, ARM], [ARM], []):
        checkout = folder / str(len(passed))
        shutil.copytree(ROOT / "scripts", checkout / "scripts")
        for binary in passed:
            (checkout / "passed" / binary.name).mkdir(parents=True)
            for file in (binary, DIST / "routines.1"):
                shutil.copyfile(file, checkout / "passed" / binary.name / file.name)
        run("bash", "-ec", step(workflow, "SHA256SUMS"), cwd=checkout, code=0 if passed else 1)
        if passed:
            listed = run("sha256sum", "-c", "SHA256SUMS", cwd=checkout / "dist").replace(": OK", "").split()
            assert set(listed) == {"install.sh", "routines.1", *(binary.name for binary in passed)}


def check_our_daily_workflow_fetches_the_latest_release(folder: Path) -> None:
    workflow = ROOT / ".github/workflows/routines.yml"
    shutil.copytree(DIST, folder / "server/this/releases/latest/download")
    with serving(folder / "server") as url:
        fetch = step(workflow, "install.sh")
        run("bash", "-ec", fetch, RUNNER_TEMP=str(folder), GITHUB_SERVER_URL=url, GITHUB_REPOSITORY="this")
    clone = clone_in(folder)
    assert "looked" in run("bash", "-ec", step(workflow, "run --ci"), cwd=clone, code=1, RUNNER_TEMP=str(folder))


def check_the_man_page_renders(_: Path) -> None:
    page = run("man", "--warnings", "-l", DIST / "routines.1", MANWIDTH="100")
    assert "routines cron create [EXPR] PROMPT" in page and "warning" not in page


def check_real_shells_complete(folder: Path) -> None:
    for shell in ("bash", "zsh", "fish"):
        (folder / shell).write_text(run(X86, "completions", shell))
    for line, offered, absent in (("-C run cron", "poll", "--due"), ("init --agent", "kimi", "--mcp")):
        words, place = f"routines {line} ''", len(line.split()) + 1
        scripts = {
            "bash": f". ./bash; COMP_WORDS=({words}); COMP_CWORD={place}; _routines; echo ${{COMPREPLY[*]}}",
            "zsh": f"compdef() :; compadd() echo $@; . ./zsh; words=({words}); CURRENT={place + 1}; _routines",
            "fish": f"source ./fish; complete -C 'routines {line} '",
        }
        for shell, script in scripts.items():
            offer = run(shell, "-c", script, cwd=folder, HOME=str(folder)).split()
            assert offered in offer and absent not in offer, (shell, offer)


def check_the_schema_agrees_with_the_binary(folder: Path) -> None:
    good = [ROOT / "docs/routines.json", *ROOT.glob("tests/data/python/*r*s*.json")]
    faults: list[dict[str, object]] = [{"cadence": "yearly"}, {"timeout_s": 0}, {"requires": ["../x"]}, {"ci": "no"}]
    for number, fault in enumerate(faults):
        (folder / f"{number}.json").write_text(json.dumps({"routines": [ROUTINE | {"command": ["true"]} | fault]}))
    for registry in [*good, *folder.glob("*.json")]:
        run("jsonschema", "-i", registry, "docs/routines.schema.json", code=0 if registry in good else 1)
        run(X86, "--registry", registry, "list", code=0 if registry in good else 2)


def passes(check: Callable[[Path], None]) -> bool:
    title = check.__name__.removeprefix("check_").replace("_", " ")
    try:
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder).resolve())
    except AssertionError:
        print(f"FAIL {title}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"ok   {title}", flush=True)
    return True


def main() -> None:
    words = sys.argv[1:] or [""]
    checks = [
        check for name, check in globals().items() if name.startswith("check_") and any(word in name for word in words)
    ]
    assert checks, f"no check is named after {words}"
    # An optimised build keeps only one processor busy.
    with ThreadPoolExecutor(2) as pool:
        sys.exit(0 if all(list(pool.map(passes, checks))) else 1)


if __name__ == "__main__":
    main()
