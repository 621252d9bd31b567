package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

// PlainSize returns the size of the file if its rows can be found from any byte on, and otherwise 0.
func (t *Table) PlainSize() int64 {
	if !t.file.Seekable || t.encoding != (encoding{}) || t.multiline {
		return 0
	}
	return t.file.Size
}

// Count returns the number of rows, but no more than most. It does not parse them.
func (t *Table) Count(ctx context.Context, most int) (int, error) {
	opened, err := t.Open(ctx, table.Request{From: most})
	if err != nil {
		return 0, err
	}
	defer opened.Close()
	return opened.(*reader).row, nil //nolint:forcetypeassert // Open returns nothing else
}

// skip passes over the rows before the given one.
func (r *reader) skip(row int) error {
	for ; r.row < row; r.row++ {
		line, err := r.nextRow()
		if err != nil {
			return err
		}
		r.noteTotal(line)
		r.starts = false
	}
	return nil
}

// stretch follows the reading of table.Bytes. A row without values lies where the next row with values begins.
type stretch struct {
	table.Bytes
	next int64 // where the reader of the bytes after these begins
	past int   // rows taken after the end
	done bool
}

func (s *stretch) isDone() bool { return s != nil && s.done }

// take notes in c a row that begins at the given byte. It reports false if the row is one too many.
func (s *stretch) take(c *table.Chunk, at int64) bool {
	switch {
	case at < s.From:
		c.Before++
	case at >= s.To && s.past == s.After:
		s.done = true
	case at >= s.To:
		c.After, s.past = c.After+1, s.past+1
	}
	return !s.done
}

// isNearEnd reports whether the next reader would meet some of the given bytes, which begin among this one's.
func (s *stretch) isNearEnd(from, to int64) bool { return s != nil && from < s.To && to > s.next }

// seek prepares the reading of b.
func (r *reader) seek(b table.Bytes) (err error) {
	r.stretch = &stretch{Bytes: b, next: r.file.Size, done: b.From == b.To}
	for r.lines.number < r.firstLine-1 {
		if _, err := r.lines.next(); err != nil {
			return err
		}
	}
	data := r.lines.offset()
	start, err := r.lineBefore(b.From, b.Before, data)
	if err == nil && b.To < r.file.Size {
		r.stretch.next, err = r.lineBefore(b.To, b.Before, data)
	}
	if err != nil {
		return fmt.Errorf("near byte %d: %w", b.From, store.Explain(err))
	}
	if start > data && !b.Numbered {
		r.lines = &lines{r: io.NewSectionReader(r.stream.At, start, r.file.Size-start), buffer: r.lines.buffer,
			number: r.firstLine, read: start}
	}
	if b.Before == 0 {
		start = b.From
	}
	return r.skipTo(start)
}

// skipTo passes over the rows that begin before the given byte.
func (r *reader) skipTo(start int64) error {
	for ; ; r.row++ {
		line, err := r.nextRow()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case r.heldAt < start:
			r.noteTotal(line)
			r.starts = false
			continue
		case line == nil:
			r.emptyRows++
		default:
			r.held = line
		}
		return nil
	}
}

// lineBefore returns the start of a line with values, after which lie so many more before the given byte. If there is
// none, it returns data, where the data begins.
func (r *reader) lineBefore(end int64, rows int, data int64) (int64, error) {
	var rest []byte // the text from at on that has not been looked at
	whole := false  // rest ends where a line does
	for at, size := end, int64(sniffBytes); at > data; size = min(2*size, MaxLine) {
		more := make([]byte, min(size, at-data))
		at -= int64(len(more))
		if _, err := r.stream.At.ReadAt(more, at); err != nil {
			return 0, err
		}
		if rest = append(more, rest...); len(rest) > 2*MaxLine {
			return 0, fmt.Errorf("a line is longer than the limit of %d MiB", MaxLine>>20)
		}
		for i := bytes.LastIndexByte(rest, '\n'); i >= 0; i = bytes.LastIndexByte(rest, '\n') {
			line := trimLine(rest[i+1:])
			empty, _ := isEmpty(line, r.delimiter)
			if _, comment := commentText(line); whole && !empty && !comment && !r.isBreak(line) {
				rows--
				if rows < 0 {
					return at + int64(i) + 1, nil
				}
			}
			rest, whole = rest[:i], true
		}
	}
	return data, nil
}
