// Package report shows models and results as pictures: a [Page] that is one HTML file with no script and no link, whose
// figures can also be written one by one as SVG, PNG or PDF.
//
// The package computes nothing. [DrawSQFA], [DrawSFA], [DrawNetwork] and [DrawMonitor] take a model and what package inspect
// found of it. The other functions take the result of an experiment. The same input gives the same bytes.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/lento/lento/report/internal/chart"
)

// Page is a report. Its text is plain, and is escaped when it is written.
type Page struct {
	Title string
	// Facts say what was done, and to what.
	Facts    []Fact
	Warnings []string
	Figures  []Figure
	// Notes say which figures are left out, and why.
	Notes  []string
	Tables []Table
}

// Fact is a line at the head of a page.
type Fact struct{ Name, Value string }

// Table holds numbers or names at the foot of a page. A row of one cell is a remark, which takes the whole width.
type Table struct {
	Title string
	// Header may be nil.
	Header []string
	Rows   [][]string
}

// Figure is a picture on a page.
type Figure struct {
	// Name is a word that no other figure of the page has.
	Name, Title string
	// Caption says how to read it.
	Caption string

	chart chart.Figure
}

// Format is that of a figure's file, named as the file ends.
type Format string

// The formats. A PNG has 288 dots to the inch.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// Formats lists the formats.
func Formats() []Format { return []Format{SVG, PNG, PDF} }

// Write writes the figure, without its title and its caption. The warning is set if the format cannot show some letter.
func (f Figure) Write(w io.Writer, format Format) (warning string, err error) {
	var lacking string
	switch format {
	case SVG:
		_, err = w.Write(f.chart.SVG(f.Title))
	case PNG:
		lacking, err = f.chart.PNG(w)
	case PDF:
		lacking, err = f.chart.PDF(w, f.Title)
	default:
		err = fmt.Errorf("a figure is written as %s, %s or %s, not %q", SVG, PNG, PDF, string(format))
	}
	if lacking != "" {
		warning = fmt.Sprintf("the font of PNG and PDF lacks letters of %q, so the figure %s has boxes in their place; SVG keeps them",
			lacking, f.Name)
	}
	return warning, err
}

// Figure returns the figure of the given name.
func (p *Page) Figure(name string) (Figure, error) {
	var names []string
	for _, f := range p.Figures {
		if f.Name == name {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return Figure{}, fmt.Errorf("this report has no figure %q: it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Warn adds the warnings that the page does not have yet.
func (p *Page) Warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(p.Warnings, warning) {
			p.Warnings = append(p.Warnings, warning)
		}
	}
}

func (p *Page) fact(name, format string, args ...any) {
	p.Facts = append(p.Facts, Fact{name, fmt.Sprintf(format, args...)})
}

func (p *Page) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Page) add(name, title, caption string, c chart.Figure) {
	p.Figures = append(p.Figures, Figure{name, title, caption, c})
}

// settings adds the options that are set, under their names in the model file.
func (p *Page) settings(options any, except ...string) {
	var all map[string]json.RawMessage
	text, _ := json.Marshal(options) // as when the model is saved
	_ = json.Unmarshal(text, &all)
	var set []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value := strings.NewReplacer(`"`, "", ":", " ", ",", ", ", "{", "(", "}", ")").Replace(string(all[name]))
		if value == "true" || value == "()" {
			set = append(set, name)
		} else if !slices.Contains([]string{"0", "false", "null", ""}, value) && !slices.Contains(except, name) {
			set = append(set, name+" "+value)
		}
	}
	if set != nil {
		p.fact("Options", "%s", strings.Join(set, "; "))
	}
}

// Picture says that a row is one, if it has a Shape of at least two axes.
type Picture struct {
	// Shape has the last axis varying fastest. Of three, the shorter of the first and the last holds channels.
	Shape []int
	// Down and Across name the axes. The defaults are row and column.
	Down, Across string
}
