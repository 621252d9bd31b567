//go:build !((linux || darwin || windows) && (amd64 || arm64)) || nohdf5

package hdf5

import "errors"

func bind(string) error { return errors.ErrUnsupported }
