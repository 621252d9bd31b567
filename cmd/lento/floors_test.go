package main

import (
	"cmp"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// floors is the table of packages in docs/internals/architecture.md, from the bottom. A package that is not named stands on the
// floor of the folder above it.
var floors = []string{
	"backend source option expansion dataset kernels internal/base internal/files internal/numerics",
	"cpu gpu",
	"moments stats decode model device task internal/fitting internal/test",
	"sfa sqfa heuristics inspect",
	"bench experiment report",
	".",
	"cmd",
}

// floorOf returns -1 for a package that has none.
func floorOf(pkg string) int {
	floor := slices.IndexFunc(floors, func(names string) bool { return slices.Contains(strings.Fields(names), pkg) })
	if floor < 0 && strings.Contains(pkg, "/") {
		return floorOf(path.Dir(pkg))
	}
	return floor
}

// The sources are parsed, and not listed by go, so that the files of every build tag count.
func TestNoPackageImportsFromAHigherFloor(t *testing.T) {
	const root, module = "../..", `"github.com/lento/lento`
	imports := 0
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == root {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "build" || base == "testdata" || base[0] == '.' || base[0] == '_') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(strings.TrimPrefix(filepath.ToSlash(name), root+"/"))
		if floorOf(pkg) < 0 {
			t.Errorf("%s is on no floor: add its package to this test", name)
			return nil
		}
		for _, spec := range file.Imports {
			if used, ours := strings.CutPrefix(strings.TrimSuffix(spec.Path.Value, `"`), module); ours {
				used = cmp.Or(strings.TrimPrefix(used, "/"), ".")
				imports++
				if floorOf(used) > floorOf(pkg) {
					t.Errorf("%s, on floor %d, imports %s from floor %d", name, floorOf(pkg), used, floorOf(used))
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("found %d imports: %v", imports, err)
	}
}

// A program that only gathers moments should not link the readers of Parquet and the other formats.
func TestMomentsImportsNoFileFormat(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../moments").Output()
	if err != nil || !strings.Contains(string(linked), "lento/source") || strings.Contains(string(linked), "lento/dataset") {
		t.Errorf("moments links %s (%v)", linked, err)
	}
}
