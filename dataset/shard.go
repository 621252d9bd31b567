package dataset

import (
	"context"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset/internal/frames"
	"github.com/lento/lento/dataset/internal/store"
)

// Piece is the part of a file, or of one table in it, that a share of the data holds.
type Piece struct {
	Name string
	Path string // empty for a pipe
	// From and To bound the part, from 0 to 1. Those of neighbouring shares meet exactly.
	From, To float64
	// Numbered is set if [Block.Offset] counts from the table's first row, and not from that of the part.
	Numbered bool
}

// Shard returns the numbers of [Options.Shard], or 1 and 1.
func (s *Set) Shard() (i, n int) { return s.opt.shard, s.opt.shards }

// Selection returns [Options.Rows] and [Options.Where].
func (s *Set) Selection() (rows, where string) { return s.opt.Rows, s.opt.Where }

// Inputs returns a piece for each name that was opened, under that name. All shares list the same names.
func (s *Set) Inputs() []Piece {
	pieces := make([]Piece, len(s.inputs))
	for i, in := range s.inputs {
		pieces[i] = s.piece(in.name, in.path, in.portion)
	}
	return pieces
}

// Pieces returns a piece for each table of which the set holds a part, under the name that its blocks have.
func (s *Set) Pieces() (pieces []Piece) {
	for _, p := range s.parts {
		if !p.portion.isEmpty() {
			piece := s.piece(p.Name, p.file.path, p.portion)
			piece.Numbered = p.request.Bytes == nil
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func (s *Set) piece(name, path string, of portion) Piece {
	if _, isPipe := s.drained[path]; isPipe || path == "-" {
		path = ""
	}
	p := Piece{Name: name, Path: path}
	p.From, _ = of.from.Float64()
	p.To, _ = of.to.Float64()
	return p
}

func (s *settings) parseShard(value string) bool {
	i, n, _ := strings.Cut(value, "/")
	var errI, errN error
	s.shard, errI = strconv.Atoi(strings.TrimSpace(i))
	s.shards, errN = strconv.Atoi(strings.TrimSpace(n))
	return errI == nil && errN == nil && 1 <= s.shard && s.shard <= s.shards
}

// portion is a stretch of something that reaches from 0 to 1. Its ends are exact, so that every share computes the
// same cuts.
type portion struct{ from, to *big.Rat }

var ratZero, ratOne = new(big.Rat), big.NewRat(1, 1)

func (p portion) isEmpty() bool { return p.from.Cmp(p.to) == 0 }
func (p portion) isWhole() bool { return p.from.Sign() == 0 && p.to.Cmp(ratOne) == 0 }

func (p portion) size() float64 { return p.covered(1) }

// covered returns how much of p lies before a place.
func (p portion) covered(place float64) float64 {
	from, _ := p.from.Float64()
	to, _ := p.to.Float64()
	return min(max(place, from), to) - from
}

// divide returns what p covers of each of some things that lie end to end.
func (p portion) divide(sizes []int64) []portion {
	var total, before int64
	for _, size := range sizes {
		total += max(size, 1)
	}
	portions := make([]portion, len(sizes))
	for i, size := range sizes {
		size = max(size, 1)
		within := func(cut *big.Rat) *big.Rat {
			at := new(big.Rat).Mul(cut, big.NewRat(total, size))
			if at.Sub(at, big.NewRat(before, size)).Sign() < 0 {
				return ratZero
			} else if at.Cmp(ratOne) > 0 {
				return ratOne
			}
			return at
		}
		portions[i] = portion{within(p.from), within(p.to)}
		before += size
	}
	return portions
}

// of returns p's ends among so many rows or bytes.
func (p portion) of(extent int64) (from, to int64) {
	floor := func(cut *big.Rat) int64 {
		at := new(big.Int).Mul(cut.Num(), big.NewInt(extent))
		return at.Quo(at, cut.Denom()).Int64()
	}
	return floor(p.from), floor(p.to)
}

// findInputs divides the named data among the shares by the sizes of its files, without opening them.
func (s *Set) findInputs(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		inputs, err := expand(name)
		if err != nil {
			return err
		}
		s.inputs = append(s.inputs, inputs...)
	}
	s.inputs = s.withoutRepeats(s.inputs)
	sizes := make([]int64, len(s.inputs))
	for i := 0; i < len(sizes) && s.opt.Shard != ""; i++ {
		if sizes[i], err = s.sizeOf(ctx, s.inputs[i].path); err != nil {
			return err
		}
	}
	i, n := int64(s.opt.shard), int64(s.opt.shards)
	for k, p := range (portion{big.NewRat(i-1, n), big.NewRat(i, n)}).divide(sizes) {
		s.inputs[k].portion = p
	}
	return nil
}

// sizeOf returns the bytes of a file, or of those in a folder.
func (s *Set) sizeOf(ctx context.Context, path string) (size int64, err error) {
	info, err := os.Stat(path)
	switch {
	case path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular():
		return 0, s.errPipe()
	case err != nil:
		return 0, fmt.Errorf("%s: %w", path, store.Explain(err))
	case !info.IsDir():
		return info.Size(), ctx.Err()
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, store.Explain(err))
	}
	// Only what is named like a picture counts, since other files, such as the shares' results, may come and go.
	for _, entry := range entries {
		if !frames.HasEnding(entry.Name()) {
			continue
		}
		if info, err := os.Stat(filepath.Join(path, entry.Name())); err == nil {
			size += info.Size()
		}
	}
	return size, ctx.Err()
}

func (s *Set) errPipe() error {
	return &OptionError{"shard", s.opt.Shard, "standard input and pipes cannot be shared out; save the data to a file"}
}

// needsAllInputs reports whether a flag names a file of keys, in which a share finds its place by the rows before it.
func (s *Set) needsAllInputs() bool {
	names := []string{s.opt.Labels, s.opt.Sequence, s.opt.Time}
	if s.opt.where != nil {
		names = append(names, s.opt.where.key)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		_, _, exists := splitName(name)
		return exists
	})
}
