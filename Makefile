BIN := node_modules/.bin
INSTALLED := node_modules/.package-lock.json

.PHONY: build generate check-generated test e2e demo lint format bench snapshot release

$(INSTALLED): package-lock.json
	npm ci --ignore-scripts
	@touch $@

build: $(INSTALLED)
	node scripts/build.ts --declarations

# The compiler is built alone first, because every other bundle imports what it generates.
generate: $(INSTALLED)
	node scripts/build.ts --compiler-only
	node dist/ag.js generate
	$(MAKE) --no-print-directory build

check-generated: build
	node dist/ag.js generate --check

test: build
	$(BIN)/vitest run --project unit

# Needs root. `make e2e ONLY=proxy` runs the files in test/e2e whose names contain that.
e2e: build
	node test/e2e/run.ts $(ONLY)

# Needs root. Follows docs/getting-started.md on a private cluster, against a fake GitHub.
demo: build
	node -e 'import("./test/testbed/tools.ts").then((t) => t.TOOL_NAMES.forEach(t.findTool))'
	test/testbed/node/isolate.sh node test/demo/main.ts

lint: $(INSTALLED)
	$(BIN)/biome ci
	$(BIN)/tsc
	$(BIN)/oxlint

format: $(INSTALLED)
	$(BIN)/biome check --write

# `make bench ONLY="generate dry-run"` runs some of the files in test/bench.
bench: build
	node test/bench/run.ts $(ONLY)

# Refreshes codegen/kubernetes/snapshot from a real API server.
snapshot: $(INSTALLED)
	node scripts/snapshot.ts

# Rehearses a release offline, into release/. Needs busybox-static for the image.
release: build
	node test/release/rehearse.ts release
