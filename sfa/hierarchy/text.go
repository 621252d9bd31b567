package hierarchy

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lento/lento/expansion"
)

// Parse reads a network that has a layer on each line, from the input up, as in
//
//	# A comment
//	field=8x8 stride=4 sfa=16 expansion=qexp outputs=16 clip=4 noise=0.05 weights=shared
//	field=all pca=30 expansion=qexp/q2 outputs=10
//
// The keys are those of [Layer]; overlap=N stands for a stride of N less than the field. The file of an expansion @FILE
// is looked for in the folder dir.
func Parse(text, dir string) (Network, error) {
	if strings.Contains(text, "\x00") {
		return nil, errors.New("it is not plain text; 'lento hsfa network' prints a network file to start from")
	}
	var n Network
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		l, err := parseLayer(line, dir)
		if err != nil {
			return nil, fmt.Errorf("line %d (layer %d): %w", i+1, len(n)+1, err)
		}
		n = append(n, l)
	}
	return n, n.Validate()
}

const keys = "field, stride, overlap, pca, sfa, expansion, outputs, clip, noise and weights"

var (
	keyGrammar  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s,])\w+\s*=`) })
	fileGrammar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\+)\s*@\s*`) })
)

// settings cuts a line before each key, so that a value may hold blanks.
func settings(line string) (all []string) {
	from := 0
	for _, at := range append(keyGrammar().FindAllStringIndex(line, -1), []int{len(line)}) {
		if setting := strings.Trim(line[from:at[0]], " \t,"); setting != "" {
			all = append(all, setting)
		}
		from = at[0]
	}
	return all
}

// inFolder returns an expansion's name with dir before the relative path of each @FILE.
func inFolder(name, dir string) string {
	for _, at := range slices.Backward(fileGrammar().FindAllStringIndex(name, -1)) {
		if path := name[at[1]:]; !filepath.IsAbs(path) && filepath.Clean(dir) != "." {
			name = name[:at[1]] + dir + string(filepath.Separator) + path
		}
	}
	return name
}

func parseLayer(line, dir string) (l Layer, err error) {
	var overlap []int
	var seen []string
	for _, word := range settings(line) {
		key, value, _ := strings.Cut(word, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.Trim(value, " \t\"'")
		if key != "expansion" { // a path keeps its case
			value = strings.ToLower(value)
		}
		if slices.Contains(seen, key) {
			return l, fmt.Errorf("%s is given twice", key)
		}
		seen = append(seen, key)
		if key == "overlap" {
			overlap, err = parseExtent(value)
		} else {
			err = l.set(key, value, dir)
		}
		if err != nil {
			return l, fmt.Errorf("%.40q: %w", word, err)
		}
	}
	switch {
	case !slices.Contains(seen, "field"):
		return l, errors.New("it needs a field, such as field=4x4, or field=all")
	case l.Field == nil && (l.Stride != nil || overlap != nil):
		return l, errors.New("field=all is one node, and has no stride or overlap")
	case overlap == nil:
		return l, l.validate()
	case l.Stride != nil:
		return l, errors.New("give a stride or an overlap, and not both")
	}
	for axis := range max(len(l.Field), len(overlap)) {
		shared := along(overlap, axis)
		l.Stride = append(l.Stride, along(l.Field, axis)-shared)
		if shared < 0 || l.Stride[axis] < 1 {
			return l, errors.New("the overlap must be from 0 to less than the field")
		}
	}
	return l, l.validate()
}

func (l *Layer) set(key, value, dir string) (err error) {
	counts := map[string]*int{"pca": &l.PCA, "sfa": &l.SFA, "outputs": &l.Outputs}
	numbers := map[string]*float64{"clip": &l.Clip, "noise": &l.Noise}
	switch {
	case counts[key] != nil:
		if *counts[key], err = strconv.Atoi(value); err != nil || *counts[key] < 1 {
			return errors.New("give a positive whole number")
		}
	case numbers[key] != nil:
		if *numbers[key], err = strconv.ParseFloat(value, 64); err != nil {
			return errors.New("give a number")
		}
	case key == "field" && value == "all":
	case key == "field":
		l.Field, err = parseExtent(value)
	case key == "stride":
		l.Stride, err = parseExtent(value)
	case key == "expansion":
		l.Expansion, err = expansion.Parse(inFolder(value, dir))
	case key == "weights":
		l.Shared = value == "shared"
		if !l.Shared && value != "separate" {
			return errors.New("give shared or separate")
		}
	default:
		return errors.New("a layer is a line of key=value, with the keys " + keys)
	}
	return err
}

func parseExtent(value string) (extent []int, err error) {
	for part := range strings.SplitSeq(value, "x") {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		extent = append(extent, n)
		if err != nil || len(extent) > 2 {
			return nil, errors.New("give a number, or a height and a width such as 4x8; a field takes all channels")
		}
	}
	return extent, nil
}

func formatExtent(extent []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(extent), "[]"), " ", "x")
}

// String returns the text that [Parse] reads.
func (n Network) String() string {
	var text strings.Builder
	for _, l := range n {
		add := func(wanted bool, key string, value any) {
			if wanted {
				fmt.Fprintf(&text, " %s=%v", key, value)
			}
		}
		if l.Field == nil {
			text.WriteString("field=all")
		} else {
			text.WriteString("field=" + formatExtent(l.Field))
		}
		add(l.Stride != nil && !slices.Equal(l.Stride, l.Field), "stride", formatExtent(l.Stride))
		add(l.PCA > 0, "pca", l.PCA)
		add(l.SFA > 0, "sfa", l.SFA)
		add(!l.Expansion.IsIdentity(), "expansion", l.Expansion)
		add(l.Outputs > 0, "outputs", l.Outputs)
		add(l.Clip > 0, "clip", l.Clip)
		add(l.Noise > 0, "noise", l.Noise)
		add(l.Shared, "weights", "shared")
		text.WriteByte('\n')
	}
	return text.String()
}
