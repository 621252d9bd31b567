package text

import (
	"bytes"
	"io"
	"runtime"
	"slices"

	"github.com/lento/lento/internal/base/parallel"
)

const (
	pieceBytes  = 16 << 10 // of text, for one thread at a time
	shortestRun = 4        // fewer numbers in a line do not repay keeping them
)

// lookahead calls scanRun, on several threads, for the lines that a reader has buffered and not yet reached. It knows
// nothing of comments, quotes or errors. The reader still goes through every line in order, and takes a result from
// here only where it would make the very same call. So nothing that it returns depends on the number of threads.
type lookahead struct {
	first, run int // the cells to scan: the longest run of numbers when the reading began
	pieces     []piece
	piece      int   // the one that holds the next line
	end        int64 // of the lines that have been scanned, in the text
	current    *scanned
}

// piece is some whole lines.
type piece struct {
	text   []byte
	at     int64 // of text, in the whole text
	lines  []scanned
	taken  int // lines that the reader has passed
	values []float64
}

// scanned is a call of scanRun and its result.
type scanned struct {
	at           int64 // of the line, in the whole text
	length, from int   // the line's bytes, and the first that was scanned
	value, count int   // the numbers are count of the piece's values, from value on
	next         int
}

// newLookahead returns nil where there is nothing to gain.
func newLookahead(uses []use) *lookahead {
	a := &lookahead{}
	for j, u := range uses {
		if u.run > a.run {
			a.first, a.run = j, u.run
		}
	}
	if a.run < shortestRun || runtime.GOMAXPROCS(0) == 1 {
		return nil
	}
	return a
}

// lookAhead finds what is known of the line that r holds. After the last known line it scans those in the buffer.
func (r *reader) lookAhead(line []byte) {
	a := r.ahead
	a.current = nil
	if r.heldAt >= a.end {
		a.cut(r.lines.rest, r.lines.offset())
		parallel.Each(len(a.pieces), func(i int) { a.scan(&a.pieces[i], r.delimiter, r.plainDecimal()) })
		return
	}
	for ; a.piece < len(a.pieces); a.piece++ {
		p := &a.pieces[a.piece]
		for p.taken < len(p.lines) && p.lines[p.taken].at < r.heldAt {
			p.taken++
		}
		if p.taken == len(p.lines) {
			continue
		}
		if s := &p.lines[p.taken]; s.at == r.heldAt && s.length == len(line) { // a line break in quotes makes it longer
			a.current = s
		}
		return
	}
}

// cut divides the whole lines of text into pieces, whose memory it uses again.
func (a *lookahead) cut(text []byte, at int64) {
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	a.pieces, a.piece = a.pieces[:0], 0
	for len(text) > 0 {
		size := min(pieceBytes, len(text)-1)
		size += bytes.IndexByte(text[size:], '\n') + 1
		a.pieces = slices.Grow(a.pieces, 1)[:len(a.pieces)+1]
		p := &a.pieces[len(a.pieces)-1]
		p.text, p.at, p.taken = text[:size], at, 0
		text, at = text[size:], at+int64(size)
	}
	a.end = at
}

func (a *lookahead) scan(p *piece, delimiter, decimal byte) {
	results, values, at := p.lines[:0], p.values[:0], p.at
	for whole := range bytes.Lines(p.text) {
		line, from := trimLine(whole[:len(whole)-1]), 0
		for j := 0; j < a.first && from >= 0; j++ {
			from = skipCell(line, from, delimiter)
		}
		if from >= 0 {
			used, room := len(values), min(a.run, len(line)+1) // a line has fewer numbers than bytes
			values = slices.Grow(values, room)
			count, next := scanRun(values[used:used+room], line, from, delimiter, decimal)
			values = values[:used+count]
			results = append(results, scanned{at: at, length: len(line), from: from, value: used, count: count, next: next})
		}
		at += int64(len(whole))
	}
	p.lines, p.values = results, values
}

// scanRun is the function of that name for the line that r holds, which may have been scanned already.
func (r *reader) scanRun(dst []float64, line []byte, at int) (n, next int) {
	if a := r.ahead; a != nil && a.current != nil && a.current.from == at && a.run == len(dst) {
		s := a.current
		return copy(dst, a.pieces[a.piece].values[s.value:][:s.count]), s.next
	}
	return scanRun(dst, line, at, r.delimiter, r.plainDecimal())
}

// fullReader fills its caller's buffer, so that there are many lines to look ahead at even where a decoder gives few.
type fullReader struct{ io.Reader }

func (f fullReader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.Reader.Read(p[n:])
		n += more
	}
	return n, err
}
