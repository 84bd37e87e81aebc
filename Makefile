# Every target does its own set-up. It needs Go, Node 20+, git and make.

ROOT_DEPS := node_modules/.package-lock.json
HOSTS := tests/e2e/node_modules/.package-lock.json
GO_DIRS := build examples hostabi tests types wasm
NODE_TEST := node --test --test-reporter=spec
# Each file starts both versions of opencode.
E2E := $(NODE_TEST) --test-concurrency=2
# The end-to-end tests of the main paths. The others take five times as long.
CORE := $(patsubst %,tests/parity/%.e2e.mjs,commands compatibility control lifecycle merging runs standby tui-v1 tui-v2 types worktrees)
# The packages with files that only the wasm build compiles.
WASM_ONLY := ./wasm/engine ./wasm/sandbox ./wasm/internal/guest ./wasm/internal/sandbox

.PHONY: dist demo test test-go test-node test-e2e test-core test-long test-report test-release lint lint-go lint-js format generate bench release clean
# The suites already use every core.
.NOTPARALLEL:

dist: $(ROOT_DEPS)
	go run ./build

demo: dist $(HOSTS)
	node tests/e2e/demo.mjs

test: test-go test-node test-core

test-go: dist
	go test -count=1 -timeout 30m ./...

# The host runs on Bun inside opencode and on Node in the weft command.
test-node: dist $(HOSTS)
	$(NODE_TEST) tests/host/*.test.mjs tests/tui/*.test.mjs
	node tests/host/bun.mjs

test-e2e: test-core test-long

test-core: dist $(HOSTS)
	$(E2E) $(CORE)

test-long: dist $(HOSTS)
	$(E2E) $(filter-out $(CORE),$(wildcard tests/parity/*.e2e.mjs))

# Needs chromium on the PATH, or in $CHROMIUM.
test-report: dist $(HOSTS)
	$(NODE_TEST) tests/report/*.test.mjs

test-release: dist $(HOSTS)
	$(NODE_TEST) tests/release/*.test.mjs

lint: lint-go lint-js

lint-go:
	@files=$$(gofmt -l $(GO_DIRS)) && test -z "$$files" || { echo "gofmt: $$files"; exit 1; }
	go vet ./...
	GOOS=wasip1 GOARCH=wasm go vet $(WASM_ONLY)
	go tool staticcheck ./...

# Biome cannot parse a workflow's top-level return, so weft checks those scripts.
lint-js: dist
	npx biome ci --error-on-warnings
	npx tsc
	node dist/cli.js check examples/*.js examples/gotest/*.js wasm/internal/catalog/bundled/*.js

format: $(ROOT_DEPS)
	gofmt -w $(GO_DIRS)
	npx biome check --write

generate:
	go generate ./hostabi ./build/abigen ./wasm/internal/tuigen ./wasm/internal/catalog

# ROWS picks some of the benchmarks: make bench ROWS="engine resume"
bench: dist $(HOSTS)
	node tests/bench/main.mjs $(ROWS)

release: dist
	go run ./build/release

clean:
	rm -rf dist release .cache

$(ROOT_DEPS): package-lock.json
	npm ci --ignore-scripts
	@touch $@

$(HOSTS): tests/e2e/package-lock.json
	cd tests/e2e && npm ci --ignore-scripts
	@touch $@
