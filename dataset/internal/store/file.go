package store

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// ErrChanged is the error for a file of which two readings might disagree.
var ErrChanged = errors.New("the file changed while it was being read")

// File returns the bytes that a regular file had when info was taken. Opening it after any change is an error.
func File(path string, info fs.FileInfo) Blob {
	return openChecked(path, info, func(now fs.FileInfo) bool { return looksSame(info, now) })
}

func looksSame(before, now fs.FileInfo) bool {
	return now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

func openChecked(path string, info fs.FileInfo, isIntact func(now fs.FileInfo) bool) Blob {
	return seekable(info.Size(), func() (io.ReaderAt, *os.File, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, Explain(err)
		}
		now, err := file.Stat()
		if err != nil || !isIntact(now) {
			_ = file.Close() // it was only read
			return nil, nil, ErrChanged
		}
		return file, file, nil
	})
}

// Snapshot stands for the bytes that a regular file had at one time.
type Snapshot struct {
	Path string
	info fs.FileInfo

	mayGrow bool
	ends    uint32 // the checksum of the first and last of those bytes, which tells a longer file from a new one
}

// NewSnapshot stands for the file as info describes it.
func NewSnapshot(path string, info fs.FileInfo) *Snapshot { return &Snapshot{Path: path, info: info} }

// Blob returns the bytes. Opening it is an error once the file has changed, unless it is longer, which HasChanged judges.
func (s *Snapshot) Blob() Blob {
	return openChecked(s.Path, s.info, func(now fs.FileInfo) bool { return looksSame(s.info, now) || now.Size() > s.info.Size() })
}

// AllowGrowth lets bytes be added to the end of the file, as they are to a log.
func (s *Snapshot) AllowGrowth() { s.mayGrow, s.ends = true, s.sumEnds() }

// HasChanged reports whether the bytes have changed. A file that has only been removed has not.
func (s *Snapshot) HasChanged() bool {
	now, err := os.Stat(s.Path)
	if err != nil || looksSame(s.info, now) {
		return false
	}
	return !s.mayGrow || now.Size() <= s.info.Size() || s.sumEnds() != s.ends
}

// sumEnds reports no failure, since any reading of the file meets it too.
func (s *Snapshot) sumEnds() (sum uint32) {
	const endBytes = 1 << 10
	file, err := os.Open(s.Path)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }() // it was only read
	size := s.info.Size()
	buffer := make([]byte, min(size, endBytes))
	for _, at := range []int64{0, size - int64(len(buffer))} {
		n, _ := file.ReadAt(buffer, at)
		sum = crc32.Update(sum, crc32.IEEETable, buffer[:n])
	}
	return sum
}
