package store

import (
	"bufio"
	"context"
	"io"
)

// Feed is the bytes of a pipe, whose reading can be given up while it waits.
type Feed struct {
	*bufio.Reader
	out *io.PipeReader
	in  *io.PipeWriter
}

// NewFeed begins to read from open's reader. Opening, too, may wait.
func NewFeed(open func() (io.ReadCloser, error)) *Feed {
	out, in := io.Pipe()
	go func() {
		r, err := open()
		if err == nil {
			_, err = io.Copy(in, r)
			_ = r.Close()
		}
		in.CloseWithError(err)
	}()
	return &Feed{Reader: bufio.NewReader(out), out: out, in: in}
}

// Watch makes reads fail when the context ends, unless stop has been called.
func (f *Feed) Watch(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { f.in.CloseWithError(ctx.Err()) })
}

// Close ends the reading.
func (f *Feed) Close() error { return f.out.Close() }
