package npz

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
)

// Reader reads members of an archive whole, and verifies their checksums.
type Reader struct {
	path    string
	file    *os.File
	members []*zip.File
}

// Open opens an archive.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, file: file}
	info, err := file.Stat()
	if err == nil {
		r.members, err = Members(file, info.Size())
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Members lists an archive, having checked that it can hold what its members claim to.
func Members(r io.ReaderAt, size int64) ([]*zip.File, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("it is not an .npz archive, or it is damaged or cut short (%w)", err)
	}
	for _, m := range archive.File {
		most := m.CompressedSize64
		switch m.Method {
		case zip.Store:
		case zip.Deflate:
			most *= ndarray.MaxInflation
		default:
			return nil, fmt.Errorf("member %q is compressed in a way that NumPy does not write", m.Name)
		}
		if m.CompressedSize64 > uint64(size) || m.UncompressedSize64 > most {
			return nil, fmt.Errorf("the archive is damaged: member %q claims more bytes than it holds", m.Name)
		}
	}
	return archive.File, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Names lists the members as NumPy does: arrays without their .npy.
func (r *Reader) Names() []string {
	names := make([]string, len(r.members))
	for i, m := range r.members {
		names[i] = strings.TrimSuffix(m.Name, ".npy")
	}
	return names
}

// Floats returns an array of numbers of any type, in C order. If there is none of that name, the error is an
// fs.ErrNotExist.
func (r *Reader) Floats(name string) (shape []int, data []float64, err error) {
	err = r.read(name+".npy", func(body io.Reader, size int64) error {
		h, start, err := npy.ReadHeader(body)
		if err != nil {
			return err
		}
		if h.Type.IsText() {
			return errors.New("it holds text, not numbers")
		}
		if err := h.Fills(size - start); err != nil {
			return err
		}
		shape, data = h.Shape, make([]float64, h.Len())
		if err := h.Type.Read(data, body); err != nil {
			return err
		}
		if h.Fortran {
			data = fromFortran(shape, data)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return shape, data, nil
}

func fromFortran(shape []int, data []float64) []float64 {
	out := make([]float64, len(data))
	for from, v := range data {
		to := 0
		for _, extent := range shape {
			to, from = to*extent+from%extent, from/extent
		}
		out[to] = v
	}
	return out
}

// Bytes returns a member as it is. If there is none of that name, the error is an fs.ErrNotExist.
func (r *Reader) Bytes(name string) (data []byte, err error) {
	err = r.read(name, func(body io.Reader, _ int64) (err error) {
		data, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (r *Reader) read(name string, decode func(body io.Reader, size int64) error) error {
	for _, m := range r.members {
		if m.Name != name {
			continue
		}
		body, err := m.Open()
		if err == nil {
			err = decode(body, int64(m.UncompressedSize64))
			if err == nil {
				_, err = io.Copy(io.Discard, body) // the checksum is verified at the end
			}
			_ = body.Close()
		}
		if err != nil {
			return fmt.Errorf("%s: member %s is damaged: %w", r.path, name, err)
		}
		return nil
	}
	return fmt.Errorf("%s: member %s: %w", r.path, name, fs.ErrNotExist)
}
