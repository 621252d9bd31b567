package hdf5

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

var (
	// busy is held during any use of the library, since most builds of it serve one thread at a time.
	busy sync.Mutex
	// reported collects the texts that the library passes to a callback.
	reported []string
)

// useDefault stands for the default wherever the library takes a list of properties or a stack of errors.
const useDefault = 0

// session is one use of an open file. Its first failure sticks. Calls after that are harmless, since the library
// refuses a negative id.
type session struct {
	file id
	ids  []id // to be closed
	err  error
}

// use opens a file, calls work, and closes whatever was opened.
func use(ctx context.Context, path string, work func(s *session)) error {
	if err := errors.Join(ctx.Err(), Load()); err != nil {
		return err
	}
	busy.Lock()
	defer busy.Unlock()
	// The library may keep its errors, and whether to print them, for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	h5.open()
	h5.EsetAuto(useDefault, 0, 0)

	const readOnly = 0
	s := new(session)
	defer s.closeAfter(0)
	s.file = s.keep(h5.Fopen(path, readOnly, useDefault))
	if s.err == nil {
		work(s)
	}
	return s.err
}

// keep notes a new id, or the failure to make it.
func (s *session) keep(made id) id {
	if made < 0 {
		s.check(-1)
	} else {
		s.ids = append(s.ids, made)
	}
	return made
}

// closeAfter closes all but the first n ids.
func (s *session) closeAfter(n int) {
	for _, open := range slices.Backward(s.ids[n:]) {
		h5.IdecRef(open)
	}
	s.ids = s.ids[:n]
}

// check notes the cause of a negative result.
func (s *session) check(result int32) int32 {
	if result >= 0 || s.err != nil {
		return max(result, 0)
	}
	const innermostFirst = 0
	reported = nil
	h5.Ewalk(useDefault, innermostFirst, h5.onError, 0)
	switch cause := append(reported, "no cause given")[0]; {
	case strings.Contains(cause, "unable to lock"), strings.Contains(cause, "already open for write"):
		s.err = fmt.Errorf("another program has the file open for writing, or it cannot be locked (%s); "+
			"close it there or, on a file system without locks, set HDF5_USE_FILE_LOCKING=FALSE", cause)
	default:
		s.err = fmt.Errorf("the HDF5 file is damaged or cut short (%s)", strings.Join(strings.Fields(cause), " "))
	}
	return 0
}

// goString copies a text that ends in a zero byte.
func goString(text *byte) string {
	n := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
