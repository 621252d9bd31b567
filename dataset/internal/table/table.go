// Package table is what every file format is reduced to: numbered columns, read in chunks of rows.
package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// MaxColumns is the most columns that a table may have.
const MaxColumns = 1 << 24

// The values of Info.Precision.
const (
	Float16Digits = 11
	Float32Digits = 24
)

// Table is a matrix or a table in a file. It holds no open file; its readers do.
type Table interface {
	Describe() *Info
	Open(ctx context.Context, req Request) (Reader, error)
}

// Info is what is known of a table before it is read.
type Info struct {
	Name   string // for messages
	Format string // a few words for a summary
	Width  int
	Rows   int // 0 if unknown
	// Columns is nil for an array, whose columns are all numbers and have no names.
	Columns []Column
	Named   bool  // the columns have names
	Shape   []int // of a row, if it has several axes
	Steps   int   // rows of each trial, if the table consists of trials
	// Precision is the number of binary digits of the stored numbers, if they are floats with fewer than a float64 has.
	Precision int
	// OtherHeaders holds the other lines above the data that have a cell for each column. A model of an earlier release
	// may have its names from one of them.
	OtherHeaders [][]string
	Notes        []string
	// Warnings are guesses that a user should check.
	Warnings []string
}

// Describe returns i, so that a table need only embed its Info.
func (i *Info) Describe() *Info { return i }

// Kind is what a column holds.
type Kind uint8

// The kinds of column.
const (
	Number  Kind = iota
	Counter      // numbers that count rows or tell the time
	Date         // a calendar date, with or without a time of day
	Clock        // a time of day
	Text
	Empty
)

// Column describes a column by the table's first rows.
type Column struct {
	Name string
	Kind Kind
	// Blank is set if those rows hold nothing, or one word over and over: numbers might yet follow.
	Blank bool
	// Periodic is set if the file says that the column is an angle, or wraps around like one.
	Periodic bool
	// Precision is the column's own [Info.Precision], in a format whose columns have types.
	Precision int

	isOnlyNamed bool // it is a Counter by its name, and its values do not rise
}

// Column returns column j, counted from 0.
func (i *Info) Column(j int) Column {
	if i.Columns == nil {
		return Column{}
	}
	return i.Columns[j]
}

// PrecisionOf returns the precision that the given columns share, or 0.
func (i *Info) PrecisionOf(columns []int) int {
	if i.Precision > 0 || len(columns) == 0 {
		return i.Precision
	}
	shared := i.Column(columns[0]).Precision
	if shared == 0 || slices.ContainsFunc(columns, func(j int) bool { return i.Column(j).Precision != shared }) {
		return 0
	}
	return shared
}

// Title names column j for a message.
func (i *Info) Title(j int) string {
	if name := i.Column(j).Name; name != "" {
		return fmt.Sprintf("column %d (%s)", j+1, Quote(name))
	}
	return fmt.Sprintf("column %d", j+1)
}

// Quote makes a user's text fit for a message of one line.
func Quote(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "..."
	}
	return strconv.Quote(text)
}

// Request says what to read. Columns are counted from 0.
type Request struct {
	Numbers []int // the columns of Chunk.Data, without repeats
	Keys    []int // the columns of Chunk.Keys
	// Sampled is how many of the last Keys are needed only in the rows for which IsSampled holds.
	Sampled int
	// Surplus is set if cells beyond a text table's last column are no error.
	Surplus bool
	// Watch lists blank columns that were left out unasked. A number in one is an error.
	Watch []int
	// Wanted, if set, tells whether a row, counted from 0, is of use. A fault in another row is no error.
	Wanted func(row int) bool
	// From is the first row to read. Those before it are passed over, unread if the format allows.
	From int
	// Partial is set if the reading may stop early, so that nothing else should be read for the sake of a checksum.
	Partial bool
	// Bytes, in place of From and Wanted, asks for part of a plain text.
	Bytes *Bytes
}

// HeadRows is the number of rows at the start of a table that a sample holds in full.
const HeadRows = 1024

// IsSampled reports whether a row, counted from 0, belongs to a sample that is too small to cost any time.
func IsSampled(row int) bool { return row < HeadRows || row%64 == 0 }

// Bytes stands for the rows that begin from one byte of a file up to another, and at least so many around them.
type Bytes struct {
	From, To      int64
	Before, After int
	// Numbered has the lines before them counted, which takes time. Otherwise lines and rows get wrong numbers.
	Numbered bool
}

// Reader reads a table once.
type Reader interface {
	// Read fills c with at least one row, reusing its memory, or returns io.EOF. Its errors say where they arose.
	Read(c *Chunk) error
	Close()
}

// Chunk is some consecutive rows.
type Chunk struct {
	Rows int
	Data []float64  // Rows x len(Request.Numbers), NaN where a value is missing
	Keys [][]string // a column of text for each of Request.Keys, "" where a value is missing
	// Lines holds each row's line in a text file, and is empty for other formats.
	Lines []int
	// Starts lists the rows with which the file itself begins a new sequence.
	Starts []int
	// Faults, for a live stream alone, holds why each row could not be read, or nil. Such a row has no values.
	Faults []error
	Done   float64 // the share of the table that has been read
	// Before and After count the rows at its two ends that lie outside Request.Bytes.
	Before, After int
}

// Reset makes room for so many rows of what req asks for.
func (c *Chunk) Reset(rows int, req *Request) {
	c.Rows, c.Lines, c.Starts, c.Before, c.After = rows, c.Lines[:0], c.Starts[:0], 0, 0
	c.Data = Resize(c.Data, rows*len(req.Numbers))
	c.Keys = Resize(c.Keys, len(req.Keys))
	for k := range c.Keys {
		c.Keys[k] = Resize(c.Keys[k], rows)
	}
}

// Truncate keeps the first rows.
func (c *Chunk) Truncate(rows int) {
	c.Data = c.Data[:len(c.Data)/c.Rows*rows]
	for k := range c.Keys {
		c.Keys[k] = c.Keys[k][:rows]
	}
	c.Rows = rows
}

// ChunkRows returns how many rows of that width to read at once: about 1 MB, which stays in a processor's cache.
func ChunkRows(width int) int {
	const values, mostRows = 1 << 17, 1 << 14
	return min(max(values/max(width, 1), 1), mostRows)
}

// Resize returns a slice of length n, in the memory of s if that is large enough. Its contents are undefined.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// Iota returns 0 to n-1.
func Iota(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}
