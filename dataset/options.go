package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/option"
)

// Options says how to read data. Each string is the value of the command-line flag of the same name, which is how
// errors refer to it. The zero value is the default.
type Options struct {
	// Labels is a column's name, its number from 1, "last", an array in the same archive, the name of other data, or
	// "file" for one class a file.
	Labels string
	// ClassValues names a vector that holds the value of each class, where the labels are indices.
	ClassValues string
	// Target is "class" or "value": what the labels are, where that is not plain.
	Target string
	// Sequence is named like Labels. Rows belong to one sequence while it stays the same.
	Sequence string
	// GroupBy is named like Labels. Cross-validation keeps the rows that share a value in one fold, adjacent or not.
	GroupBy string
	// Time is named like Labels, or is two columns: "Date,Time". A jump in it ends a sequence.
	Time string
	// RowWeights and LogWeights are named like Labels, and give each row's weight or its logarithm. At most one may be set.
	RowWeights, LogWeights string
	// Columns selects columns by number or name: "1-22,42-52".
	Columns string
	// Angles is named like Columns, or is "all". Each of these columns becomes its sine and its cosine.
	Angles string
	// Degrees is set if the angles are in degrees, and not in radians.
	Degrees bool
	// Rows selects rows of each file: "161-".
	Rows string
	// Where selects rows by a column's value: "is_train=1". It also takes !=, <, <=, > and >=.
	Where string
	// Missing is a number or a word that stands for a missing value. Several stand on a line each: "-9999\nNo Data".
	Missing string
	// MaxGap is the longest step in Time, in usual steps, that does not end a sequence. The default is 1.5.
	MaxGap float64
	// Axes names the axes of an array: "h,w,time" or "trial,channel,time".
	Axes string
	// Shape is the picture shape of flat rows: "15x30".
	Shape string
	// Transpose is set if the data has one sample a column.
	Transpose bool
	// Colour has PNG and JPEG pictures read as height x width x 3, with red, green and blue, and not as grey.
	Colour bool

	// Shard is "I/N" for the I-th of N shares of about the same size, which together hold every row once. All have the
	// same Layout. A share may be empty. Pipes cannot be shared out.
	Shard string
	// Before and After are how many rows a share needs of its neighbours: the number of delays, and the lag. At least
	// so many come, where the file has them, in blocks that have Context set. All shares must be given the same.
	Before, After int

	// Delimiter (comma, semicolon, tab, blank or one character), Decimal (point or comma) and Header (yes or no)
	// settle what a text table leaves ambiguous.
	Delimiter, Decimal, Header string
	// Encoding names the encoding of text tables, such as shift_jis or windows-1251.
	Encoding string

	// Paired is set if rows will be compared with those before them. Warnings then also tell of what would spoil that:
	// breaks in a time column that Time does not name, run numbers, and angles that wrap around.
	Paired bool
	// Regroup is set if no output depends on the order of the rows. Where a table interleaves several values of Sequence
	// under each of its times, a scan then yields all the rows of one value before those of the next.
	Regroup bool

	// NeedLabels is set if the data is of no use without labels. They then default to those of Like, or to the array y
	// of an archive. Failing that, the error is an ErrNoLabels.
	NeedLabels bool
	// WantLabels looks for labels in the same places, and does without if there are none.
	WantLabels bool
	// WantWeights is set if the weights default to those of Like, where the data has them.
	WantWeights bool
	// Like, if set, is how a model's training data was read. The same columns are then taken, by name where both have
	// names, and otherwise from rows of the original width or of the selected one.
	Like *Layout
	// Stdin is what the name "-" reads. The default is standard input.
	Stdin io.Reader
	// Virtual, if set, is asked for each named file before the disk is.
	Virtual VirtualFiles
	// Live, with Like, has text from standard input or a pipe read as it arrives: Scan yields each row as soon as its
	// line is whole, and can be called only once. A line that cannot be read is then a missing row, with a fault in
	// [Block.Faults]. Other formats, and transposed text, are still read to their end first.
	Live bool
}

// ErrNoLabels is wrapped by the error for data that needs labels and has none.
var ErrNoLabels = errors.New("no labels")

// OptionError reports the value of a flag that would be wrong for any data.
type OptionError struct {
	Flag   string // without its dashes
	Value  string
	Reason string
}

func (e *OptionError) Error() string {
	return fmt.Sprintf("--%s %s: %s", e.Flag, table.Quote(e.Value), e.Reason)
}

// Unwrap returns the same error as an [option.Error].
func (e *OptionError) Unwrap() error {
	reason := flagInReason.ReplaceAllString(strings.ReplaceAll(e.Reason, "%", "%%"), "{$1}")
	return option.Invalidf("{"+e.Flag+"} %s: "+reason, table.Quote(e.Value))
}

var flagInReason = regexp.MustCompile(`--([a-z][a-z-]*)`)

