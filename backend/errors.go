package backend

import "errors"

// ErrMemory is wrapped by the error for a job that does not fit in a backend's memory, whether a method foresaw that or an
// allocation failed.
var ErrMemory = errors.New("out of memory")
