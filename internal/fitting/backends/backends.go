// Package backends holds the rule that a nil backend is the CPU, and the steps with which every method starts its work.
package backends

import (
	"errors"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
)

// OrCPU returns b or, if that is nil, a new CPU backend. The caller defers done with the address of its own error.
// done closes a backend that was made here, and leaves the caller's own open.
func OrCPU(b backend.Backend) (_ backend.Backend, done func(err *error)) {
	if b != nil {
		return b, func(*error) {}
	}
	b = cpu.New(cpu.Options{})
	return b, func(err *error) {
		if errClose := b.Close(); errClose != nil {
			*err = errors.Join(*err, errClose)
		}
	}
}

// Setup says where a method works.
type Setup struct {
	// Backend is the CPU by default. Extra backends share the work with it.
	Backend backend.Backend
	Extra   []backend.Backend
	// CheckMemory, if set, refuses a backend that cannot hold the work.
	CheckMemory func(backend.Backend) error
}

// Run checks the memory of every backend, and runs work in a scope on the first. If it fails, the result is the zero value.
func Run[T any](setup Setup, work func(*backend.Scope) (T, error)) (result T, err error) {
	var none T
	b, done := OrCPU(setup.Backend)
	defer done(&err)
	if setup.CheckMemory != nil {
		for _, each := range append([]backend.Backend{b}, setup.Extra...) {
			if err := setup.CheckMemory(each); err != nil {
				return none, err
			}
		}
	}
	s := backend.NewScope(b)
	defer s.Release()
	if result, err = work(s); err != nil {
		return none, err
	}
	return result, nil
}
