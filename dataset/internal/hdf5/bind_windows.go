//go:build (amd64 || arm64) && !nohdf5

package hdf5

import "syscall"

// openLibrary returns a function that finds the library's symbols.
func openLibrary(name string) (func(symbol string) (uintptr, error), error) {
	library, err := syscall.LoadLibrary(name)
	return func(symbol string) (uintptr, error) { return syscall.GetProcAddress(library, symbol) }, err
}
