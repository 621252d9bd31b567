//go:build !(linux && amd64 && cgo)

package emulator

const supported = false

func preload(string) error { return ErrUnavailable }

func exclusively(string, func() error) error { return ErrUnavailable }
