package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// spoolMemory is how much a spool keeps in memory before it turns to a temporary file.
const spoolMemory = 64 << 20

// Spool keeps bytes that could be read only once, or only in order. The zero value is ready.
type Spool struct {
	mu     sync.Mutex
	memory int      // bytes kept in memory
	file   *os.File // one for everything, to stay within the limit of open files
	size   int64
	named  []string // the files of Named
}

// Keep returns a seekable blob of what fill writes.
func (s *Spool) Keep(fill func(w io.Writer) error) (Blob, error) { return s.keep(-1, fill) }

// keep is told how many bytes to expect, or -1. It then need not grow a buffer, whose garbage is several times its size.
func (s *Spool) keep(size int64, fill func(w io.Writer) error) (Blob, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &spoolWriter{spool: s, start: s.size, room: spoolMemory - s.memory}
	if size > int64(w.room) {
		w.room = 0
	} else if size > 0 {
		w.held = make([]byte, 0, size)
	}
	if err := fill(w); err != nil {
		return Blob{}, err
	}
	if s.size == w.start {
		s.memory += len(w.held)
		return Memory(w.held), nil
	}
	section := io.NewSectionReader(s.file, w.start, s.size-w.start)
	return seekable(section.Size(), func() (io.ReaderAt, *os.File, error) { return section, nil, nil }), nil
}

type spoolWriter struct {
	spool *Spool
	start int64
	room  int // in memory
	held  []byte
}

func (w *spoolWriter) Write(p []byte) (int, error) {
	s := w.spool
	if s.size == w.start && len(w.held)+len(p) <= w.room {
		if need := len(w.held) + len(p); need > cap(w.held) {
			w.held = append(make([]byte, 0, min(max(need, 2*cap(w.held)), w.room)), w.held...) // append grows by a quarter
		}
		w.held = append(w.held, p...)
		return len(p), nil
	}
	for _, part := range [][]byte{w.held, p} {
		if err := s.append(part); err != nil {
			return 0, cannotKeep(err)
		}
	}
	w.held = nil
	return len(p), nil
}

func cannotKeep(err error) error {
	return fmt.Errorf("cannot keep a copy in %s (%w); set TMPDIR to another folder", os.TempDir(), Explain(err))
}

func (s *Spool) append(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "lento-*.tmp"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses, and Close tries again
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	return err
}

// Seekable returns b, or a copy if b cannot be read out of order. Any checksum has then been verified.
func (s *Spool) Seekable(ctx context.Context, b Blob) (Blob, error) {
	if b.Seekable && !b.Checked {
		return b, nil
	}
	stream, err := b.Open(ctx)
	if err != nil {
		return b, err
	}
	defer stream.Close()
	if b.Seekable {
		b.Checked = false
		return b, Explain(stream.Finish())
	}
	kept, err := s.keep(b.Size, func(w io.Writer) error {
		if _, err := io.Copy(w, stream); err != nil {
			return err
		}
		return stream.Finish()
	})
	if err == nil && kept.Size < b.Size {
		err = io.ErrUnexpectedEOF
	}
	return kept, Explain(err)
}

// Named copies b to a file of its own and returns the path, for a library that reads nothing but files.
func (s *Spool) Named(ctx context.Context, b Blob) (string, error) {
	stream, err := b.Open(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	file, err := os.CreateTemp("", "lento-*.tmp")
	if err != nil {
		return "", cannotKeep(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named = append(s.named, file.Name())
	_, err = io.Copy(file, stream)
	err = cmp.Or(err, file.Close())
	if errors.As(err, new(*fs.PathError)) {
		return "", cannotKeep(err)
	}
	return file.Name(), Explain(err)
}

// Drain keeps all that open's reader gives. It returns when the context ends, even if a pipe keeps it waiting.
func (s *Spool) Drain(ctx context.Context, open func() (io.ReadCloser, error)) (Blob, error) {
	feed := NewFeed(open)
	defer feed.Watch(ctx)()
	defer func() { _ = feed.Close() }()
	kept, err := s.Keep(func(w io.Writer) error {
		_, err := io.Copy(w, feed)
		return err
	})
	return kept, Explain(err)
}

// Close frees what was kept.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.named {
		_ = os.Remove(path)
	}
	s.named = nil
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	s.file = nil
	return err
}
