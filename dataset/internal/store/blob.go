// Package store gives repeatable access to bytes, wherever they are: in a file, in part of one, compressed, or kept
// from a pipe. No file stays open between reads, so a data set may have any number of them.
package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"

	"github.com/lento/lento/internal/files/ndarray"
)

// Blob is a run of bytes that can be read any number of times.
type Blob struct {
	Size     int64 // -1 if only decompressing would tell
	Most     int64 // an upper bound of Size
	Seekable bool  // its streams have At
	Checked  bool  // Stream.Finish verifies a checksum
	open     func(ctx context.Context) (*Stream, error)
}

// Stream is one reading of a blob. Its reads fail once the context is done.
type Stream struct {
	io.Reader
	At    io.ReaderAt
	rest  io.Reader // reading this to its end verifies the checksum, if there is one
	meter *meter
	file  *os.File
}

// Open begins a reading.
func (b Blob) Open(ctx context.Context) (*Stream, error) { return b.open(ctx) }

// Close ends it.
func (s *Stream) Close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
	}
}

// Skip passes over the first n bytes of a new stream. Where it can do so without reading them, it gives up the checksum.
func (s *Stream) Skip(n int64) error {
	if s.At == nil || n == 0 {
		_, err := io.CopyN(io.Discard, s.Reader, n)
		return err
	}
	s.Reader, s.rest = io.NewSectionReader(s.At, n, math.MaxInt64-n), nil
	return nil
}

// Finish reads on to the checksum, if there is one, and verifies it.
func (s *Stream) Finish() error {
	if s.rest == nil {
		return nil
	}
	_, err := io.Copy(io.Discard, s.rest)
	return err
}

// Done returns the share of the underlying file that has been read.
func (s *Stream) Done() float64 {
	return min(float64(s.meter.read.Load())/float64(max(s.meter.size, 1)), 1)
}

// meter is at the bottom of every stream, where it counts bytes and watches the context.
type meter struct {
	ctx  context.Context
	at   io.ReaderAt
	size int64
	read atomic.Int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	m.read.Add(int64(len(p)))
	return m.at.ReadAt(p, offset)
}

func seekable(size int64, open func() (io.ReaderAt, *os.File, error)) Blob {
	return Blob{Size: size, Most: size, Seekable: true, open: func(ctx context.Context) (*Stream, error) {
		at, file, err := open()
		if err != nil {
			return nil, err
		}
		m := &meter{ctx: ctx, at: at, size: size}
		all := io.NewSectionReader(m, 0, size)
		return &Stream{Reader: all, At: all, meter: m, file: file}, nil
	}}
}

// Memory returns the blob of data.
func Memory(data []byte) Blob { return ReaderAt(bytes.NewReader(data), int64(len(data))) }

// ReaderAt returns the blob of the first size bytes of r.
func ReaderAt(r io.ReaderAt, size int64) Blob {
	return seekable(size, func() (io.ReaderAt, *os.File, error) { return r, nil, nil })
}

// derive returns a blob of the given size whose streams are b's, changed.
func (b Blob) derive(size int64, change func(s *Stream) error) Blob {
	derived := b
	derived.Size, derived.Most = size, size
	derived.open = func(ctx context.Context) (*Stream, error) {
		s, err := b.open(ctx)
		if err != nil {
			return nil, err
		}
		if err := change(s); err != nil {
			s.Close()
			return nil, Explain(err)
		}
		return s, nil
	}
	return derived
}

// Section returns part of b.
func (b Blob) Section(offset, size int64) Blob {
	return b.derive(size, func(s *Stream) (err error) {
		if b.Seekable {
			s.At = io.NewSectionReader(s.At, offset, size)
		}
		if b.Seekable && !b.Checked {
			s.Reader = io.NewSectionReader(s.At, 0, size)
			return nil
		}
		_, err = io.CopyN(io.Discard, s.Reader, offset)
		s.Reader = io.LimitReader(s.Reader, size)
		return err
	})
}

// Inflated returns b as a reader of the deflate family decompresses it. The size is -1 if it is unknown.
func Inflated[R io.Reader](b Blob, size int64, decompress func(io.Reader) (R, error)) Blob {
	inflated := b.derive(size, func(s *Stream) error {
		r, err := decompress(bufio.NewReaderSize(s.Reader, int(min(b.Most, 64<<10))))
		s.Reader, s.At = &limitedReader{r: r, left: ndarray.MaxBytes}, nil
		s.rest = s.Reader
		return err
	})
	inflated.Seekable, inflated.Checked = false, true
	if size < 0 {
		inflated.Most = min(b.Most*ndarray.MaxInflation, ndarray.MaxBytes)
	}
	return inflated
}

// limitedReader fails once it has read more than a number of bytes.
type limitedReader struct {
	r    io.Reader
	left int64
}

func (b *limitedReader) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	b.left -= int64(n)
	if b.left < 0 {
		return 0, fmt.Errorf("it decompresses to more than the limit of %d TiB", ndarray.MaxBytes>>40)
	}
	return n, err
}

// WithCRC returns b, with a checksum to verify.
func (b Blob) WithCRC(sum uint32) Blob {
	checked := b.derive(b.Size, func(s *Stream) error {
		s.Reader = &crcReader{r: s.Reader, want: sum}
		s.rest = s.Reader
		return nil
	})
	checked.Checked = true
	return checked
}

// crcReader fails at the end of its data if the checksum is not the wanted one.
type crcReader struct {
	r         io.Reader
	sum, want uint32
}

func (s *crcReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.sum = crc32.Update(s.sum, crc32.IEEETable, p[:n])
	if errors.Is(err, io.EOF) && s.sum != s.want {
		err = errors.New("the file is damaged: its checksum is wrong")
	}
	return n, err
}

// Head returns the first n bytes, or all if there are fewer.
func (b Blob) Head(ctx context.Context, n int) ([]byte, error) {
	s, err := b.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	head := bytes.NewBuffer(make([]byte, 0, min(int64(n), b.Most)+bytes.MinRead))
	_, err = head.ReadFrom(io.LimitReader(s, int64(n)))
	return head.Bytes(), Explain(err)
}

// Explain words an error of reading for a message that already names the file.
func Explain(err error) error {
	var path *fs.PathError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file is cut short")
	case errors.As(err, &path):
		return path.Err
	}
	return err
}
