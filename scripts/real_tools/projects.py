"""Small projects, each with commands to try and an edit that each command must notice.

Several leave a product unignored, as real projects do: a lock file, a cache, a test program.
"""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Fault:
    path: str
    old: str
    new: str


@dataclass
class Check:
    script: str
    fault: Fault
    # Whether it fails by seeing the changes that it made.
    reads_back: bool = False


@dataclass
class Project:
    name: str
    files: dict[str, str]
    checks: list[Check]
    # The package manager whose `node_modules` it gets.
    installed_by: str = ""
    # Shell text for before the first commit, and for before each fresh start.
    setup: str = ""
    after_reset: str = ""


def wrong_result(path: str) -> Fault:
    return Fault(path, "n * 2", "n * 3")


def bad_format(path: str) -> Fault:
    return Fault(path, "n * 2", "n*2")


def package(**members: object) -> str:
    return json.dumps({"name": "demo", "private": True, **members})


RUST = Project(
    "rust",
    {
        ".gitignore": "/target\n",
        "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "/// ```\n/// assert_eq!(demo::double(1), 2);\n/// ```\n"
        "pub fn double(n: u32) -> u32 {\n    n * 2\n}\n\n"
        "#[test]\nfn doubles() {\n    assert_eq!(double(2), 4);\n}\n",
    },
    [
        Check("cargo test", wrong_result("src/lib.rs")),
        Check("cargo clippy -- -D warnings", Fault("src/lib.rs", "n * 2", "return n * 2;")),
        Check("cargo fmt", bad_format("src/lib.rs")),
    ],
)

PYTHON_SOURCE = "src/demo/__init__.py"
PYTHON_TEXT = "def double(n: int) -> int:\n    return n * 2\n"
PRE_COMMIT_HOOKS = [
    {"id": name, "name": name, "entry": name, "language": "system", "files": "\\.py$"}
    for name in ("trailing-whitespace-fixer", "end-of-file-fixer")
]
PYTHON = Project(
    "python",
    {
        ".gitignore": "__pycache__/\n.coverage\n",
        ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": PRE_COMMIT_HOOKS}]}),
        "pyproject.toml": '[project]\nname = "demo"\nversion = "0.1.0"\nrequires-python = ">=3.9"\n\n'
        '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n\n'
        '[tool.ruff]\nlint.select = ["F"]\n\n[tool.pytest.ini_options]\npythonpath = ["src"]\n',
        "tox.ini": "[testenv]\nskip_install = true\nset_env = PYTHONPATH=src\n"
        "commands = python -m unittest discover tests\n",
        PYTHON_SOURCE: PYTHON_TEXT,
        "tests/test_demo.py": "import unittest\n\nfrom demo import double\n\n\nclass Test(unittest.TestCase):\n"
        "    def test_permission_denied(self) -> None:\n        assert double(2) == 4\n",
    },
    [
        Check("pytest -v -W error --cov=demo", wrong_result(PYTHON_SOURCE)),
        Check("ruff check --fix", Fault(PYTHON_SOURCE, "def ", "import os\n\n\ndef ")),
        Check("ruff format", bad_format(PYTHON_SOURCE)),
        Check("mypy --strict src", Fault(PYTHON_SOURCE, "-> int", "-> str")),
        Check("uv run python -m unittest discover tests", wrong_result(PYTHON_SOURCE)),
        # No shell command calls `truncate` on a path.
        Check(
            f"python -c 'import os; os.truncate(\"{PYTHON_SOURCE}\", {len(PYTHON_TEXT)})'",
            Fault(PYTHON_SOURCE, "n * 2", "n * 2 * 1"),
        ),
        Check("tox -e py", wrong_result(PYTHON_SOURCE)),
        Check("pre-commit run --all-files", Fault(PYTHON_SOURCE, "n * 2\n", "n * 2 \n")),
    ],
)

MODULE = "export const double = (n) => n * 2;\n"
NODE_TESTS = Project(
    "node-tests",
    {
        ".gitignore": "node_modules/\ncoverage/\ntest-results/\n",
        "package.json": package(type="module"),
        "src/double.js": MODULE,
        "vitest.config.js": 'export default { test: { include: ["unit/*.js"] } };\n',
        "unit/double.js": 'import { expect, test } from "vitest";\nimport { double } from "../src/double.js";\n'
        'test("doubles", () => expect(double(2)).toBe(4));\n',
        "playwright.config.js": 'export default { testDir: "e2e" };\n',
        # It opens no page, so it needs no browser.
        "e2e/double.spec.js": 'import { expect, test } from "@playwright/test";\n'
        'import { double } from "../src/double.js";\ntest("doubles", () => expect(double(2)).toBe(4));\n',
    },
    [
        Check("vitest run", wrong_result("src/double.js")),
        Check("vitest run --coverage", wrong_result("src/double.js")),
        Check("node_modules/.bin/playwright test", wrong_result("src/double.js")),
    ],
    installed_by="npm",
)

