// Package envelope reads and writes what model files and statistics files have in common: a .npz archive whose member
// meta.json states the format version and the kind, and describes the arrays.
package envelope

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/internal/files/safefile"
)

const metaName = "meta.json"

// Format is one family of files.
type Format struct {
	// Version is the highest format version that this lento reads.
	Version int
	// Indent is that of meta.json.
	Indent string
	// ErrOther is wrapped by the error for a file of another family, and Advice is appended if it has no meta.json.
	ErrOther error
	Advice   string
	// IsOtherKind, if set, reports whether a kind belongs to another family.
	IsOtherKind func(kind string) bool
	// Damaged returns the error for a file of this family whose content is wrong.
	Damaged func(path string, cause error) error
}

// Save writes a file, whole or not at all. meta becomes meta.json, and writeArrays adds the other members. The writer keeps
// its first error, so writeArrays need not check any.
func (f Format) Save(path string, meta any, writeArrays func(*npz.Writer)) error {
	text, err := json.MarshalIndent(meta, "", f.Indent)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	file, err := safefile.Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	w := npz.NewWriter(file)
	_ = w.Bytes(metaName, append(text, '\n')) // Close returns any error
	writeArrays(w)
	if err := w.Close(); err != nil {
		return err
	}
	return file.Commit()
}

// Open opens a file, and decodes its meta.json into the struct that meta points to. The caller closes the reader.
func (f Format) Open(path string, meta any) (*npz.Reader, error) {
	r, err := npz.Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s is %w, or is damaged: it cannot be read as a .npz archive", path, f.ErrOther)
	}
	if err := f.readMeta(r, path, meta); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Is reports whether a file is of any family, whatever its version and however damaged its contents.
func Is(path string) bool {
	r, err := npz.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = r.Close() }() // it was only read
	_, err = r.Bytes(metaName)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f Format) readMeta(r *npz.Reader, path string, meta any) error {
	text, err := r.Bytes(metaName)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is %w: it has no %s%s", path, f.ErrOther, metaName, f.Advice)
	}
	// The head is read first, since a newer version may have changed the other keys.
	var head struct {
		FormatVersion int    `json:"format_version"`
		Kind          string `json:"kind"`
	}
	if err == nil {
		err = json.Unmarshal(text, &head)
	}
	switch {
	case head.Kind != "" && f.IsOtherKind != nil && f.IsOtherKind(head.Kind):
		return fmt.Errorf("%s is %w: it holds a model of kind %q", path, f.ErrOther, head.Kind)
	case head.FormatVersion > f.Version:
		return fmt.Errorf("%s has format version %d, and this lento reads up to version %d: use a newer lento",
			path, head.FormatVersion, f.Version)
	case err != nil:
	case head.FormatVersion < 1:
		err = errors.New("it has no format version")
	default:
		err = json.Unmarshal(text, meta)
	}
	if err != nil {
		return f.Damaged(path, err)
	}
	return nil
}
