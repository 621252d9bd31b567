// Package version tells which lento this is.
package version

import "runtime/debug"

const module = "github.com/lento/lento"

// release is set by the linker in the programs of make dist.
var release string

// String returns the release, or the version of lento that the Go tool recorded in this program, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
