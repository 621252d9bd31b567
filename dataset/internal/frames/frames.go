// Package frames reads PNG and JPEG pictures as a table, with a row of grey values or of colours for each.
package frames

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"sync/atomic"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

const pngMagic, jpegMagic = "\x89PNG\r\n\x1a\n", "\xff\xd8\xff"

// Is reports whether head is the start of a picture.
func Is(head []byte) bool {
	return bytes.HasPrefix(head, []byte(pngMagic)) || bytes.HasPrefix(head, []byte(jpegMagic))
}

// Frame is a picture's file, or its part of a stream.
type Frame struct {
	Path string
	Blob store.Blob
}

// Table is a series of pictures of one size.
type Table struct {
	table.Info
	frames  []Frame
	colour  bool
	dropped atomic.Bool
}

// DroppedColour reports whether a picture with colour has been read as grey so far.
func (t *Table) DroppedColour() bool { return t.dropped.Load() }

// New takes the size from the first of frames. With colour, a row has red, green and blue for each pixel.
func New(ctx context.Context, name string, frames []Frame, colour bool) (*Table, error) {
	t := &Table{Info: table.Info{Name: name, Format: "pictures, as grey values", Rows: len(frames)}, frames: frames}
	size, _, err := frames[0].measure(ctx)
	if err != nil {
		return nil, err
	}
	t.Shape, t.Width = []int{size.Y, size.X}, size.Y*size.X
	channels := 1
	t.colour = colour
	if colour {
		channels = 3
		t.Format, t.Shape, t.Width = "pictures, as red, green and blue", append(t.Shape, channels), t.Width*channels
	}
	if t.Width > table.MaxColumns || t.Width < 1 {
		return nil, fmt.Errorf("a picture of %dx%d pixels is outside the limit of %d", size.Y, size.X,
			table.MaxColumns/channels)
	}
	return t, nil
}

// PipeRemedy is how to read the frames of a video.
const PipeRemedy = "pipe its frames in with: ffmpeg -i FILE -f image2pipe -c:v png - | lento ... -"

const bufferSize = 32 << 10

// read calls parse with the frame's bytes.
func (f Frame) read(ctx context.Context, buffer int, parse func(in *bufio.Reader) error) error {
	s, err := f.Blob.Open(ctx)
	if err == nil {
		defer s.Close()
		err = parse(bufio.NewReaderSize(s, int(min(int64(buffer), f.Blob.Most))))
	}
	if err != nil {
		return fmt.Errorf("the picture %s cannot be read: %w", f.Path, store.Explain(err))
	}
	return nil
}

// measure returns the size of the upright picture, and how it is stored. It comes before decode, which allocates
// whatever a header claims.
func (f Frame) measure(ctx context.Context) (size image.Point, o orientation, err error) {
	const headerSize = 4 << 10
	err = f.read(ctx, headerSize, func(in *bufio.Reader) error {
		var header bytes.Buffer
		configure := png.DecodeConfig
		if startsAsJPEG(in) {
			configure = jpeg.DecodeConfig
		}
		stored, err := configure(io.TeeReader(in, &header))
		if err != nil {
			return err
		}
		w := walker{in: bufio.NewReaderSize(io.MultiReader(&header, in), 64)} // decode reports any fault that it meets
		m := w.picture(false)
		if m.isAnimation {
			return errors.New("it is an animation; " + PipeRemedy)
		}
		size, o = m.orientation.size(stored), m.orientation
		return nil
	})
	return size, o, err
}

// decode returns the picture as it is stored. It does not use image.Decode, whose formats any import changes.
func (f Frame) decode(ctx context.Context) (picture image.Image, err error) {
	err = f.read(ctx, bufferSize, func(in *bufio.Reader) (err error) {
		if startsAsJPEG(in) {
			picture, err = jpeg.Decode(in)
		} else {
			picture, err = png.Decode(in)
		}
		return err
	})
	return picture, err
}

// Open implements table.Table.
func (t *Table) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	if req.Keys != nil {
		return nil, fmt.Errorf("%s: a pixel cannot serve as a label, sequence or time; name a file of them", t.Name)
	}
	return &reader{Table: t, ctx: ctx, req: req, next: req.From, pixels: make([]float64, t.Width)}, nil
}

type reader struct {
	*Table
	ctx    context.Context
	req    table.Request
	next   int
	pixels []float64
}

func (r *reader) Close() {}

func (r *reader) Read(c *table.Chunk) error {
	if r.next == r.Rows {
		return io.EOF
	}
	c.Reset(min(table.ChunkRows(r.Width), r.Rows-r.next), &r.req)
	for i := range c.Rows {
		if r.req.Wanted == nil || r.req.Wanted(r.next) {
			if err := r.load(r.frames[r.next]); err != nil {
				return err
			}
		}
		for k, j := range r.req.Numbers {
			c.Data[i*len(r.req.Numbers)+k] = r.pixels[j]
		}
		r.next++
	}
	c.Done = float64(r.next) / float64(r.Rows)
	return nil
}

func (r *reader) load(f Frame) error {
	size, turn, err := f.measure(r.ctx)
	if err != nil {
		return err
	}
	if size.Y != r.Shape[0] || size.X != r.Shape[1] {
		return fmt.Errorf("%s is %dx%d pixels, but %s is %dx%d", f.Path, size.Y, size.X, r.frames[0].Path,
			r.Shape[0], r.Shape[1])
	}
	picture, err := f.decode(r.ctx)
	if err != nil {
		return err
	}
	if r.colour {
		fillColour(r.pixels, picture, turn)
		return nil
	}
	if !r.dropped.Load() && hasColour(picture) {
		r.dropped.Store(true)
	}
	fillGrey(r.pixels, picture, turn)
	return nil
}
