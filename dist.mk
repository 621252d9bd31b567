# Release archives in build/dist, with SHA256SUMS, and Python wheels beside them. docs/install.md describes them.
# VERSION is what git describe gives, unless it is set. To load libhdf5, the program is linked to the C library even without
# cgo, and a Linux wheel's tag names the newest glibc that it asks for.

VERSION ?= $(or $(shell git describe --tags --always --dirty 2>/dev/null),devel)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64

dist_root := build/dist
dist_name = lento_$(VERSION:v%=%)_$*
dist_dir = build/stage/$(dist_name)
# The manual links to these.
package_pages = $(filter-out build/%,$(wildcard */README.md internal/*/*/README.md))
# Only Linux on amd64 gets the GPU path, which needs cgo.
dist_env = GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) CGO_ENABLED=$(if $(filter linux_amd64,$*),1,0)
dist_flags = -trimpath -ldflags '-s -w $(commit_flag) -X github.com/lento/lento/internal/base/version.release=$(VERSION)'

.PHONY: dist dist-clean wheel wheel-clean

dist: $(addprefix archive-,$(PLATFORMS))
	cd $(dist_root) && sha256sum lento_* > SHA256SUMS

dist-clean:
	rm -rf $(dist_root)/lento_* $(dist_root)/SHA256SUMS

# The program holds the Go library and its modules, whose licences ask to go with it.
program-%:
	rm -rf $(dist_dir)
	mkdir -p $(dist_dir) $(dist_root)
	$(dist_env) $(GO) build $(dist_flags) -o $(dist_dir)/ ./cmd/lento
	{ echo "go $$($(GO) env GOROOT)"; $(dist_env) $(GO) list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' \
		./cmd/lento; } | sort -u | while read -r module dir; do \
		for file in "$$dir"/LICEN[CS]E* "$$dir"/COPYING* "$$dir"/NOTICE* "$$dir"/THIRD_PARTY_LICENSES/* "$$dir"/licenses/ftl.txt; do \
			if [ -f "$$file" ]; then printf '\n==== %s: %s\n\n' "$$module" "$${file##*/}"; cat "$$file"; fi; done; \
	done > $(dist_dir)/NOTICES

archive-%: program-% dist-clean
	cp -R --parents README.md LICENSE docs $(package_pages) $(dist_dir)
	cd $(dir $(dist_dir)) && $(if $(filter windows_%,$*),zip -qr ../dist/$(dist_name).zip,\
		tar --owner=0 --group=0 -czf ../dist/$(dist_name).tar.gz) $(dist_name)

WHEEL_PYTHON ?= python3

wheel: $(addprefix wheel-,$(PLATFORMS))

wheel-clean:
	rm -f $(dist_root)/*.whl

wheel-%: program-% wheel-clean
	$(dist_env) GO=$(GO) LENTO_VERSION=$(VERSION) $(WHEEL_PYTHON) python/build_backend.py $(dist_dir) $(dist_root)
