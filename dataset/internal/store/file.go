package store

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"sync"
)

// ErrChanged is the error for a file of which two readings might disagree.
var ErrChanged = errors.New("the file changed while it was being read")

// File returns the bytes that a regular file had when info was taken. Opening it after any change is an error.
func File(path string, info fs.FileInfo) Blob {
	return openChecked(path, info, func(_ *os.File, now fs.FileInfo) bool { return looksSame(info, now) })
}

func looksSame(before, now fs.FileInfo) bool {
	return now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

func openChecked(path string, info fs.FileInfo, isIntact func(file *os.File, now fs.FileInfo) bool) Blob {
	return seekable(info.Size(), func() (io.ReaderAt, *os.File, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, Explain(err)
		}
		now, err := file.Stat()
		if err != nil || !isIntact(file, now) {
			_ = file.Close() // it was only read
			return nil, nil, ErrChanged
		}
		return file, file, nil
	})
}

// Snapshot stands for the bytes that a regular file had at one time. The file may grow afterwards, as a log does.
type Snapshot struct {
	Path string
	info fs.FileInfo

	once sync.Once
	ends uint32 // the checksum of the first and last of those bytes, which tells a longer file from a new one
}

// NewSnapshot stands for the file as info describes it.
func NewSnapshot(path string, info fs.FileInfo) *Snapshot { return &Snapshot{Path: path, info: info} }

// Blob returns the bytes. Opening it is an error once they have changed.
func (s *Snapshot) Blob() Blob { return openChecked(s.Path, s.info, s.isIntact) }

// HasChanged reports whether the bytes have changed. A file that has only been removed has not.
func (s *Snapshot) HasChanged() bool {
	now, err := os.Stat(s.Path)
	if err != nil || s.isUntouched(now) {
		return false
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	return !s.isIntact(file, now)
}

func (s *Snapshot) isUntouched(now fs.FileInfo) bool {
	return looksSame(s.info, now) && os.SameFile(s.info, now)
}

func (s *Snapshot) isIntact(file *os.File, now fs.FileInfo) bool {
	s.once.Do(func() { s.ends = s.sumEnds(file) })
	if s.isUntouched(now) {
		return true
	}
	// Some network file systems give the same file a new identity, so that alone is no change.
	return (now.Size() > s.info.Size() || looksSame(s.info, now)) && s.sumEnds(file) == s.ends
}

func (s *Snapshot) sumEnds(file *os.File) (sum uint32) {
	const endBytes = 1 << 10
	size := s.info.Size()
	buffer := make([]byte, min(size, endBytes))
	for _, at := range []int64{0, size - int64(len(buffer))} {
		n, _ := file.ReadAt(buffer, at) // a failure changes the sum, or else fails the reading that follows
		sum = crc32.Update(sum, crc32.IEEETable, buffer[:n])
	}
	return sum
}
