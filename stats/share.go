package stats

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/ndarray"
)

// Share says which rows one reading took, so that none is merged twice.
type Share struct {
	// Name is that of its first file, for messages.
	Name string `json:"name"`
	// Set is a digest of all the files that were named, of which this is shard Shard of Shards.
	Set    string `json:"set,omitempty"`
	Shard  int    `json:"shard"`
	Shards int    `json:"shards"`
	// Rows and Where are the options that selected rows.
	Rows   string  `json:"rows,omitempty"`
	Where  string  `json:"where,omitempty"`
	Pieces []Piece `json:"pieces,omitempty"`
}

// Piece is the rows that a share took from one file, or from one array of an archive.
type Piece struct {
	Name string `json:"name"`
	// File is a digest of the file's size and of bytes from all over it, and so the same for a copy. A pipe has none.
	File string `json:"file,omitempty"`
	// From and To are the part of the file, from 0 to 1, that was read.
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Runs holds the first rows, from 0, and the ends of the first few runs of rows and of the last, where they are known.
	Runs [][2]int `json:"runs,omitempty"`
	// Rows counts the complete rows, and Content is a checksum of their values and labels.
	Rows    int    `json:"rows"`
	Content string `json:"content"`
}

const mostRuns = 32

// values returns the part of Content that does not depend on the labels.
func (p *Piece) values() string { return p.Content[:min(len(p.Content), 16)] }

func (s Share) impossible() bool { return s.Shard < 1 || s.Shard > s.Shards }

func (s Share) String() string {
	if s.Shards == 1 {
		return s.Name
	}
	return fmt.Sprintf("shard %d/%d of %s", s.Shard, s.Shards, s.Name)
}

// files is a source that can say where its rows lie, as a [dataset.Set] does.
type files interface {
	Inputs() []dataset.Piece
	Pieces() []dataset.Piece
	Shard() (i, n int)
	Selection() (rows, where string)
}

// recordingSource is a source that records which rows it yields, with checksums, so that a merge can refuse rows
// that would count twice.
type recordingSource struct {
	dataset.Source
	seen  map[string]*tally
	order []string
}

type tally struct {
	Piece
	values [2]uint32 // by two polynomials, both of which processors compute at the speed of memory
	labels uint32
}

func newRecordingSource(src dataset.Source) *recordingSource { return &recordingSource{Source: src} }

// Rows passes on the source's estimate, if it has one.
func (w *recordingSource) Rows() int {
	if counted, ok := w.Source.(interface{ Rows() int }); ok {
		return counted.Rows()
	}
	return 0
}

func (w *recordingSource) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	w.seen, w.order = map[string]*tally{}, nil
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	var text []byte
	return w.Source.Scan(ctx, func(b dataset.Block) error {
		if b.Missing || b.Context {
			return visit(b)
		}
		t := w.seen[b.Name]
		if t == nil {
			t = &tally{Piece: Piece{Name: b.Name, To: 1}}
			w.seen[b.Name], w.order = t, append(w.order, b.Name)
		}
		text = text[:0]
		for _, label := range b.Labels {
			text = append(append(text, label...), 0)
		}
		raw := ndarray.Raw(b.Data[:b.Rows*w.Columns()])
		t.values = [2]uint32{crc32.Update(t.values[0], castagnoli, raw), crc32.Update(t.values[1], crc32.IEEETable, raw)}
		t.labels, t.Rows = crc32.Update(t.labels, castagnoli, text), t.Rows+b.Rows
		if n := len(t.Runs); n > 0 && t.Runs[n-1][1] == b.Offset {
			t.Runs[n-1][1] += b.Rows
		} else {
			t.Runs = append(t.Runs[:min(n, mostRuns-1)], [2]int{b.Offset, b.Offset + b.Rows})
		}
		return visit(b)
	})
}

// share describes the rows of the last scan.
func (w *recordingSource) share() (s Share, err error) {
	s = Share{Name: "the rows in memory", Shard: 1, Shards: 1}
	places := map[string]dataset.Piece{}
	if set, ok := w.Source.(files); ok {
		all, whole, glances := set.Inputs(), sha256.New(), map[string]string{}
		s.Shard, s.Shards = set.Shard()
		s.Rows, s.Where = set.Selection()
		for _, p := range set.Pieces() {
			places[p.Name] = p
		}
		for _, p := range all {
			if glances[p.Path] == "" {
				if glances[p.Path], err = fingerprint(p.Path, 2, 4<<10); err != nil {
					return s, err
				}
			}
			_, _ = fmt.Fprintln(whole, glances[p.Path], strings.TrimPrefix(p.Name, p.Path)) // a hash never fails
		}
		s.Name, s.Set = all[0].Name, short(whole)
		if len(all) > 1 {
			s.Name += fmt.Sprintf(" and %d more", len(all)-1)
		}
	}
	prints := map[string]string{}
	for _, name := range w.order {
		t, place := w.seen[name], places[name]
		t.Content = fmt.Sprintf("%08x%08x%08x", t.values[0], t.values[1], t.labels)
		if place.Path != "" {
			if prints[place.Path] == "" {
				if prints[place.Path], err = fingerprint(place.Path, 64, 16<<10); err != nil {
					return s, err
				}
			}
			t.File = prints[place.Path] + strings.TrimPrefix(name, place.Path)
		}
		if place.Name != "" {
			t.From, t.To = place.From, place.To
		}
		if !place.Numbered {
			t.Runs = nil
		}
		s.Pieces = append(s.Pieces, t.Piece)
	}
	return s, nil
}

// fingerprint digests a file's size, and so many evenly spaced samples of it. For a folder it takes its files' sizes, and
// the first bytes of about as many of them.
func fingerprint(path string, samples, bytes int64) (string, error) {
	h := sha256.New()
	if path == "" {
		return "", nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	} else if !info.IsDir() {
		err = sample(h, path, info, samples, bytes)
		return short(h), err
	}
	entries, err := os.ReadDir(path)
	for i, entry := range entries {
		if info, err := entry.Info(); err == nil {
			taken := int64(0)
			if int64(i)%(int64(len(entries))/samples+1) == 0 {
				taken = 1
			}
			_ = sample(h, filepath.Join(path, entry.Name()), info, taken, bytes) // one that cannot be read gave no row
		}
	}
	return short(h), err
}

func sample(h hash.Hash, path string, info os.FileInfo, samples, bytes int64) error {
	if !info.Mode().IsRegular() {
		return nil
	}
	_, _ = fmt.Fprintln(h, info.Size())
	if samples == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if info.Size() <= samples*bytes {
		samples, bytes = 1, info.Size()
	}
	for i := int64(0); i < samples && err == nil; i++ {
		_, err = io.Copy(h, io.NewSectionReader(file, i*(info.Size()-bytes)/max(1, samples-1), bytes))
	}
	return errors.Join(err, file.Close())
}

func short(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)[:12]) }