NODE_LINTERS = Project(
    "node-linters",
    {
        ".gitignore": "node_modules/\n",
        "package.json": package(type="module"),
        "src/double.js": MODULE,
        "typed/double.ts": "export const double = (n: number): number => n * 2;\n",
        "tsconfig.json": json.dumps(
            {
                "compilerOptions": {"incremental": True, "noEmit": True, "types": [], "lib": ["es5"]},
                "include": ["typed"],
            }
        ),
        "eslint.config.js": 'export default [{ rules: { "no-undef": "error" } }];\n',
    },
    [
        Check("tsc", Fault("typed/double.ts", "): number", "): string")),
        Check("eslint --cache src", Fault("src/double.js", "n * 2", "m * 2")),
        Check("biome check --write src", Fault("src/double.js", "n * 2", "n * ")),
        Check("biome format --write src", bad_format("src/double.js")),
        Check("prettier -w src", bad_format("src/double.js")),
    ],
    installed_by="npm",
)

TURBO = Project(
    "turbo",
    {
        ".gitignore": "node_modules/\n.turbo/\n",
        "package.json": package(workspaces=["packages/*"], packageManager="npm@10.0.0"),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {"": {}, "packages/a": {}}}),
        "turbo.json": json.dumps({"tasks": {"test": {}}}),
        "packages/a/package.json": json.dumps({"name": "a", "scripts": {"test": "node test.js"}}),
        "packages/a/test.js": 'require("node:assert").equal(((n) => n * 2)(2), 4);\n',
    },
    [Check("turbo run test", wrong_result("packages/a/test.js"))],
)

JEST_FILES = {
    ".gitignore": "node_modules/\n",
    "package.json": (Path(__file__).parent / "jest.json").read_text(),
    "double.js": "exports.double = (n) => n * 2;\n",
    "double.test.js": 'test("doubles", () => expect(require("./double").double(2)).toBe(4));\n',
}
JEST_FAULT = wrong_result("double.js")
NPM = Project("npm", JEST_FILES, [Check("npm test", JEST_FAULT)], installed_by="npm")
BUN = Project("bun", JEST_FILES, [Check("bun run test", JEST_FAULT), Check("bun test", JEST_FAULT)], installed_by="bun")
PNPM = Project(
    "pnpm",
    JEST_FILES,
    [Check("pnpm test", JEST_FAULT), Check("pnpm licenses list", Fault("pnpm-lock.yaml", "importers:", "["))],
    installed_by="pnpm",
    setup='cp "$PINNED/pnpm/pnpm-lock.yaml" .',
)

GO = Project(
    "go",
    {
        "go.mod": "module demo\n\ngo 1.20\n",
        "demo.go": "package demo\n\nfunc Double(n int) int {\n\treturn n * 2\n}\n",
        "demo_test.go": 'package demo\n\nimport "testing"\n\n'
        "func TestDouble(t *testing.T) {\n\tif Double(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n",
    },
    [
        Check("go test -coverprofile=cover.out ./...", wrong_result("demo.go")),
        Check("go vet ./...", Fault("demo.go", "\treturn", "\tn = n\n\treturn")),
        Check("gofmt -w .", bad_format("demo.go")),
    ],
)

C = Project(
    "c",
    {
        ".gitignore": "*.o\n/build/\n",
        "twice.c": "int twice(int n) { return n * 2; }\n",
        "trial.c": "int twice(int);\nint main(void) { return twice(2) != 4; }\n",
        "Makefile": "test: trial\n\t./trial\ntrial: trial.o libtwice.a\nlibtwice.a: twice.o\n\t$(AR) rcs $@ $^\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(demo C)\nenable_testing()\n"
        "add_executable(trial trial.c twice.c)\nadd_test(NAME trial COMMAND trial)\n",
        "generated.txt": "int twice(int n) { return n * 2; }\n",
    },
    [
        Check("make -j test", wrong_result("twice.c")),
        Check("cmake -B build && cmake --build build -j && ctest --test-dir build", wrong_result("twice.c")),
        Check("sed -i 's/n\\*2/n * 2/' twice.c", bad_format("twice.c")),
        Check(
            "t=$(mktemp); cat twice.c >$t; mv $t generated.txt; git diff --exit-code generated.txt",
            wrong_result("twice.c"),
            reads_back=True,
        ),
    ],
)

GIT = Project(
    "git",
    {"README": "A project with a large file and a submodule.\n"},
    [
        Check('changes=$(git status --porcelain) && test -z "$changes"', wrong_result("large.bin")),
        Check("git diff --exit-code", wrong_result("large.bin")),
        Check("git diff --exit-code --submodule=diff", wrong_result("library/twice.sh")),
        Check(
            "mkdir -p library/out && cd library && sh twice.sh >out/result && grep 4 out/result",
            wrong_result("library/twice.sh"),
        ),
    ],
    setup="""
git lfs install --local
git lfs track '*.bin'
echo 'n * 2' > large.bin
git init -q ../library
(cd ../library; echo 'n=2; echo $((n * 2))' > twice.sh; echo /out/ > .gitignore; git add .; git commit -qm A)
git -c protocol.file.allow=always submodule -q add ../library
""",
    # git must then pass the file through LFS to see that it is unchanged.
    after_reset="touch -d 2001-01-01 large.bin",
)

# The slowest come first, so that the others fill the time beside them.
PROJECTS = [PYTHON, NODE_TESTS, GO, NODE_LINTERS, RUST, PNPM, C, NPM, BUN, TURBO, GIT]
