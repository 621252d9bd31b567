package text

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	charsets "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lento/lento/dataset/internal/store"
)

// MaxLine is the most bytes that a line may have.
const MaxLine = 256 << 20

// encoding is how a file's bytes become UTF-8 with line feeds.
type encoding struct {
	charset charsets.Encoding // nil if the bytes are taken as they are
	returns bool              // lines end in a carriage return alone
	guessed bool              // the charset is UTF-16, though neither the user nor the file says so
}

// detectEncoding reports false if head is not the start of a text. given is the user's charset, or nil.
func detectEncoding(head []byte, given charsets.Encoding) (e encoding, ok bool) {
	e.charset = given
	if len(head) >= 4 && given == nil {
		// Without a mark, UTF-16 shows by the zero in every other byte.
		switch {
		case string(head[:2]) == "\xfe\xff", string(head[:2]) == "\xff\xfe":
			e.charset = unicode.UTF8 // the mark overrides it
		case head[0] == 0 && head[2] == 0:
			e.charset, e.guessed = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), true
		case head[1] == 0 && head[3] == 0:
			e.charset, e.guessed = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true
		}
	}
	head, _ = io.ReadAll(e.decode(bytes.NewReader(head)))
	feeds := bytes.Count(head, []byte("\n"))
	e.returns = bytes.Count(head, []byte("\r")) > 2*feeds+1 || feeds == 0 && len(head) < sniffBytes/2
	controls := 0
	for _, c := range head {
		if c < '\t' {
			controls++
		}
	}
	return e, 100*controls <= len(head)
}

func (e encoding) decode(r io.Reader) io.Reader {
	if e.charset != nil {
		r = transform.NewReader(r, unicode.BOMOverride(e.charset.NewDecoder()))
	}
	if e.returns {
		r = &returnReader{r: r}
	}
	return r
}

// returnReader ends lines at carriage returns.
type returnReader struct {
	r    io.Reader
	last byte
}

func (r *returnReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || r.last != '\r' {
			kept = append(kept, c)
		}
		r.last = c
	}
	return len(kept), err
}

// toUTF8 reads a cell that is not UTF-8 as Windows-1252, which is what Western spreadsheets save.
func toUTF8(cell []byte) []byte {
	if utf8.Valid(cell) {
		return cell
	}
	var out []byte
	for _, c := range cell {
		out = utf8.AppendRune(out, charmap.Windows1252.DecodeByte(c))
	}
	return out
}

// lines splits a text into lines.
type lines struct {
	r      io.Reader
	buffer []byte
	rest   []byte // the part of buffer that has not been returned
	err    error
	number int // of the last line returned, from 1
	// read is where the buffer's contents end in the text.
	read int64
}

// offset returns where the next line begins.
func (l *lines) offset() int64 { return l.read - int64(len(l.rest)) }

func newLines(r io.Reader, size int64) *lines {
	return &lines{r: r, buffer: make([]byte, min(size+1, 1<<20))}
}

// next returns a line without its end, valid until the next call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	end := bytes.IndexByte(l.rest, '\n')
	for end < 0 && l.err == nil {
		searched := len(l.rest)
		l.fill()
		if end = bytes.IndexByte(l.rest[searched:], '\n'); end >= 0 {
			end += searched
		}
	}
	line := l.rest
	switch {
	case end >= 0:
		line, l.rest = l.rest[:end], l.rest[end+1:]
	case l.err != io.EOF: //nolint:errorlint // a reader returns io.EOF itself
		return nil, fmt.Errorf("line %d: %w", l.number+1, store.Explain(l.err))
	case len(line) == 0:
		return nil, io.EOF
	default:
		l.rest = nil
	}
	l.number++
	return trimLine(line), nil
}

// trimLine drops the marks at the ends of a line.
func trimLine(line []byte) []byte {
	const endOfFile = 0x1a // as DOS marked it
	for len(line) > 0 && (line[len(line)-1] == '\r' || line[len(line)-1] == endOfFile) {
		line = line[:len(line)-1]
	}
	return bytes.TrimPrefix(line, []byte("\ufeff"))
}

func (l *lines) fill() {
	if len(l.rest) > MaxLine {
		l.err = fmt.Errorf("it is longer than the limit of %d MiB", MaxLine>>20)
		return
	}
	if len(l.rest) == len(l.buffer) {
		l.buffer = make([]byte, min(4*len(l.buffer), MaxLine+1))
	}
	kept := len(l.rest)
	if kept > 0 && &l.rest[0] != &l.buffer[0] {
		copy(l.buffer, l.rest)
	}
	n, err := l.r.Read(l.buffer[kept:])
	l.rest, l.err, l.read = l.buffer[:kept+n], err, l.read+int64(n)
}

// complete returns line, joined with those after it for as long as a quoted cell stays open.
func (l *lines) complete(line []byte, delimiter byte) ([]byte, error) {
	const mostLines = 200
	for first := l.number; bytes.IndexByte(line, '"') >= 0 && endsInQuote(line, delimiter); {
		line = append(bytes.Clone(line), '\n')
		more, err := l.next()
		if err == io.EOF || l.number-first > mostLines || len(line) > MaxLine { //nolint:errorlint // as above
			return nil, fmt.Errorf("line %d: a quotation mark is never closed", first)
		}
		if err != nil {
			return nil, err
		}
		line = append(line, more...)
	}
	return line, nil
}