// settings is Options, parsed.
type settings struct {
	Options
	rows      spans
	where     *condition
	axes      []string
	shape     []int
	charset   encoding.Encoding
	delimiter byte
	decimal   byte

	// The values of Missing, or those of Like, are numbers or words.
	missing      []string
	codes        []float64
	missingWords []string

	shard, shards int
}

func parseOptions(opt Options) (*settings, error) {
	s := &settings{Options: opt, shard: 1, shards: 1}
	if opt.Like != nil {
		if err := opt.Like.Validate(); err != nil {
			return nil, err
		}
		s.MaxGap = cmp.Or(s.MaxGap, opt.Like.MaxGap)
		s.Colour = s.Colour || opt.Like.Colour
	}
	s.parseMissing()
	if !isMaxGap(s.MaxGap) {
		return nil, &OptionError{"max-gap", fmt.Sprint(s.MaxGap), "give a finite number of usual steps, at least 1"}
	}
	for _, flag := range []struct {
		name, value string
		parse       func(string) bool
		want        string
	}{
		{"target", s.Target, oneOf("class", "value"), "class or value"},
		{"header", s.Header, oneOf("yes", "no"), "yes or no"},
		{"decimal", s.Decimal, s.parseDecimal, "point or comma"},
		{"delimiter", s.Delimiter, s.parseDelimiter, "comma, semicolon, tab, blank or one punctuation mark"},
		{"encoding", s.Encoding, s.parseEncoding, "the name of an encoding, such as utf-8, shift_jis or windows-1251"},
		{"rows", s.Rows, s.parseRows, "rising numbers from 1, such as 161- or 1-100,201-300"},
		{"columns", s.Columns, validColumns, "names or numbers from 1, such as 1-22,42-52"},
		{"angles", s.Angles, validColumns, "names or numbers from 1, such as phi,psi or 1-4, or all"},
		{"where", s.Where, s.parseWhere, "a column and a value, such as is_train=1, or a number after < or >"},
		{"shard", s.Shard, s.parseShard, "a share from 1 and the number of shares, such as 3/8"},
		{"shape", s.Shape, s.parseShape, "sizes joined by x, such as 15x30"},
		{"axes", s.Axes, s.parseAxes, "a name for each axis, with time, sample or trial among them, such as h,w,time"},
	} {
		if flag.value != "" && !flag.parse(flag.value) {
			return nil, &OptionError{flag.name, flag.value, "give " + flag.want}
		}
	}
	s.Before, s.After = min(max(s.Before, 0), openEnd/4), min(max(s.After, 0), openEnd/4)
	if s.RowWeights != "" && s.LogWeights != "" {
		return nil, &OptionError{"log-weights", s.LogWeights, "give either this or --row-weights"}
	}
	if s.Transpose && s.axes != nil {
		return nil, &OptionError{"axes", s.Axes, "give either this or --transpose"}
	}
	return s, nil
}

func oneOf(words ...string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, word) }
}

func isMaxGap(steps float64) bool { return steps == 0 || steps >= 1 && steps <= math.MaxFloat64 }

func (s *settings) parseEncoding(name string) bool {
	var err error
	s.charset, err = htmlindex.Get(name)
	return err == nil
}

func (s *settings) parseDecimal(value string) bool {
	s.decimal = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}[value]
	return s.decimal != 0
}

func (s *settings) parseDelimiter(value string) bool {
	s.delimiter = map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "blank": ' '}[value]
	if len(value) == 1 && strings.ContainsAny(value, ",;\t |:/~^&!") {
		s.delimiter = value[0]
	}
	return s.delimiter != 0
}

func (s *settings) parseShape(value string) bool {
	for field := range strings.SplitSeq(strings.ToLower(value), "x") {
		extent, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil {
			return false
		}
		s.shape = append(s.shape, extent)
	}
	return shapeSize(s.shape) > 0
}

// shapeSize returns the number of values in a shape, or less than 1 if it is impossible.
func shapeSize(shape []int) int { return ndarray.Header{Shape: shape}.Len() }

// parseAxes reduces the names of the axes along which rows run to "trial" and "time".
func (s *settings) parseAxes(value string) bool {
	names := strings.Split(strings.ToLower(strings.ReplaceAll(value, " ", "")), ",")
	for _, name := range names {
		switch strings.TrimSuffix(name, "s") {
		case "time", "t", "step", "frame":
			name = "time"
		case "trial", "sequence", "epoch":
			name = "trial"
		case "sample", "row", "n":
			name = "sample"
		}
		if name == "" || slices.Contains(s.axes, name) {
			return false
		}
		s.axes = append(s.axes, name)
	}
	if i := slices.Index(s.axes, "sample"); i >= 0 && !slices.Contains(s.axes, "time") {
		s.axes[i] = "time"
	} else if i >= 0 && !slices.Contains(s.axes, "trial") {
		s.axes[i] = "trial"
	}
	if i := slices.Index(s.axes, "trial"); i >= 0 && !slices.Contains(s.axes, "time") {
		s.axes[i] = "time" // each trial is one row
	}
	return slices.Contains(s.axes, "time")
}
