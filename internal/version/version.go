// Package version tells which lento this is.
package version

import "runtime/debug"

const module = "github.com/lento/lento"

// String returns the version of lento that the Go tool recorded in this program, or "devel" if it recorded none.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
