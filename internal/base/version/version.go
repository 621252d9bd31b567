// Package version tells which lento this is.
package version

import (
	"runtime/debug"
	"strings"
)

const module = "github.com/lento/lento"

// release is set by the linker in the programs of make dist.
var release string

// commit is set by the linker in the programs that make builds.
var commit string

// archived is replaced by git archive, and so in the source archives of a forge: see .gitattributes.
const archived = "$Format:%H$"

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

// WithCommit is [String], followed by the commit where the version does not name it already.
func WithCommit() string {
	const digits = 12 // as in Go's pseudo-versions
	version, hash := String(), commit
	if !strings.HasPrefix(archived, "$") {
		hash = archived
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" && hash == "" {
				hash = setting.Value
			}
		}
	}
	hash = hash[:min(len(hash), digits)]
	switch {
	case hash == "" && version == "devel":
		return "devel (the build recorded no commit; make records it)"
	case strings.Contains(version, hash):
		return version
	}
	return version + " (commit " + hash + ")"
}
