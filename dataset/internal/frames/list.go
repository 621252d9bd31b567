package frames

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/natural"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/base/plural"
)

// HasEnding reports whether a file is named like a picture that can be read.
func HasEnding(name string) bool { return hasEnding(name, ".png .jpg .jpeg") }

func hasEnding(name, endings string) bool {
	return slices.Contains(strings.Fields(endings), strings.ToLower(filepath.Ext(name)))
}

// otherEndings are those of pictures that cannot be read.
const otherEndings = ".bmp .tif .tiff .gif .webp .heic .heif .avif .jxl .jp2 .pbm .pgm .ppm .pnm .tga .exr .dcm .dng"

// Folder is the pictures of a folder.
type Folder struct {
	// Frames are in natural order, in which frame2 comes before frame10.
	Frames []Frame
	// Skipped names the pictures of other types.
	Skipped []string
}

// Warning says which pictures were skipped, if any were.
func (f Folder) Warning() string {
	if f.Skipped == nil {
		return ""
	}
	return fmt.Sprintf("skipped %s of another type than PNG or JPEG, such as %s; convert such files to PNG",
		plural.Count(len(f.Skipped), "picture"), f.Skipped[0])
}

// List finds the pictures of a folder.
func List(ctx context.Context, folder string) (f Folder, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return f, store.Explain(err)
	}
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
		switch {
		case err != nil:
			return f, fmt.Errorf("%s: %w", entry.Name(), store.Explain(err))
		case Is(head), HasEnding(path): // to skip a damaged frame would bridge a gap
			f.Frames = append(f.Frames, Frame{path, store.File(path, info)})
		case hasEnding(path, otherEndings):
			f.Skipped = append(f.Skipped, entry.Name())
		}
	}
	natural.Sort(f.Frames, func(frame Frame) string { return filepath.Base(frame.Path) })
	switch {
	case f.Frames != nil:
		return f, nil
	case f.Skipped != nil:
		return f, errors.New(f.Warning())
	}
	return f, errors.New("the folder holds no PNG or JPEG pictures and no Parquet files; name other data by its files")
}

// Split returns the pictures that follow one another in a seekable file, as ffmpeg pipes them. Most files hold one.
func Split(ctx context.Context, name string, file store.Blob) (frames []Frame, err error) {
	stream, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	w := &walker{in: bufio.NewReaderSize(stream, int(min(bufferSize, file.Size)))}
	for {
		start := w.at
		m := w.picture(true)
		if w.err != nil && !errors.Is(w.err, io.EOF) && !errors.Is(w.err, io.ErrUnexpectedEOF) {
			return nil, store.Explain(w.err)
		}
		head, _ := w.in.Peek(len(pngMagic)) // a shorter one is no picture
		if frames == nil && (w.err != nil || m.hasAttachments || !Is(head)) {
			return []Frame{{name, file}}, nil // decoding it will find any fault
		}
		if w.err != nil || len(head) > 0 && !Is(head) {
			return nil, fmt.Errorf("the stream of pictures is damaged or cut short at about frame %d", len(frames)+1)
		}
		frames = append(frames, Frame{fmt.Sprintf("%s, frame %d", name, len(frames)+1), file.Section(start, w.at-start)})
		if len(head) == 0 {
			return frames, nil
		}
	}
}
