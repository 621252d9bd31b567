GO ?= go

.PHONY: all test lint asm check-asm clean

all: build/lento

include gpu.mk

.PHONY: build/lento
build/lento:
	$(GO_ENV) $(GO) build -tags "$(GO_TAGS)" -trimpath -o $@ ./cmd/lento

test:
	$(GO) test ./...

clean:
	rm -rf build
