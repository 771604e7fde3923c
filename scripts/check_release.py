"""Checks the files in dist/ as users get them. Run it through `make test-release`."""

import functools
import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
X86, ARM = (DIST / f"routines-{processor}-unknown-linux-musl" for processor in ("x86_64", "aarch64"))
MAX_BYTES = 768 * 1024
DYNAMIC_SEGMENTS = {2, 3}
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


def steps(workflow: Path) -> list[str]:
    """The shell text of each `run:` step."""
    found = re.findall(r"^ {8}run: (?:\|\n((?: {10}.*\n)+)|(.*))", workflow.read_text(), re.MULTILINE)
    return [textwrap.dedent(block) or line for block, line in found]


def check_binaries_are_small_static_and_listed(_: Path) -> None:
    run("sha256sum", "-c", "SHA256SUMS", cwd=DIST)
    for binary in (X86, ARM):
        image = binary.read_bytes()
        (table,), (width, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
        assert not DYNAMIC_SEGMENTS & {struct.unpack_from("<I", image, table + width * n)[0] for n in range(count)}
        assert len(image) <= MAX_BYTES, f"{binary.name} has {len(image)} bytes"
        assert binary.name in (DIST / "SHA256SUMS").read_text()
        print(f"     {binary.name}: {len(image) / 1024:.0f} KiB")


def check_libc_is_the_only_dependency(_: Path) -> None:
    assert re.findall(r'^name = "(.*)"', (ROOT / "Cargo.lock").read_text(), re.MULTILINE) == ["libc", "routines"]


def check_a_build_in_another_folder_is_identical(folder: Path) -> None:
    run("make", "dist", cwd=snapshot(folder / "copy"), CARGO_TARGET_DIR=str(folder / "target"))
    assert (folder / "copy/dist/SHA256SUMS").read_text() == (DIST / "SHA256SUMS").read_text()


def check_it_runs_in_an_empty_chroot(folder: Path) -> None:
    clone = clone_in(folder, "{routines}", "--version")
    shutil.copy(X86, clone / "routines")
    chroot = [*([] if os.geteuid() == 0 else ["sudo"]), shutil.which("chroot") or "/usr/sbin/chroot", str(clone)]
    run(*chroot, "/routines", "run", "--strict")
    assert run(*chroot, "/routines", "log", "look") == run(X86, "--version")
    run(*chroot[:-2], "rm", "-rf", clone)


def check_aarch64_runs_under_qemu(folder: Path) -> None:
    does_the_main_job(folder, "qemu-aarch64-static", ARM)


def check_cargo_installs_the_packaged_crate(folder: Path) -> None:
    run("cargo", "package", "--no-verify", "--target-dir", folder, cwd=snapshot(folder / "copy"))
    run("tar", "xf", next(folder.glob("package/*.crate")), cwd=folder)
    run("cargo", "install", "--locked", "--path", next(folder.glob("routines-*")), "--root", folder, cwd=folder)
    does_the_main_job(folder, folder / "bin/routines")


def check_cargo_installs_from_git(folder: Path) -> None:
    run("cargo", "install", "--locked", "--git", snapshot(folder / "copy").as_uri(), "--root", folder, cwd=folder)
    does_the_main_job(folder, folder / "bin/routines")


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
    fetch, check = steps(clone / ".github/workflows/routines.yml")
    with serving(release.parent) as url:
        run("bash", "-ec", fetch, cwd=clone, RUNNER_TEMP=str(folder), ROUTINES_RELEASES=url)
        output = run("bash", "-ec", check, cwd=clone, code=1, RUNNER_TEMP=str(folder), GITHUB_ACTIONS="true")
        assert "::warning title=routine look" in output
        shutil.copy(ARM, release / X86.name)
        assert "FAILED" in run("bash", "-ec", fetch, cwd=clone, code=1, RUNNER_TEMP=str(folder), ROUTINES_RELEASES=url)


def check_our_release_and_daily_workflows(folder: Path) -> None:
    copy, version = snapshot(folder / "copy"), run(X86, "--version").split()[1]
    (copy / "dist").mkdir()
    for binary in (X86, ARM):
        shutil.copyfile(binary, copy / "dist" / binary.name)
    _, check_version, _, assemble, _ = steps(ROOT / ".github/workflows/release.yml")
    run("bash", "-ec", assemble, cwd=copy)
    for tag, code in ((version, 0), ("9.9.9", 1)):
        run("bash", "-ec", check_version, cwd=copy, code=code, TARGET=X86.name[9:], GITHUB_REF_NAME=f"v{tag}")
    shutil.copytree(copy / "dist", folder / "server/this/releases/latest/download")
    fetch, check, tests = steps(ROOT / ".github/workflows/routines.yml")
    with serving(folder / "server") as url:
        run("bash", "-ec", fetch, cwd=copy, RUNNER_TEMP=str(folder), GITHUB_SERVER_URL=url, GITHUB_REPOSITORY="this")
    assert "running 4" in run("bash", "-ec", check, cwd=copy, RUNNER_TEMP=str(folder))
    assert tests == "make test"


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
    faults: list[dict[str, object]] = [{"cadence": "hourly"}, {"timeout_s": 0}, {"requires": ["../x"]}, {"ci": "no"}]
    for number, fault in enumerate(faults):
        (folder / f"{number}.json").write_text(json.dumps({"routines": [ROUTINE | {"command": ["true"]} | fault]}))
    for registry in [*good, *folder.glob("*.json")]:
        run("jsonschema", "-i", registry, "docs/routines.schema.json", code=0 if registry in good else 1)
        run(X86, "--registry", registry, "list", code=0 if registry in good else 2)


def main() -> None:
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            with tempfile.TemporaryDirectory() as folder:
                check(Path(folder).resolve())
            print(f"ok   {name.removeprefix('check_').replace('_', ' ')}", flush=True)


if __name__ == "__main__":
    main()
