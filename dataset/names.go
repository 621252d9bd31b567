package dataset

import (
	"context"
	"os"

	"github.com/lento/lento/dataset/internal/store"
)

// SplitName divides a name such as file.npz:X_test into the path of the file and the name of the array, which may be empty.
func SplitName(name string) (path, array string) {
	path, array, _ = splitName(name)
	return path, array
}

// HasArray reports whether path is an archive that holds the named array. It reads no values, and never touches a pipe.
// A file that cannot be read holds nothing: [Open] says why.
func HasArray(ctx context.Context, path, array string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	defaults, err := parseOptions(Options{})
	if err != nil {
		return false
	}
	s := &Set{opt: defaults, drained: map[string]store.Blob{}}
	defer func() { _ = s.Close() }() // it was only read
	f, err := s.openFile(ctx, input{name: path, path: path}, false)
	if err != nil {
		return false
	}
	found, _, _ := lookup(ctx, f.variables, array)
	return found != nil
}

// LayoutOf returns how src reads its files, or nil if src does not say.
func LayoutOf(src Source) *Layout {
	if files, ok := src.(interface{ Layout() Layout }); ok {
		return new(files.Layout())
	}
	return nil
}
