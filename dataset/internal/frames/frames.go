// Package frames reads PNG and JPEG pictures as a table, with a row of grey values or of colours for each.
package frames

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

const pngMagic, jpegMagic = "\x89PNG\r\n\x1a\n", "\xff\xd8\xff"

// Is reports whether head is the start of a picture.
func Is(head []byte) bool {
	return bytes.HasPrefix(head, []byte(pngMagic)) || bytes.HasPrefix(head, []byte(jpegMagic))
}

// HasEnding reports whether a file is named like a picture.
func HasEnding(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(name)))
}

// Frame is a picture's file.
type Frame struct {
	Path string
	Blob store.Blob
}

// List returns the pictures of a folder in natural order, in which frame2 comes before frame10.
func List(ctx context.Context, folder string) ([]Frame, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, store.Explain(err)
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return compareNatural(a.Name(), b.Name()) })
	var frames []Frame
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		if err == nil && !info.Mode().IsRegular() {
			continue
		}
		var head []byte
		if err == nil && !HasEnding(path) {
			head, err = store.File(path, info).Head(ctx, len(pngMagic))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), store.Explain(err))
		}
		// A file that is only named like a picture is kept too: to skip a damaged frame would bridge a gap.
		if Is(head) || HasEnding(path) {
			frames = append(frames, Frame{path, store.File(path, info)})
		}
	}
	if frames == nil {
		return nil, errors.New("the folder holds no PNG or JPEG pictures; name other data by its files")
	}
	return frames, nil
}

func compareNatural(a, b string) int {
	for a, b = strings.ToLower(a), strings.ToLower(b); a != "" && b != ""; {
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		order := cmp.Compare(a[0], b[0])
		if restA == a || restB == b {
			restA, restB = a[1:], b[1:]
		} else {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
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
	size, err := decode(ctx, frames[0], png.DecodeConfig, jpeg.DecodeConfig)
	if err != nil {
		return nil, err
	}
	t.Shape, t.Width = []int{size.Height, size.Width}, size.Height*size.Width
	channels := 1
	if t.colour = colour; colour {
		channels = 3
		t.Format, t.Shape, t.Width = "pictures, as red, green and blue", append(t.Shape, channels), t.Width*channels
	}
	if t.Width > table.MaxColumns || t.Width < 1 {
		return nil, fmt.Errorf("a picture of %dx%d pixels is outside the limit of %d", size.Height, size.Width,
			table.MaxColumns/channels)
	}
	return t, nil
}

// decode applies the function for the frame's format. It does not use image.Decode, whose formats any import changes.
func decode[T any](ctx context.Context, f Frame, asPNG, asJPEG func(io.Reader) (T, error)) (result T, err error) {
	s, err := f.Blob.Open(ctx)
	if err == nil {
		defer s.Close()
		r, read := bufio.NewReaderSize(s, 32<<10), asPNG
		if head, _ := r.Peek(len(jpegMagic)); string(head) == jpegMagic {
			read = asJPEG
		}
		result, err = read(r)
	}
	if err != nil {
		err = fmt.Errorf("the picture %s cannot be read: %w", f.Path, store.Explain(err))
	}
	return result, err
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
	// The size is checked first, since decoding allocates whatever a header claims.
	size, err := decode(r.ctx, f, png.DecodeConfig, jpeg.DecodeConfig)
	if err != nil {
		return err
	}
	if size.Height != r.Shape[0] || size.Width != r.Shape[1] {
		return fmt.Errorf("%s is %dx%d pixels, but %s is %dx%d", f.Path, size.Height, size.Width, r.frames[0].Path,
			r.Shape[0], r.Shape[1])
	}
	picture, err := decode(r.ctx, f, png.Decode, jpeg.Decode)
	if err != nil {
		return err
	}
	if r.colour {
		fillColour(r.pixels, picture)
		return nil
	}
	if !r.dropped.Load() && hasColour(picture) {
		r.dropped.Store(true)
	}
	fillGrey(r.pixels, picture)
	return nil
}
