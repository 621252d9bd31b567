//go:build (linux || darwin) && (amd64 || arm64) && !nohdf5

package hdf5

import "github.com/ebitengine/purego"

// openLibrary returns a function that finds the library's symbols.
func openLibrary(name string) (func(symbol string) (uintptr, error), error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL) // its plugins need its symbols
	return func(symbol string) (uintptr, error) { return purego.Dlsym(library, symbol) }, err
}
