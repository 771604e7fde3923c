# `run` and `test` need only Rust, make, git and sh. The other targets install their tools; see docs/development.md.
.PHONY: run test test-portable lint dist bench stress test-tools test-agents test-shells test-release

LINUX = x86_64-unknown-linux-musl aarch64-unknown-linux-musl
MACOS = aarch64-apple-darwin x86_64-apple-darwin
TARGETS ?= $(if $(filter Darwin,$(shell uname -s)),$(MACOS),$(LINUX))
export ROUTINES_DEV_TOOLS ?= $(HOME)/.cache/routines-tools
BUILD = binary=$$(sh scripts/build.sh)
tools = folders=$$(sh scripts/dev-tools.sh $(1)) && export PATH="$$folders:$$PATH"

run:
	$(BUILD) && "$$binary" run

test:
	$(BUILD) && ROUTINES_TEST_BINARY="$$binary" cargo test --locked

# The code that macOS gets, as far as Linux can run it.
test-portable:
	RUSTFLAGS='--cfg portable' cargo test --locked --target-dir target/portable

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	rustup target add $(LINUX) $(MACOS)
	cargo clippy --locked --all-targets $(addprefix --target ,$(MACOS)) -- -D warnings
	cargo clippy --locked --release $(addprefix --target ,$(LINUX)) -- -D warnings
	$(call tools,lint) && shellcheck .ci/run $$(git ls-files '*.sh') && actionlint \
		&& ruff check --no-cache scripts && ruff format --no-cache --check scripts \
		&& for folder in scripts scripts/real_tools scripts/bench scripts/agents; do mypy --strict --cache-dir target/mypy $$folder/*.py || exit; done

dist:
	sh scripts/dist.sh $(TARGETS)

bench:
	$(BUILD) && $(call tools,bench) && sh scripts/bench/run.sh "$$binary" $(SECTIONS)

stress:
	$(BUILD) && python3 -B scripts/stress.py "$$binary" $(ROUNDS) && python3 -B scripts/stress_prompts.py "$$binary"

test-tools:
	$(BUILD) && $(call tools,tools) && PYTHONPATH=scripts python3 -B -m real_tools "$$binary" $(PROJECTS)

test-agents:
	$(BUILD) && sh scripts/agents/run.sh "$$binary"

test-shells:
	$(BUILD) && $(call tools,shells) && python3 -B scripts/check_shells.py "$$binary"

test-release: dist
	$(call tools,release) && SDKROOT="$$ROUTINES_DEV_TOOLS/macos-sdk" python3 -B scripts/check_release.py $(CHECKS)
