package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

// Set is a Source that reads files. It keeps none of them open between scans.
type Set struct {
	opt    *settings
	inputs []input
	parts  []*part // a share may lack those of other shares, but never the first
	layout Layout
	files  []string
	// snapshots stand for those of the files that have been opened, other than the pictures of a folder.
	snapshots []*store.Snapshot

	spool   store.Spool
	drained map[string]store.Blob // standard input and pipes, which can be read only once
	feeds   []*store.Feed         // those of them that may be live
	vectors map[string]*vector    // by the name of the data, or of the archive and its array

	stemsDiffer *bool // see fileLabel

	notes, warnings []string
	progress        atomic.Uint64 // the bits of a float64
	census          atomic.Pointer[census]
	early           atomic.Pointer[reading] // see ReadAhead
}

// part is a table of the set: a file, or one matrix of a cell array.
type part struct {
	*table.Info
	table    table.Table
	file     *file
	siblings []array.Variable // of its variable, in an archive
	request  table.Request
	keys     [roles]keySource
	sampling sampling
	codes    []float64 // the numbers that stand for missing values
	// unusedTime holds a column of times that no option names, or those of a date and a time of day.
	unusedTime []int
	// isInterleaved is set if each time has a row for each of several units, and an option tells them apart.
	// isRegrouped is set if that is Sequence, so that the part is read once for each unit.
	isInterleaved, isRegrouped bool

	portion  portion
	own      span       // the rows of the portion, unless request.Bytes bounds it
	firstKey [roles]int // where in its vectors the key of row request.From lies
}

// Open finds out how to read the named data. A name is a file, a folder of pictures or of Parquet files, "-" for
// standard input, or part of a file: file.npz:NAME, file.npz:arr_*, file.mat:STRUCT.FIELD, file.h5:GROUP/NAME,
// file.xlsx:SHEET. Each is a sequence of its own, and all are read like the first.
// Faults further into a file are errors of Scan.
func Open(ctx context.Context, names []string, opt Options) (*Set, error) {
	settings, err := parseOptions(opt)
	if err != nil {
		return nil, err
	}
	s := &Set{opt: settings, drained: map[string]store.Blob{}, vectors: map[string]*vector{}}
	if err := s.open(ctx, names); err != nil {
		_ = s.Close()
		return nil, err
	}
	s.warnOfIdleOptions(opt)
	return s, nil
}

func (s *Set) open(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return errors.New("no data was named")
	}
	if err := s.findInputs(ctx, names); err != nil {
		return err
	}
	needsAll := s.needsAllInputs()
	for _, in := range s.inputs {
		if s.parts != nil && in.portion.isEmpty() && !needsAll {
			s.files = append(s.files, in.path)
		} else if err := s.addParts(ctx, in); err != nil {
			return err
		}
	}
	if s.parts == nil {
		return fmt.Errorf("%s: there are no rows of data", names[0])
	}
	for _, p := range s.parts {
		if err := s.findKeys(ctx, p); err != nil {
			return err
		}
		if err := s.findColumns(p); err != nil {
			return err
		}
		if err := s.findTiming(ctx, p); err != nil {
			return err
		}
		p.codes = s.opt.storedCodes(p)
		s.warnings = append(s.warnings, p.Warnings...)
	}
	s.layout.Step = s.parts[0].sampling.step
	s.findChannels(ctx)
	if err := cmp.Or(s.findAngles(), s.findWeighting()); err != nil {
		return err
	}
	if err := s.alignVectors(); err != nil {
		return err
	}
	if err := s.findWindows(ctx); err != nil {
		return err
	}
	return s.readClassValues(ctx)
}

// Columns returns the width of a row, in which an angle counts twice.
func (s *Set) Columns() int { return s.layout.Inputs() }

// Layout returns how the data is read.
func (s *Set) Layout() Layout { return s.layout }

// Files returns the paths of all the files that the set reads, those of labels too.
func (s *Set) Files() []string { return slices.Clone(s.files) }

// Rows returns how many rows a scan yields, missing ones included and context not, or 0 if only reading would tell.
func (s *Set) Rows() (rows int) {
	if c := s.census.Load(); c != nil {
		return c.complete + c.missing
	}
	for _, p := range s.parts {
		if p.portion.isEmpty() {
			continue
		}
		if p.Rows == 0 || s.opt.where != nil {
			return 0
		}
		rows += s.opt.rows.count(min(p.own.to, p.Rows)) - s.opt.rows.count(p.own.from)
	}
	return rows
}

// Progress returns the share of the current scan that is done, from 0 to 1. It may be called at any time.
func (s *Set) Progress() float64 { return math.Float64frombits(s.progress.Load()) }

// Close frees the copies that were kept of pipes and compressed data.
func (s *Set) Close() error {
	for _, feed := range s.feeds {
		_ = feed.Close() // it never fails
	}
	return s.spool.Close()
}
