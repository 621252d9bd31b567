package lento

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/monitor"
)

// ReportOptions configures [Report].
type ReportOptions struct {
	// Picture says how to draw a row. Its default shape is that of the data, or else the one that the model records.
	report.Picture
	// Onset is the row at which a known fault begins. It is for a monitor with data.
	Onset int
	// Stimuli is the number of quadratic slow features whose optimal stimuli are shown. The default is 5.
	Stimuli int
	// Files says where the page goes. Its default Path is the output of the settings.
	Files PageFiles
	// DataName stands for the data at the head of the page. The default is the names of its files.
	DataName string
}

// Reported is the result of [Report].
type Reported struct {
	Page *report.Page `json:"-"`
	Kind string       `json:"kind"`
	// Figures names the page's figures, and Files the files that were written.
	Figures []string `json:"figures"`
	Files   []string `json:"files"`
	Outcome
}

// Report shows a model in pictures. With data, which may be left empty, it also shows the model at work, with the scores
// that [Evaluate] gives.
func Report(ctx context.Context, m Model, data Data, opt ReportOptions, s Settings) (*Reported, error) {
	opt.Files.Path, s.Output = cmp.Or(opt.Files.Path, s.Output), ""
	opt.Files.Inputs = slices.Concat(opt.Files.Inputs, data.Names, []string{m.file().path})
	return runJob(ctx, s, func(j *job) (*Reported, error) {
		if err := cmp.Or(opt.Files.Check(), opt.check(m, data)); err != nil {
			return nil, err
		}
		picture, inspecting := opt.Picture, inspect.Options{Onset: opt.Onset, Stimuli: opt.Stimuli}
		var estimate Estimate
		if !data.isEmpty() {
			in, decoder, err := j.openScored(m, data, Decoding{})
			if err != nil {
				return nil, err
			}
			if shape := in.layout().Shape; picture.Shape == nil && len(shape) > 1 {
				picture.Shape = shape
			}
			inspecting.Data, inspecting.Decoder = in.rows, decoder
			estimate = Estimate{Operations: 2 * in.size() * m.rowOperations(), Entries: 2 * in.entries()}
		}
		var page *report.Page
		err := j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
			inspecting.Backend, inspecting.Shape = b, picture.Shape
			page, err = m.page(ctx, inspecting, picture)
			return err
		})
		if err := cmp.Or(err, j.checkAlive()); err != nil {
			return nil, err
		}
		page.Facts = slices.Concat(opt.sources(m, data), page.Facts)
		for _, warning := range page.Warnings {
			if !slices.Contains(j.Warnings, warning) {
				j.warn(warning)
			}
		}
		page.Warn(j.Warnings...)
		files, err := opt.Files.Write(page, &j.Outcome)
		return &Reported{Page: page, Kind: m.Kind(), Figures: figureNames(page), Files: files}, err
	})
}

func (o ReportOptions) check(m Model, data Data) error {
	if o.Onset != 0 && (m.Kind() != monitor.Kind || data.isEmpty()) {
		return option.Invalidf("{onset} is for a monitor with DATA")
	}
	if o.Stimuli < 0 || o.Stimuli > 0 && m.Kind() != sfa.Kind {
		return option.Invalidf("{stimuli} takes a positive number, and is for a model of 'sfa fit' with a quadratic expansion")
	}
	size, extents := 1.0, []string{}
	for _, extent := range o.Shape {
		size *= float64(extent)
		extents = append(extents, fmt.Sprint(extent))
	}
	if o.Shape != nil && size != float64(m.Inputs()) {
		return option.Errorf("{shape} %s takes %.0f columns, but the model has %d", strings.Join(extents, "x"), size, m.Inputs())
	}
	return nil
}

// sources says which files a page shows.
func (o ReportOptions) sources(m Model, data Data) (facts []report.Fact) {
	switch f := m.file(); {
	case strings.HasPrefix(f.path, "/dev/fd/"): // a descriptor's number would mean nothing to a reader
		facts = append(facts, report.Fact{Name: "Model", Value: "written by lento " + f.meta.Lento})
	case f.path != "":
		facts = append(facts, report.Fact{Name: "Model", Value: fmt.Sprintf("%s, written by lento %s", f.path, f.meta.Lento)})
	}
	if name := cmp.Or(o.DataName, strings.Join(data.Names, " ")); name != "" && !data.isEmpty() {
		facts = append(facts, report.Fact{Name: "Data", Value: name})
	}
	return facts
}

// withTables gives a page, which may be nil, the tables of its result.
func withTables(page *report.Page, tables []report.Table) *report.Page {
	if page != nil {
		page.Tables = tables
	}
	return page
}
