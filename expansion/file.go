package expansion

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A design file has its heading and version, a line "of" with an expansion, and a line for each pattern.
const (
	heading     = "lento design"
	fileVersion = "1"
	maxFile     = 1 << 20
)

// FileError is a fault in a design's file, and not in the name that refers to it.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return fmt.Sprintf("the design %s: %v", e.Path, e.Err) }

func (e *FileError) Unwrap() error { return e.Err }

// DesignFile returns the text of a file that holds e, which must be one designed expansion. Parse reads it as @FILE.
func (e Expansion) DesignFile() ([]byte, error) {
	p := e.list()[0]
	if len(e.parts) != 1 || p.rule == nil {
		return nil, fmt.Errorf("%s is not one designed expansion", e.Label())
	}
	patterns := p.rule.patterns
	p.rule = nil
	text := fmt.Appendf(nil, "%s %s\nof %s\n# Each line gives a function for every input i. Indices wrap around.\n",
		heading, fileVersion, p.name())
	for _, pattern := range patterns {
		factors := make([]string, len(pattern))
		for j, offset := range pattern {
			factors[j] = strings.Replace(fmt.Sprintf("x[i+%d]", offset), "+0", "", 1)
		}
		text = fmt.Appendln(text, strings.Join(factors, " "))
	}
	return text, nil
}

// cutPath divides what follows an @ into a path and the rest of the name. A path may itself hold a +, so the longest
// one that exists is taken.
func cutPath(text string) (path, rest string) {
	for end := len(text); end >= 0; end = strings.LastIndexByte(text[:end], '+') {
		path, rest = strings.TrimSpace(text[:end]), text[end:]
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path, rest
}

func readDesign(path string) (p part, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }() // it was only read
		var text []byte
		if text, err = io.ReadAll(io.LimitReader(file, maxFile+1)); err == nil {
			p, err = parseDesign(string(text))
		}
	}
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("%w; name a file from 'lento heuristics design'", cause.Err)
		}
		return part{}, &FileError{path, err}
	}
	p.rule.file = path
	return p, nil
}

var factorGrammar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\*?x\[i(?:\+(\d+))?\]`) })

func parseDesign(text string) (part, error) {
	notOne := fmt.Errorf("it does not begin with %q; name a file from 'lento heuristics design'", heading+" "+fileVersion)
	var base Expansion
	var patterns []Pattern
	read := 0
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.Join(strings.Fields(line), " "); line == "" {
			continue
		}
		var err error
		read++
		switch read {
		case 1:
			if version, ok := strings.CutPrefix(line, heading+" "); !ok {
				return part{}, notOne
			} else if version != fileVersion {
				return part{}, fmt.Errorf("it has version %.20q, and this lento reads version %s; use a newer one", version, fileVersion)
			} else if len(text) > maxFile {
				return part{}, fmt.Errorf("it is longer than the limit of %d bytes", maxFile)
			}
		case 2:
			if name, ok := strings.CutPrefix(line, "of "); !ok {
				err = errors.New(`it must name the expansion to choose from, as in "of cexp/q3"`)
			} else if err = base.UnmarshalText([]byte(name)); err == nil {
				_, err = base.Designed([]Pattern{{0}})
			}
		default:
			var pattern Pattern
			if pattern, err = parseFactors(line); err == nil {
				patterns = append(patterns, pattern)
				_, err = base.Designed([]Pattern{pattern})
			}
		}
		if err != nil {
			return part{}, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if read == 0 {
		return part{}, notOne
	}
	e, err := base.Designed(patterns)
	return e.list()[0], err
}

func parseFactors(line string) (pattern Pattern, err error) {
	for rest := strings.ReplaceAll(line, " ", ""); rest != ""; {
		match := factorGrammar().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`%.40q is no product like "x[i] x[i] x[i+2]"`, line)
		}
		offset, _ := strconv.Atoi(cmp.Or(match[1], "0")) // overflow gives the largest int
		pattern, rest = append(pattern, offset), rest[len(match[0]):]
	}
	return pattern, nil
}
